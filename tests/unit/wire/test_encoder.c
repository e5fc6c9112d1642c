#include "scene.h"

static const Play PLAY = {.joints = 11,
                          .branching = 0.3,
                          .bone = 0.2f,
                          .root_scale = 1,
                          .character_scale = 1,
                          .turn = 60,
                          .slide = 0.1,
                          .swell = 0.1,
                          .precision = 0.001};

static void assert_same_actors(const Decoder *a, const Decoder *b)
{
    assert_int_equal(a->actors.count, b->actors.count);
    for (int i = 0; i < a->actors.count; i++) {
        const DecodedActor *one = &a->actors.items[i], *other = &b->actors.items[i];
        assert_int_equal(one->id, other->id);
        assert_int_equal(one->teleports, other->teleports);
        assert_string_equal(one->name, other->name);
        assert_memory_equal(one->pose, other->pose,
                            sizeof(float) * (size_t)a->rigs.items[one->rig].float_count);
        assert_memory_equal(one->root_motion, other->root_motion, sizeof one->root_motion);
    }
}

TEST(raw_frames_carry_every_bit)
{
    Scene *scene = scene_new(arena, PLAY, 1);
    const Skeleton *skeleton = scene->rig.skeleton;
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_RAW));
    for (int frame = 0; frame < 3; frame++) {
        scene_advance(scene);
        pipe_send(&pipe, scene->actors, 1, NULL);
        const DecodedActor *actor = pipe.decoder.actors.items;
        assert_memory_equal(actor->pose, &scene->actors[0].placement, sizeof(Placement));
        assert_memory_equal(actor->root_motion, scene->actors[0].root_motion, 3 * sizeof(double));
        for (int joint = 0; joint < PLAY.joints; joint++) {
            Transform local = pose_joint(scene->poses[1], joint);
            assert_memory_equal(actor->pose + 7 + 10 * joint, &local, sizeof local);
        }
        for (int i = 0; i < STAGE_SCALARS; i++)
            assert_near(actor->pose[7 + 10 * PLAY.joints + i],
                        pose_scalar(skeleton, scene->poses[1], i), 0);
    }
    assert_int_equal(pipe.message.size, 24 + 4 + 4 * (7 + 10 * 11 + 5) + 24);
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

/* Of the scene's actors, a changing few; now and then one teleports. */
static int cast(Scene *scene, EncodedActor *chosen, uint64_t *seed)
{
    int count = 0;
    for (int i = 0; i < scene->count; i++) {
        scene->actors[i].teleports += random_next(seed) < 0.02;
        if (hash_word((uint64_t)i, (uint64_t)(scene->tick + 7 * i) / 40) % 3)
            chosen[count++] = scene->actors[i];
    }
    return count;
}

static void assert_roster(const Decoder *decoder, const EncodedActor *chosen, int count)
{
    assert_int_equal(decoder->actors.count, count);
    for (int i = 0; i < count; i++) {
        assert_int_equal(decoder->actors.items[i].id, chosen[i].id);
        assert_int_equal(decoder->actors.items[i].teleports, chosen[i].teleports);
        assert_string_equal(decoder->actors.items[i].name, chosen[i].name);
        assert_near(decoder->actors.items[i].pose[0], chosen[i].placement.position.x, 0.001);
    }
}

TEST(a_late_joiner_sees_just_what_the_others_do_as_actors_come_and_go)
{
    for (Encoding encoding = ENCODING_RAW; encoding <= ENCODING_PACKED; encoding++) {
        Scene *scene = scene_new(arena, PLAY, 8);
        Pipe pipe = pipe_new(scene_settings(scene, encoding));
        Pipe undisturbed = pipe_new(scene_settings(scene, encoding));
        Decoder joiner = {0};
        Buffer key = {0};
        EncodedActor chosen[8];
        uint64_t seed = 5;
        for (int frame = 0; frame < 500; frame++) {
            scene_advance(scene);
            int count = cast(scene, chosen, &seed);
            bool joins = frame % 37 == 1;
            pipe_send(&pipe, chosen, count, joins ? &key : NULL);
            pipe_send(&undisturbed, chosen, count, NULL);
            assert_roster(&pipe.decoder, chosen, count);
            assert_int_equal(pipe.message.size, undisturbed.message.size);
            assert_memory_equal(pipe.message.data, undisturbed.message.data, pipe.message.size);
            assert_decodes(&joiner, joins ? &key : &pipe.message);
            assert_same_actors(&pipe.decoder, &joiner);
        }
        pipe_free(&pipe);
        pipe_free(&undisturbed);
        decoder_free(&joiner);
        buffer_free(&key);
        arena_free(&scene->scratch);
    }
}

/* A reader of `encoder`'s records. */
typedef struct {
    FrameTier tier;
    FrameWriter writer;
    Decoder decoder;
    Buffer bodies[2];
    uint32_t sequence;
} Viewer;

static void plan_view(Viewer *viewer, Scene *scene, int first, int count, bool delta)
{
    FrameActor actors[8];
    for (int i = 0; i < count; i++)
        actors[i] = (FrameActor){scene->actors[first + i].id, 0, &scene->actors[first + i]};
    FramePlan plan = {&viewer->tier, actors, count, .delta = delta, .key = !delta};
    frame_writer_plan(&viewer->writer, &plan, &scene->scratch);
}

/* Returns whether it was sent a key frame. */
static bool show_view(Viewer *viewer)
{
    for (int key = 0; key < 2; key++) {
        viewer->bodies[key].size = 0;
        frame_write_header(&viewer->bodies[key],
                           &(FrameHeader){ENCODING_PACKED, key, .sequence = viewer->sequence});
    }
    viewer->sequence++;
    encoder_run(viewer->tier.encoder);
    frame_writer_write(&viewer->writer, &viewer->bodies[0], &viewer->bodies[1]);
    bool key = viewer->bodies[1].size > FRAME_HEADER_SIZE;
    assert_decodes(&viewer->decoder, &viewer->bodies[key]);
    return key;
}

static void viewer_free(Viewer *viewer)
{
    frame_writer_free(&viewer->writer);
    decoder_free(&viewer->decoder);
    buffer_free(&viewer->bodies[0]);
    buffer_free(&viewer->bodies[1]);
}

static int poses_read;

static const Row *count_pose(const void *scene, const EncodedActor *actor, Arena *scratch)
{
    poses_read++;
    return scene_read_pose(scene, actor, scratch);
}

TEST(views_that_overlap_pose_each_actor_once_and_agree_on_it)
{
    Scene *scene = scene_new(arena, PLAY, 8);
    EncoderSettings settings = scene_settings(scene, ENCODING_PACKED);
    settings.read_pose = count_pose;
    Encoder *encoder = encoder_new(&settings);
    Viewer all = {.tier = {encoder, true}}, some = all;
    for (int frame = 0; frame < 300; frame++) {
        scene_advance(scene);
        int first = frame / 7 % 6;
        poses_read = 0;
        encoder_begin(encoder, true);
        plan_view(&some, scene, first, 3, true);
        plan_view(&all, scene, 0, 8, true);
        assert_int_equal(show_view(&some), frame == 0);
        assert_int_equal(show_view(&all), frame == 0);
        assert_int_equal(poses_read, 8);
        Decoder part = all.decoder;
        part.actors = (DecodedActors){all.decoder.actors.items + first, 3, 0};
        assert_same_actors(&some.decoder, &part);
    }
    viewer_free(&all);
    viewer_free(&some);
    encoder_free(encoder);
    arena_free(&scene->scratch);
}

TEST(a_view_with_copies_of_its_tracks_skips_frames_without_a_key_frame)
{
    Scene *scene = scene_new(arena, PLAY, 4);
    EncoderSettings settings = scene_settings(scene, ENCODING_PACKED);
    Encoder *shared = encoder_new(&settings), *own = encoder_new(&settings);
    Viewer steady = {.tier = {shared, true}}, slow = steady;
    for (int frame = 0; frame < 400; frame++) {
        scene_advance(scene);
        encoder_begin(shared, true);
        plan_view(&steady, scene, 0, 4, true);
        for (uint32_t id = 1; frame == 50 && id <= 4; id++)
            encoder_copy_track(own, shared, id);
        slow.tier.encoder = frame < 50 ? shared : own;
        bool skips = frame > 200 && frame % 3;
        if (!skips) {
            encoder_begin(own, true);
            plan_view(&slow, scene, 0, 4, true);
            assert_int_equal(show_view(&slow), frame == 0);
            assert_roster(&slow.decoder, scene->actors, 4);
        }
        show_view(&steady);
        if (frame <= 200)
            assert_same_actors(&slow.decoder, &steady.decoder);
    }
    viewer_free(&steady);
    viewer_free(&slow);
    encoder_free(shared);
    encoder_free(own);
    arena_free(&scene->scratch);
}

TEST(the_tracks_of_actors_that_nobody_is_sent_are_freed)
{
    Scene *scene = scene_new(arena, PLAY, 8);
    EncoderSettings settings = scene_settings(scene, ENCODING_PACKED);
    Viewer viewer = {.tier = {encoder_new(&settings), true}};
    size_t most = 0;
    for (int frame = 0; frame < 20; frame++) {
        encoder_begin(viewer.tier.encoder, true);
        plan_view(&viewer, scene, 0, frame ? 1 : 8, true);
        show_view(&viewer);
        most = MAX(most, encoder_memory(viewer.tier.encoder));
    }
    assert_true(encoder_memory(viewer.tier.encoder) < most / 4);
    encoder_free(viewer.tier.encoder);
    viewer_free(&viewer);
    arena_free(&scene->scratch);
}

TEST(tracks_outlast_frames_that_all_their_viewers_skip)
{
    Scene *scene = scene_new(arena, PLAY, 8);
    EncoderSettings settings = scene_settings(scene, ENCODING_PACKED);
    Viewer viewer = {.tier = {encoder_new(&settings), true}};
    for (int frame = 0; frame < 100; frame++) {
        scene_advance(scene);
        encoder_begin(viewer.tier.encoder, true);
        if (frame % 33)
            continue;
        plan_view(&viewer, scene, 0, 8, true);
        assert_int_equal(show_view(&viewer), frame == 0);
    }
    encoder_free(viewer.tier.encoder);
    viewer_free(&viewer);
    arena_free(&scene->scratch);
}

static void run_backward(void *scratch, int count, WorkerTask *task, void *argument)
{
    ArenaMark mark = arena_mark(scratch);
    for (int index = count - 1; index >= 0; index--) {
        task(argument, index, scratch);
        arena_rewind(scratch, mark);
    }
}

TEST(the_bytes_depend_on_neither_the_kernel_set_nor_the_order_of_tasks)
{
    Scene *scene = scene_new(arena, PLAY, 70);
    EncoderSettings settings = scene_settings(scene, ENCODING_PACKED);
    Pipe plain = pipe_new(settings);
    Error err;
    assert_true(simd_choose(NULL, &settings.simd, &err));
    settings.workers.parallel_for = run_backward;
    Pipe other = pipe_new(settings);
    for (int frame = 0; frame < 150; frame++) {
        scene_advance(scene);
        pipe_send(&plain, scene->actors, scene->count, NULL);
        pipe_send(&other, scene->actors, scene->count, NULL);
        assert_int_equal(plain.message.size, other.message.size);
        assert_memory_equal(plain.message.data, other.message.data, plain.message.size);
    }
    pipe_free(&plain);
    pipe_free(&other);
    arena_free(&scene->scratch);
}

TEST(an_actor_that_has_stopped_costs_one_byte)
{
    Scene *scene = scene_new(arena, PLAY, 10);
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_PACKED));
    for (int frame = 0; frame < 400; frame++) {
        if (frame < 100)
            scene_advance(scene);
        pipe_send(&pipe, scene->actors, scene->count, NULL);
    }
    assert_int_equal(pipe.message.size, 24 + 4 + 10);
    /* So that when one thing moves again, nothing else is paid for. */
    for (int i = 0; i < pipe.decoder.rigs.items[0].channel_count; i++)
        assert_int_equal(pipe.decoder.actors.items[0].channels[i].code, 0);
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(raw_frames_carry_every_bit),
        CASE(a_late_joiner_sees_just_what_the_others_do_as_actors_come_and_go),
        CASE(views_that_overlap_pose_each_actor_once_and_agree_on_it),
        CASE(a_view_with_copies_of_its_tracks_skips_frames_without_a_key_frame),
        CASE(the_tracks_of_actors_that_nobody_is_sent_are_freed),
        CASE(tracks_outlast_frames_that_all_their_viewers_skip),
        CASE(the_bytes_depend_on_neither_the_kernel_set_nor_the_order_of_tasks),
        CASE(an_actor_that_has_stopped_costs_one_byte),
    };
    return cmocka_run_group_tests_name("wire/encoder", tests, NULL, NULL);
}
