#include "wire/encoder.h"

#include "wire/actor_encoder.h"
#include <assert.h>

_Static_assert((int)MAX_JOINTS <= RIG_MAX_JOINTS && (int)MAX_SCALARS <= RIG_MAX_SCALARS,
               "every skeleton must fit a frame");

enum { ACTORS_PER_TASK = 32 };

/* An actor that the decoders know. */
typedef struct {
    uint32_t id, teleports;
    bool is_new, teleported; /* in this frame */
    ActorEncoder encoder;
} Member;

typedef LIST(Member) Members;

typedef struct {
    int number;    /* in the stream, plus one; 0 until an actor needs it */
    Layout layout; /* packed only */
} RigState;

/* The records of one task's actors. */
typedef struct {
    Buffer delta, key;
} Chunk;

struct Encoder {
    EncoderSettings settings;
    Arena arena;
    RigState *rigs;
    LIST(int) announced; /* the rigs, in the stream's order */
    Members members, spare;
    LIST(uint32_t) departed;
    LIST(Chunk) chunks;
};

Encoder *encoder_new(const EncoderSettings *settings)
{
    Encoder *encoder = memory_new(sizeof *encoder);
    encoder->settings = *settings;
    encoder->rigs = ARENA_NEW(&encoder->arena, RigState, settings->rig_count);
    return encoder;
}

static void forget_members(Encoder *encoder)
{
    for (int i = 0; i < encoder->members.count; i++)
        actor_encoder_free(&encoder->members.items[i].encoder);
    encoder->members.count = 0;
}

void encoder_free(Encoder *encoder)
{
    if (!encoder)
        return;
    forget_members(encoder);
    for (int i = 0; i < encoder->chunks.count; i++) {
        buffer_free(&encoder->chunks.items[i].delta);
        buffer_free(&encoder->chunks.items[i].key);
    }
    free(encoder->announced.items);
    free(encoder->members.items);
    free(encoder->spare.items);
    free(encoder->departed.items);
    free(encoder->chunks.items);
    arena_free(&encoder->arena);
    free(encoder);
}

static void announce_rig(Encoder *encoder, int rig)
{
    const EncoderSettings *settings = &encoder->settings;
    RigState *state = &encoder->rigs[rig];
    if (state->number)
        return;
    LIST_PUSH(encoder->announced, rig);
    state->number = encoder->announced.count;
    if (settings->encoding == ENCODING_PACKED)
        state->layout =
            layout_build(&encoder->arena, settings->rigs[rig].skeleton, settings->rigs[rig].scale,
                         settings->precision, settings->simd);
}

static void depart(Encoder *encoder, Member *member)
{
    LIST_PUSH(encoder->departed, member->id);
    actor_encoder_free(&member->encoder);
}

/* Leaves one member for each actor, in the same order. */
static void match_members(Encoder *encoder, const EncodedActor *actors, int count)
{
    Members before = encoder->members, after = encoder->spare;
    int old = 0;
    after.count = encoder->departed.count = 0;
    for (const EncodedActor *actor = actors; actor < actors + count; actor++) {
        assert(actor == actors || actor[-1].id < actor->id);
        while (old < before.count && before.items[old].id < actor->id)
            depart(encoder, &before.items[old++]);
        bool known = old < before.count && before.items[old].id == actor->id;
        Member member = known ? before.items[old++] : (Member){.id = actor->id};
        member.is_new = !known;
        member.teleported = known && member.teleports != actor->teleports;
        member.teleports = actor->teleports;
        announce_rig(encoder, actor->rig);
        LIST_PUSH(after, member);
    }
    while (old < before.count)
        depart(encoder, &before.items[old++]);
    encoder->members = after;
    encoder->spare = before;
}

static void write_names(Buffer *out, const Names *names)
{
    for (int i = 0; i < names->count; i++)
        write_text(out, names->items[i]);
}

static void write_rig(Buffer *out, const Encoder *encoder, int index)
{
    const EncoderRig *rig = &encoder->settings.rigs[index];
    const Skeleton *skeleton = rig->skeleton;
    write_text(out, rig->character);
    buffer_add(out, &rig->scale, sizeof rig->scale);
    buffer_add_byte(out, rig->has_root_motion ? RIG_ROOT_MOTION : 0);
    write_varint(out, (uint32_t)skeleton->joint_count);
    write_varint(out, (uint32_t)skeleton->morphs.count);
    write_varint(out, (uint32_t)skeleton->curves.count);
    write_names(out, &skeleton->joints);
    write_names(out, &skeleton->morphs);
    write_names(out, &skeleton->curves);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        write_varint(out, (uint32_t)(skeleton->parents[joint] + 1));
    const Layout *layout = &encoder->rigs[index].layout;
    for (int channel = ACTOR_CHANNELS; channel < layout->channel_count; channel++)
        buffer_add(out, &layout->rest[channel], sizeof(float));
}

static void write_rigs(Buffer *out, const Encoder *encoder, int first)
{
    write_varint(out, (uint32_t)(encoder->announced.count - first));
    for (int i = first; i < encoder->announced.count; i++)
        write_rig(out, encoder, encoder->announced.items[i]);
}

static void write_arrivals(Buffer *out, const Encoder *encoder, const EncodedActor *actors,
                           bool all)
{
    uint32_t count = 0;
    for (int i = 0; i < encoder->members.count; i++)
        count += all || encoder->members.items[i].is_new;
    write_varint(out, count);
    for (int i = 0; count && i < encoder->members.count; i++) {
        if (!all && !encoder->members.items[i].is_new)
            continue;
        write_varint(out, actors[i].id);
        write_varint(out, (uint32_t)encoder->rigs[actors[i].rig].number - 1);
        write_varint(out, actors[i].teleports);
        write_text(out, actors[i].name);
    }
}

static void write_teleports(Buffer *out, const Members *members)
{
    uint32_t count = 0;
    for (int i = 0; i < members->count; i++)
        count += members->items[i].teleported;
    write_varint(out, count);
    for (int i = 0; count && i < members->count; i++) {
        if (!members->items[i].teleported)
            continue;
        write_varint(out, members->items[i].id);
        write_varint(out, members->items[i].teleports);
    }
}

static void write_delta_roster(Buffer *out, const Encoder *encoder, const EncodedActor *actors,
                               int known_rigs)
{
    write_rigs(out, encoder, known_rigs);
    write_varint(out, (uint32_t)encoder->departed.count);
    for (int i = 0; i < encoder->departed.count; i++)
        write_varint(out, encoder->departed.items[i]);
    write_arrivals(out, encoder, actors, false);
    write_teleports(out, &encoder->members);
}

static void write_key_roster(Buffer *out, const Encoder *encoder, const EncodedActor *actors)
{
    frame_write_world(out, encoder->settings.world, encoder->settings.tick_rate,
                      encoder->settings.interval);
    write_rigs(out, encoder, 0);
    write_varint(out, 0);
    write_arrivals(out, encoder, actors, true);
    write_varint(out, 0);
}

static void write_raw(Buffer *out, const EncoderRig *rig, const EncodedActor *actor,
                      const Row *pose)
{
    _Static_assert(sizeof(Placement) == 28 && sizeof(Transform) == 40, "as in a raw record");
    const Skeleton *skeleton = rig->skeleton;
    buffer_add(out, &actor->placement, sizeof actor->placement);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform local = pose_joint(pose, joint);
        buffer_add(out, &local, sizeof local);
    }
    buffer_add(out, pose + skeleton->group_count * GROUP_ROWS,
               sizeof(float) * (size_t)(skeleton->morphs.count + skeleton->curves.count));
    if (rig->has_root_motion)
        buffer_add(out, actor->root_motion, sizeof actor->root_motion);
}

typedef struct {
    Encoder *encoder;
    const EncodedActor *actors;
    bool delta, key;
} Job;

static void write_record(const Job *job, int index, Chunk *chunk, Arena *scratch)
{
    const EncoderSettings *settings = &job->encoder->settings;
    const EncodedActor *actor = &job->actors[index];
    Member *member = &job->encoder->members.items[index];
    const Layout *layout = &job->encoder->rigs[actor->rig].layout;
    if (settings->encoding == ENCODING_PACKED && !member->is_new)
        actor_encoder_prefetch(&member->encoder, layout);
    const Row *pose = settings->read_pose(settings->context, actor, scratch);
    if (settings->encoding == ENCODING_RAW) {
        if (job->delta)
            write_raw(&chunk->delta, &settings->rigs[actor->rig], actor, pose);
        if (job->key)
            write_raw(&chunk->key, &settings->rigs[actor->rig], actor, pose);
        return;
    }
    if (member->is_new)
        actor_encoder_start(&member->encoder, layout, actor, pose, scratch);
    else
        actor_encoder_write_delta(&member->encoder, layout, actor, pose, &chunk->delta, scratch);
    if (member->is_new && job->delta)
        actor_encoder_write_whole(&member->encoder, layout, &chunk->delta, scratch);
    if (job->key)
        actor_encoder_write_whole(&member->encoder, layout, &chunk->key, scratch);
}

static void write_chunk(void *argument, int task, Arena *scratch)
{
    const Job *job = argument;
    /* A copy, so that threads do not write to one cache line. */
    Chunk chunk = job->encoder->chunks.items[task];
    chunk.delta.size = chunk.key.size = 0;
    ArenaMark mark = arena_mark(scratch);
    int end = MIN((task + 1) * ACTORS_PER_TASK, job->encoder->members.count);
    for (int i = task * ACTORS_PER_TASK; i < end; i++) {
        write_record(job, i, &chunk, scratch);
        arena_rewind(scratch, mark);
    }
    job->encoder->chunks.items[task] = chunk;
}

void encoder_write(Encoder *encoder, const EncodedActor *actors, int count, Buffer *delta,
                   Buffer *key)
{
    if (!delta)
        forget_members(encoder);
    int known_rigs = encoder->announced.count;
    match_members(encoder, actors, count);
    int tasks = (count + ACTORS_PER_TASK - 1) / ACTORS_PER_TASK;
    while (encoder->chunks.count < tasks)
        LIST_PUSH(encoder->chunks, (Chunk){0});
    Workers workers = encoder->settings.workers;
    workers.parallel_for(workers.context, tasks, write_chunk,
                         &(Job){encoder, actors, delta != NULL, key != NULL});
    if (delta)
        write_delta_roster(delta, encoder, actors, known_rigs);
    if (key)
        write_key_roster(key, encoder, actors);
    for (int i = 0; i < tasks; i++) {
        const Chunk *chunk = &encoder->chunks.items[i];
        if (delta)
            buffer_add(delta, chunk->delta.data, chunk->delta.size);
        if (key)
            buffer_add(key, chunk->key.data, chunk->key.size);
    }
}
