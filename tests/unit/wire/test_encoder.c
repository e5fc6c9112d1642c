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
    simd_prepare_thread();
    const struct CMUnitTest tests[] = {
        CASE(raw_frames_carry_every_bit),
        CASE(a_late_joiner_sees_just_what_the_others_do_as_actors_come_and_go),
        CASE(the_bytes_depend_on_neither_the_kernel_set_nor_the_order_of_tasks),
        CASE(an_actor_that_has_stopped_costs_one_byte),
    };
    return cmocka_run_group_tests_name("wire/encoder", tests, NULL, NULL);
}
