#include "wire/encoder.h"

#include <assert.h>

#include "wire/actor_encoder.h"
#include "wire/recipe_encoder_bits.h"

enum { ACTORS_PER_TASK = 32, USUAL_OPS = 16 };

/* A track outlives its last use by one to two times this many frames, so that an actor at the edge
 * of a view keeps its bit allocation. */
enum { IDLE_FRAMES = 8 };

typedef struct {
    uint32_t start, size; /* within a chunk */
} Span;

struct ActorTrack {
    ActorTrack *next_in_bucket;
    TrackState state; /* the round in which `encoder` last changed */
    uint64_t frame;   /* the last in which it was requested */
    /* The rest of these are of the round in which it was last requested. */
    uint64_t round;
    Span delta, whole;
    int chunk;
    bool is_frozen; /* others hold its state, and are sent nothing in this round */
    bool wants_whole;
    bool is_detached; /* its record does not lead to `state` */
    EncodedActor actor;
    ActorEncoder encoder; /* packed only */
    RecipeEncoder recipe;
};

/* The records of one task's actors. Deltas are apart, so that a run of them is one copy. */
typedef struct {
    Buffer deltas, wholes;
} Chunk;

struct Encoder {
    EncoderSettings settings;
    Arena arena;
    Layout *layouts;              /* for each rig, built on demand */
    RecipeLayout *recipe_layouts; /* likewise */
    ActorTrack **buckets;         /* by id */
    uint32_t bucket_count, track_count;
    size_t track_bytes;
    uint64_t round, frame; /* the second counts the rounds that advance after a use */
    bool advances, has_run;
    bool is_used; /* since `frame` last changed */
    LIST(ActorTrack *) requested;
    LIST(Chunk) chunks;
};

Encoder *encoder_new(const EncoderSettings *settings)
{
    Encoder *encoder = memory_new(sizeof *encoder);
    *encoder = (Encoder){.settings = *settings, .bucket_count = 16, .round = 1, .advances = true};
    encoder->layouts = ARENA_NEW(&encoder->arena, Layout, settings->rig_count);
    encoder->recipe_layouts = ARENA_NEW(&encoder->arena, RecipeLayout, settings->rig_count);
    encoder->buckets = memory_new(sizeof(ActorTrack *) * encoder->bucket_count);
    return encoder;
}

static size_t track_size(Encoder *encoder, int rig)
{
    const Layout *layout = encoder_layout(encoder, rig);
    const RecipeLayout *recipe = encoder_recipe_layout(encoder, rig);
    if (recipe)
        return sizeof(ActorTrack) + USUAL_OPS * sizeof(CodedOp) +
               sizeof(Counter) * (size_t)(NUMBER_INPUTS + recipe->input_count);
    return sizeof(ActorTrack) + (layout ? actor_encoder_size(layout) : 0);
}

/* Takes the track that `link` points to out of its bucket. */
static void free_track(Encoder *encoder, ActorTrack **link)
{
    ActorTrack *track = *link;
    *link = track->next_in_bucket;
    encoder->track_count--;
    encoder->track_bytes -= track_size(encoder, track->actor.rig);
    actor_encoder_free(&track->encoder);
    recipe_record_free(&track->recipe.record);
    free(track);
}

/* Frees the tracks that have not been requested since before `frame`. */
static void free_tracks(Encoder *encoder, uint64_t frame)
{
    for (uint32_t bucket = 0; bucket < encoder->bucket_count; bucket++) {
        for (ActorTrack **link = &encoder->buckets[bucket]; *link;) {
            if ((*link)->frame < frame)
                free_track(encoder, link);
            else
                link = &(*link)->next_in_bucket;
        }
    }
}

void encoder_free(Encoder *encoder)
{
    if (!encoder)
        return;
    free_tracks(encoder, UINT64_MAX);
    for (int i = 0; i < encoder->chunks.count; i++) {
        buffer_free(&encoder->chunks.items[i].deltas);
        buffer_free(&encoder->chunks.items[i].wholes);
    }
    free(encoder->buckets);
    free(encoder->requested.items);
    free(encoder->chunks.items);
    arena_free(&encoder->arena);
    free(encoder);
}

const EncoderSettings *encoder_settings(const Encoder *encoder)
{
    return &encoder->settings;
}

const Layout *encoder_layout(Encoder *encoder, int rig)
{
    const EncoderSettings *settings = &encoder->settings;
    Layout *layout = &encoder->layouts[rig];
    if (settings->encoding != ENCODING_PACKED)
        return NULL;
    if (!layout->skeleton)
        *layout = layout_build(&encoder->arena, settings->rigs[rig].skeleton,
                               settings->rigs[rig].scale, settings->precision, settings->simd);
    return layout;
}

const RecipeLayout *encoder_recipe_layout(Encoder *encoder, int rig)
{
    const EncoderSettings *settings = &encoder->settings;
    const Character *character = settings->rigs[rig].definition;
    RecipeLayout *found = &encoder->recipe_layouts[rig];
    if (settings->encoding != ENCODING_RECIPE)
        return NULL;
    if (!found->character)
        *found = recipe_layout_build(&encoder->arena, character,
                                     SIMD_PICK(settings->simd, pose_kernels));
    return found;
}

size_t encoder_memory(const Encoder *encoder)
{
    size_t bytes = encoder->track_bytes;
    for (int i = 0; i < encoder->chunks.count; i++)
        bytes +=
            encoder->chunks.items[i].deltas.capacity + encoder->chunks.items[i].wholes.capacity;
    return bytes;
}

void encoder_begin(Encoder *encoder, bool advances)
{
    encoder->round++;
    /* Tracks do not age while all who share them skip frames, since starting one is slow. */
    encoder->is_used |= encoder->requested.count > 0;
    bool ages = advances && encoder->is_used;
    encoder->frame += ages;
    encoder->is_used &= !ages;
    if (ages && encoder->frame % IDLE_FRAMES == 0 &&
        (uint32_t)encoder->requested.count < encoder->track_count)
        free_tracks(encoder, encoder->frame - IDLE_FRAMES);
    encoder->advances = advances;
    encoder->has_run = false;
    encoder->requested.count = 0;
}

/* What points to the actor's track, or to NULL. */
static ActorTrack **find_link(const Encoder *encoder, uint32_t id)
{
    ActorTrack **link = &encoder->buckets[id & (encoder->bucket_count - 1)];
    while (*link && (*link)->actor.id != id)
        link = &(*link)->next_in_bucket;
    return link;
}

void encoder_forget(Encoder *encoder, uint32_t id)
{
    ActorTrack **link = find_link(encoder, id);
    if (*link && (*link)->round != encoder->round)
        free_track(encoder, link);
}

static void link_track(Encoder *encoder, ActorTrack *track)
{
    ActorTrack **bucket = &encoder->buckets[track->actor.id & (encoder->bucket_count - 1)];
    track->next_in_bucket = *bucket;
    *bucket = track;
}

static void double_buckets(Encoder *encoder)
{
    ActorTrack **old = encoder->buckets;
    encoder->bucket_count *= 2;
    encoder->buckets = memory_new(sizeof(ActorTrack *) * encoder->bucket_count);
    for (uint32_t bucket = 0; bucket < encoder->bucket_count / 2; bucket++) {
        for (ActorTrack *track = old[bucket], *next; track; track = next) {
            next = track->next_in_bucket;
            link_track(encoder, track);
        }
    }
    free(old);
}

static ActorTrack *add_track(Encoder *encoder, EncodedActor actor)
{
    if (++encoder->track_count > encoder->bucket_count)
        double_buckets(encoder);
    ActorTrack *track = memory_new(sizeof *track);
    *track = (ActorTrack){.frame = encoder->frame, .actor = actor};
    encoder->is_used = true;
    link_track(encoder, track);
    encoder->track_bytes += track_size(encoder, actor.rig);
    return track;
}

ActorTrack *encoder_request(Encoder *encoder, uint32_t id, void *source)
{
    assert(!encoder->has_run);
    ActorTrack *track = *find_link(encoder, id);
    if (track && track->round == encoder->round)
        return track;
    EncodedActor actor = encoder->settings.read_actor(encoder->settings.context, source);
    if (!track)
        track = add_track(encoder, actor);
    assert(actor.id == id && actor.rig == track->actor.rig);
    track->is_frozen = !encoder->advances && track->state && track->frame == encoder->frame;
    track->round = encoder->round;
    track->frame = encoder->frame;
    track->actor = actor;
    track->wants_whole = false;
    LIST_PUSH(encoder->requested, track);
    return track;
}

const EncodedActor *track_actor(const ActorTrack *track)
{
    return &track->actor;
}

bool track_follows(const Encoder *encoder, const ActorTrack *track, TrackState state)
{
    return encoder->settings.encoding == ENCODING_RAW ||
           (encoder->advances && state != NO_TRACK_STATE && state == track->state);
}

void track_request_whole(ActorTrack *track)
{
    track->wants_whole = true;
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

static void write_packed(const Encoder *encoder, ActorTrack *track, const Row *pose, Chunk *chunk,
                         Arena *scratch)
{
    const Layout *layout = &encoder->layouts[track->actor.rig];
    track->is_detached = track->is_frozen && !actor_encoder_is_at(&track->encoder, layout,
                                                                  &track->actor, pose, scratch);
    if (track->is_detached) {
        ActorEncoder once;
        actor_encoder_start(&once, layout, &track->actor, pose, scratch);
        actor_encoder_write_whole(&once, layout, &chunk->wholes, scratch);
        actor_encoder_free(&once);
        return;
    }
    if (!track->state)
        actor_encoder_start(&track->encoder, layout, &track->actor, pose, scratch);
    else if (!track->is_frozen)
        actor_encoder_write_delta(&track->encoder, layout, &track->actor, pose, &chunk->deltas,
                                  scratch);
    if (!track->is_frozen)
        track->state = encoder->round;
    if (track->wants_whole)
        actor_encoder_write_whole(&track->encoder, layout, &chunk->wholes, scratch);
}

static void write_recipe(const Encoder *encoder, ActorTrack *track, Chunk *chunk, Arena *scratch)
{
    const EncoderSettings *settings = &encoder->settings;
    RecipeEncoder once = {0}, *own = track->is_frozen ? &once : &track->recipe;
    PlayedRecipe played = settings->read_recipe(
        &track->actor, own->record.level ? own->commands_seen : UINT64_MAX, scratch);
    RecipeFrame frame = {&encoder->recipe_layouts[track->actor.rig],
                         settings->precision,
                         settings->interval,
                         &track->actor,
                         &played,
                         scratch};
    recipe_encoder_advance(own, &frame, &chunk->deltas);
    if (track->wants_whole)
        recipe_write_whole(&own->record, &chunk->wholes);
    recipe_record_free(&once.record);
    track->is_detached = track->is_frozen;
    if (!track->is_frozen)
        track->state = encoder->round;
}

static void write_pose(const Encoder *encoder, ActorTrack *track, Chunk *chunk, Arena *scratch)
{
    const EncoderSettings *settings = &encoder->settings;
    if (track->state)
        actor_encoder_prefetch(&track->encoder, &encoder->layouts[track->actor.rig]);
    const Row *pose = settings->read_pose(settings->context, &track->actor, scratch);
    if (settings->encoding == ENCODING_RAW)
        write_raw(&chunk->deltas, &settings->rigs[track->actor.rig], &track->actor, pose);
    else
        write_packed(encoder, track, pose, chunk, scratch);
}

static void write_records(const Encoder *encoder, ActorTrack *track, Chunk *chunk, Arena *scratch)
{
    size_t delta = chunk->deltas.size, whole = chunk->wholes.size;
    if (encoder->settings.encoding == ENCODING_RECIPE)
        write_recipe(encoder, track, chunk, scratch);
    else
        write_pose(encoder, track, chunk, scratch);
    track->delta = (Span){(uint32_t)delta, (uint32_t)(chunk->deltas.size - delta)};
    track->whole = (Span){(uint32_t)whole, (uint32_t)(chunk->wholes.size - whole)};
}

static void write_chunk(void *argument, int task, Arena *scratch)
{
    const Encoder *encoder = argument;
    ActorTrack *const *tracks = encoder->requested.items;
    /* A copy, so that threads do not write to one cache line. */
    Chunk chunk = encoder->chunks.items[task];
    chunk.deltas.size = chunk.wholes.size = 0;
    ArenaMark mark = arena_mark(scratch);
    int end = MIN((task + 1) * ACTORS_PER_TASK, encoder->requested.count);
    for (int i = task * ACTORS_PER_TASK; i < end; i++) {
        if (encoder->settings.prefetch && i + 2 < end)
            encoder->settings.prefetch(&tracks[i + 1]->actor, &tracks[i + 2]->actor);
        tracks[i]->chunk = task;
        write_records(encoder, tracks[i], &chunk, scratch);
        arena_rewind(scratch, mark);
    }
    encoder->chunks.items[task] = chunk;
}

void encoder_run(Encoder *encoder)
{
    int tasks = (encoder->requested.count + ACTORS_PER_TASK - 1) / ACTORS_PER_TASK;
    if (encoder->has_run || !tasks)
        return;
    encoder->has_run = true;
    while (encoder->chunks.count < tasks)
        LIST_PUSH(encoder->chunks, (Chunk){0});
    Workers workers = encoder->settings.workers;
    workers.parallel_for(workers.context, tasks, write_chunk, encoder);
}

PoseRecord track_record(const Encoder *encoder, const ActorTrack *track, bool whole)
{
    assert(encoder->has_run && track->round == encoder->round);
    const Chunk *chunk = &encoder->chunks.items[track->chunk];
    Bytes bytes = whole && encoder->settings.encoding != ENCODING_RAW
                      ? (Bytes){chunk->wholes.data + track->whole.start, track->whole.size}
                      : (Bytes){chunk->deltas.data + track->delta.start, track->delta.size};
    assert(bytes.size);
    return (PoseRecord){bytes, track->is_detached ? NO_TRACK_STATE : track->state};
}

void encoder_copy_track(Encoder *to, const Encoder *from, uint32_t id)
{
    const ActorTrack *original = *find_link(from, id);
    if (!original || !original->state)
        return;
    to->round = from->round;
    ActorTrack *track = add_track(to, original->actor);
    track->state = original->state;
    track->recipe = original->recipe;
    track->recipe.record = (RecipeRecord){0};
    if (to->settings.encoding == ENCODING_RECIPE)
        recipe_record_copy(&track->recipe.record, &original->recipe.record);
    else
        actor_encoder_copy(&track->encoder, &original->encoder, &to->layouts[track->actor.rig]);
}
