/* Made-up actors, streamed through an encoder and a decoder. */
#pragma once
#include <stdio.h>

#include "../plain.h"
#include "wire/decoder.h"
#include "wire/frame_writer.h"

enum { STAGE_MORPHS = 3, STAGE_SCALARS = 5 };

typedef struct {
    int joints;
    double branching; /* the chance that a joint does not hang from the one before */
    float bone, root_scale, character_scale;
    double turn, slide, swell; /* how much rotations, positions and scales move */
    double distance;           /* of the actor from the origin */
    double precision;
} Play;

typedef struct {
    Play play;
    EncoderRig rig;
    Row **poses; /* by id */
    EncodedActor *actors;
    int count;
    Arena scratch;
    int64_t tick;
} Scene;

static inline const Skeleton *scene_skeleton(Arena *arena, const Play *play, uint64_t seed)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    static const float weights[STAGE_MORPHS] = {0, 0.5f, 1};
    JointSpec *joints = ARENA_NEW(arena, JointSpec, play->joints);
    for (int i = 0; i < play->joints; i++) {
        int parent = i - 1;
        while (parent > 0 && random_next(&seed) < play->branching)
            parent = joints[parent].parent;
        Transform rest = random_transform(&seed);
        float scale = i ? 1 : play->root_scale;
        rest.position = glms_vec3_scale(rest.position, play->bone / play->root_scale);
        rest.scale = VEC3(scale, scale, scale);
        joints[i] = (JointSpec){arena_format(arena, "joint%d", i), parent, i, rest};
    }
    return skeleton_build(arena,
                          &(SkeletonSpec){joints, play->joints, names, weights, STAGE_MORPHS,
                                          names + STAGE_MORPHS, STAGE_SCALARS - STAGE_MORPHS});
}

static inline Scene *scene_new(Arena *arena, Play play, int count)
{
    Scene *scene = ARENA_NEW(arena, Scene, 1);
    const Skeleton *skeleton = scene_skeleton(arena, &play, (uint64_t)play.joints);
    *scene = (Scene){play,
                     {"player", skeleton, play.character_scale, true, NULL, NULL},
                     ARENA_NEW(arena, Row *, count + 1),
                     ARENA_NEW(arena, EncodedActor, count),
                     .count = count};
    for (int i = 0; i < count; i++) {
        scene->poses[i + 1] = pose_copy(arena, skeleton, skeleton->rest);
        scene->actors[i] = (EncodedActor){.id = (uint32_t)i + 1,
                                          .name = arena_format(arena, "actor%d", i),
                                          .placement.rotation = QUAT_IDENTITY};
    }
    return scene;
}

/* From -1 to 1. Each number has its own pace, rests for seconds at a time, and now and then jumps.
 */
static inline double wave(const Scene *scene, uint64_t which)
{
    uint64_t seed = hash_word(0, which);
    double pace = random_between(&seed, 0.005, 0.2), phase = random_between(&seed, 0, 7);
    int64_t span = (int64_t)random_between(&seed, 150, 400), act = scene->tick / span;
    bool rests = hash_word(seed, (uint64_t)act) % 3 == 0;
    return sin(phase + pace * (double)(rests ? act * span : scene->tick));
}

static inline Quat swing(const Scene *scene, Quat rest, uint64_t which, double degrees)
{
    Quat turned =
        quat_mul(quat_mul(rest, turn_about((int)(which % 3), degrees * wave(scene, which))),
                 turn_about(1, degrees / 2 * wave(scene, which + 1)));
    /* Either sign is the same rotation. */
    return scene->tick % 7 ? turned : quat_align(turned, (Quat){{0, 0, 0, -1}});
}

static inline void scene_pose(Scene *scene, EncodedActor *actor)
{
    const Play *play = &scene->play;
    const Skeleton *skeleton = scene->rig.skeleton;
    uint64_t which = actor->id * 1000003ull;
    for (int joint = 0; joint < skeleton->joint_count; joint++, which += 8) {
        Transform local = pose_joint(skeleton->rest, joint);
        local.rotation = swing(scene, local.rotation, which, play->turn);
        for (int i = 0; i < 3; i++) {
            local.position.raw[i] *= (float)(1 + play->slide * wave(scene, which + 2 + i));
            local.scale.raw[i] *= (float)(1 + play->swell * wave(scene, which + 5 + i));
        }
        pose_set_joint(scene->poses[actor->id], joint, local);
    }
    for (int i = 0; i < STAGE_SCALARS; i++)
        pose_set_scalar(skeleton, scene->poses[actor->id], i,
                        (float)(wave(scene, which++) * (i < STAGE_MORPHS ? 1 : 50)));
    actor->placement.rotation = swing(scene, QUAT_IDENTITY, which, 400);
    for (int i = 0; i < 3; i++) {
        actor->placement.position.raw[i] =
            (float)(play->distance + 20 * wave(scene, which + 2 + i));
        actor->root_motion[i] = 100 * play->distance + 0.7 * (double)scene->tick * (i - 0.9);
    }
}

static inline void scene_advance(Scene *scene)
{
    scene->tick++;
    for (int i = 0; i < scene->count; i++)
        scene_pose(scene, &scene->actors[i]);
}

static inline const Row *scene_read_pose(const void *scene, const EncodedActor *actor,
                                         Arena *scratch)
{
    (void)scratch;
    return ((const Scene *)scene)->poses[actor->id];
}

static inline EncodedActor scene_read_actor(const void *scene, void *source)
{
    (void)scene;
    return *(const EncodedActor *)source;
}

static inline EncoderSettings scene_settings(Scene *scene, Encoding encoding)
{
    return (EncoderSettings){encoding,
                             scene->play.precision,
                             "main",
                             60,
                             1,
                             &scene->rig,
                             1,
                             scene_read_actor,
                             scene_read_pose,
                             scene,
                             workers_serial(&scene->scratch),
                             SIMD_SCALAR,
                             .prefetch = NULL};
}

/* Both ends of a subscription. */
typedef struct {
    Encoding encoding;
    Encoder *encoder;
    FrameWriter writer;
    Decoder decoder;
    Buffer message;
    uint32_t sequence;
} Pipe;

static inline Pipe pipe_new(EncoderSettings settings)
{
    return (Pipe){settings.encoding, encoder_new(&settings), .sequence = 0};
}

static inline Buffer *open_frame(Buffer *message, const Pipe *pipe, bool key)
{
    message->size = 0;
    frame_write_header(message, &(FrameHeader){pipe->encoding, key, .sequence = pipe->sequence});
    return message;
}

static inline void assert_decodes(Decoder *decoder, const Buffer *message)
{
    Error err;
    if (!decoder_read(decoder, buffer_bytes(message), &err))
        fail_msg("%s", err.message);
}

/* Sends the next frame; `key`, unless it is NULL, gets the same frame for a late joiner. */
static inline void pipe_send(Pipe *pipe, const EncodedActor *actors, int count, Buffer *key)
{
    bool first = pipe->sequence == 0;
    Buffer *message = open_frame(&pipe->message, pipe, first);
    encoder_begin(pipe->encoder, true);
    const FrameTier tier = {pipe->encoder, true};
    Arena scratch = {0};
    FrameActor *listed = ARENA_TAKE(&scratch, FrameActor, count);
    for (int i = 0; i < count; i++)
        listed[i] = (FrameActor){actors[i].id, 0, (void *)&actors[i]};
    FramePlan plan = {&tier, listed, count, .delta = !first, .key = first || key};
    frame_writer_plan(&pipe->writer, &plan, &scratch);
    arena_free(&scratch);
    encoder_run(pipe->encoder);
    frame_writer_write(&pipe->writer, message,
                       key && !first ? open_frame(key, pipe, true) : message);
    pipe->sequence++;
    assert_decodes(&pipe->decoder, message);
}

static inline void pipe_free(Pipe *pipe)
{
    encoder_free(pipe->encoder);
    frame_writer_free(&pipe->writer);
    decoder_free(&pipe->decoder);
    buffer_free(&pipe->message);
}
