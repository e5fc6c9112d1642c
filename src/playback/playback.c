#include "playback/playback.h"

#include <assert.h>

#include "compiled/character_bytes.h"
#include "hair/hair.h"
#include "playback/cosmetic.h"
#include "playback/known_character.h"

/* Of records, and of cosmetic results. Before the second, cloth is held. */
enum { MAX_KEPT_SECONDS = 60, MAX_KEPT_TICKS = 1024 };

typedef struct {
    KnownCharacter *known; /* NULL until it is defined */
    bool is_refused;
} PlayedRig;

typedef LIST(Cosmetic) Cosmetics;

struct Playback {
    int references;
    Simd simd;
    double seconds;
    RecipeTimeline *timeline;
    FrameHeader last;
    uint32_t generation;
    LIST(KnownCharacter *) characters;
    LIST(PlayedRig) rigs;       /* for each of the decoder's */
    Cosmetics cosmetics, spare; /* by id */
    Arena scratch;
};

Playback *playback_new(void)
{
    Playback *playback = memory_new(sizeof *playback);
    simd_choose(NULL, &playback->simd, &(Error){0});
    return playback_retain(playback);
}

Playback *playback_retain(Playback *playback)
{
    if (playback)
        playback->references++;
    return playback;
}

void playback_release(Playback *playback)
{
    if (!playback || --playback->references)
        return;
    recipe_timeline_free(playback->timeline);
    for (int i = 0; i < playback->cosmetics.count; i++)
        cosmetic_free(&playback->cosmetics.items[i]);
    for (int i = 0; i < playback->characters.count; i++)
        known_character_free(playback->characters.items[i]);
    free(playback->characters.items);
    free(playback->rigs.items);
    free(playback->cosmetics.items);
    free(playback->spare.items);
    arena_free(&playback->scratch);
    free(playback);
}

void playback_keep(Playback *playback, double seconds)
{
    playback->seconds = CLAMP(seconds, playback->seconds, MAX_KEPT_SECONDS);
    if (playback->timeline)
        recipe_timeline_keep(playback->timeline, playback->seconds);
}

uint32_t playback_generation(const Playback *playback)
{
    return playback->generation;
}

/* The sequence starts again with a new subscription, which may be to a new daemon. */
static bool continues(const FrameHeader *last, const FrameHeader *next)
{
    return last->epoch == next->epoch && last->subscription == next->subscription &&
           (int32_t)(next->sequence - last->sequence) > 0 && next->tick >= last->tick;
}

static void start_generation(Playback *playback)
{
    playback->generation++;
    recipe_timeline_free(playback->timeline);
    playback->timeline =
        recipe_timeline_new(SIMD_PICK(playback->simd, pose_kernels), playback->seconds);
    for (int i = 0; i < playback->cosmetics.count; i++) {
        playback->cosmetics.items[i].tick = -1;
        playback->cosmetics.items[i].count = 0;
    }
}

/* Gives each rig the character that has its hash. */
static void match_rigs(Playback *playback, const Decoder *decoder, int first)
{
    for (int rig = first; rig < decoder->rigs.count; rig++) {
        const DecodedRig *decoded = &decoder->rigs.items[rig];
        for (int i = 0; i < playback->characters.count; i++) {
            KnownCharacter *known = playback->characters.items[i];
            if (strcmp(known->character->compiled->hash, decoded->hash) != 0)
                continue;
            playback->rigs.items[rig].known = known;
            if (known->generation != playback->generation)
                recipe_timeline_define(playback->timeline, decoded->hash, known->character);
            known->generation = playback->generation;
        }
    }
}

void playback_add(Playback *playback, const Decoder *decoder)
{
    if (!playback->timeline || !continues(&playback->last, &decoder->header))
        start_generation(playback);
    playback->last = decoder->header;
    recipe_timeline_add(playback->timeline, decoder);
    int first = playback->rigs.count = decoder->header.key ? 0 : playback->rigs.count;
    while (playback->rigs.count < decoder->rigs.count)
        LIST_PUSH(playback->rigs, (PlayedRig){0});
    match_rigs(playback, decoder, first);
}

const DecodedRig *playback_find_missing(const Playback *playback, const Decoder *decoder)
{
    for (int rig = 0; rig < decoder->rigs.count; rig++) {
        if (!playback->rigs.items[rig].known && !playback->rigs.items[rig].is_refused)
            return &decoder->rigs.items[rig];
    }
    return NULL;
}

bool playback_define(Playback *playback, const Decoder *decoder, Bytes bytes, Error *err)
{
    const DecodedRig *rig = playback_find_missing(playback, decoder);
    assert(rig);
    KnownCharacter *known = known_character_read(rig, bytes, err);
    playback->rigs.items[rig - decoder->rigs.items].is_refused = !known;
    if (!known)
        return false;
    LIST_PUSH(playback->characters, known);
    match_rigs(playback, decoder, 0);
    return true;
}

/* Gives each of the frame's actors that has cosmetic parts its state. One that has left keeps its
 * own for as long as it may be drawn. */
static void match_cosmetics(Playback *playback, const Decoder *decoder)
{
    Cosmetics before = playback->cosmetics, after = playback->spare;
    after.count = 0;
    double oldest = (double)decoder->header.tick - playback->seconds * decoder->tick_rate;
    Cosmetic *old = before.items;
    int left = before.count;
    for (int i = 0; i <= decoder->actors.count; i++) {
        const DecodedActor *actor = i < decoder->actors.count ? &decoder->actors.items[i] : NULL;
        for (; left && (!actor || old->id < actor->id); left--, old++) {
            if (old->count && (double)old->tick >= oldest)
                LIST_PUSH(after, *old);
            else
                cosmetic_free(old);
        }
        const KnownCharacter *known = actor ? playback->rigs.items[actor->rig].known : NULL;
        if (!known || !known->character->physics[PHYSICS_COSMETIC].state_rows)
            continue;
        Cosmetic *own = left && old->id == actor->id ? old : NULL;
        bool is_same = own && own->character == known->character;
        LIST_PUSH(after, is_same ? *own : cosmetic_new(actor->id, known->character, own));
        if (own && !is_same)
            cosmetic_free(own);
        if (own) {
            left--;
            old++;
        }
    }
    playback->cosmetics = after;
    playback->spare = before;
}

/* Those of earlier generations, as from before a reload. */
static void drop_unused_characters(Playback *playback)
{
    for (int i = playback->characters.count - 1; i >= 0; i--) {
        KnownCharacter *known = playback->characters.items[i];
        bool is_used = known->generation == playback->generation;
        for (int j = 0; !is_used && j < playback->cosmetics.count; j++)
            is_used = playback->cosmetics.items[j].character == known->character;
        if (is_used)
            continue;
        known_character_free(known);
        playback->characters.items[i] = playback->characters.items[--playback->characters.count];
    }
}

static int compare_id(const void *id, const void *cosmetic)
{
    uint32_t a = *(const uint32_t *)id, b = ((const Cosmetic *)cosmetic)->id;
    return (a > b) - (a < b);
}

static Cosmetic *find_cosmetic(const Playback *playback, uint32_t id)
{
    const Cosmetics *all = &playback->cosmetics;
    return all->count ? bsearch(&id, all->items, (size_t)all->count, sizeof(Cosmetic), compare_id)
                      : NULL;
}

/* Actors that can be stepped together. */
typedef struct {
    Cosmetic *items[LANES];
    int count;
    int64_t tick;
    const uint32_t *carriers; /* as CosmeticContext's, once the rig has had an actor */
} CosmeticBatch;

static const uint32_t *find_carriers(const Levels *levels, const Decoder *decoder, Arena *scratch)
{
    uint32_t *ids = ARENA_NEW(scratch, uint32_t, levels->names.count);
    for (int level = 0; level < levels->names.count; level++) {
        const char *name = levels->items[level].actor;
        for (int i = 0; name && !ids[level] && i < decoder->actors.count; i++) {
            if (strcmp(decoder->actors.items[i].name, name) == 0)
                ids[level] = decoder->actors.items[i].id;
        }
    }
    return ids;
}

static void run_batch(Playback *playback, CosmeticBatch *batch)
{
    CosmeticContext context = {playback->timeline, batch->carriers, playback->simd,
                               &playback->scratch};
    if (batch->count)
        cosmetics_advance(batch->items, batch->count, batch->tick, &context);
    batch->count = 0;
}

void playback_advance(Playback *playback, const Decoder *decoder)
{
    if (playback_find_missing(playback, decoder))
        return;
    match_cosmetics(playback, decoder);
    drop_unused_characters(playback);
    if (!playback->cosmetics.count)
        return;
    ArenaMark mark = arena_mark(&playback->scratch);
    CosmeticBatch *batches = ARENA_NEW(&playback->scratch, CosmeticBatch, decoder->rigs.count);
    for (int i = 0; i < decoder->actors.count; i++) {
        const DecodedActor *actor = &decoder->actors.items[i];
        Cosmetic *cosmetic = find_cosmetic(playback, actor->id);
        if (!cosmetic || cosmetic->tick == actor->tick || !playback->rigs.items[actor->rig].known)
            continue;
        double ticks = playback->seconds * decoder->tick_rate + (double)actor->interval + 2;
        cosmetic_keep(cosmetic, (int)MIN(ticks, MAX_KEPT_TICKS));
        CosmeticBatch *batch = &batches[actor->rig];
        if (!batch->carriers)
            batch->carriers =
                find_carriers(cosmetic->character->compiled->levels, decoder, &playback->scratch);
        if (batch->count == LANES || batch->tick != actor->tick ||
            (batch->count && batch->items[0]->tick != cosmetic->tick))
            run_batch(playback, batch);
        batch->tick = actor->tick;
        batch->items[batch->count++] = cosmetic;
    }
    for (int rig = 0; rig < decoder->rigs.count; rig++)
        run_batch(playback, &batches[rig]);
    arena_rewind(&playback->scratch, mark);
}

static const KnownCharacter *find_known(const Playback *playback, const Character *character)
{
    KnownCharacter *const *known = playback->characters.items;
    while ((*known)->character != character)
        known++;
    return *known;
}

static const HeadPlace *place_heads(const PoseInputs *inputs, Arena *arena, Arena *scratch)
{
    const Physics *physics = &inputs->character->physics[PHYSICS_COSMETIC];
    const Transform *joints = pose_model_joints(inputs, physics->groups, scratch);
    HeadPlace *places = ARENA_TAKE(arena, HeadPlace, physics->hair_names.count);
    for (int i = 0; i < physics->hair_names.count; i++) {
        Transform frame = hair_frame(physics, physics->hairs[i].frame, joints);
        Placement joint = placement_compose(inputs->placement, placement_of(frame));
        memcpy(places[i].floats, &joint, sizeof joint);
        places[i].floats[PLACEMENT_FLOATS] = fabsf(frame.scale.x);
    }
    return places;
}

bool playback_pose(Playback *playback, uint32_t id, double tick, PlayedPose *played, Arena *arena)
{
    _Static_assert(sizeof(Placement) == sizeof(float) * PLACEMENT_FLOATS, "it is copied whole");
    Arena *scratch = &playback->scratch;
    arena_rewind(scratch, (ArenaMark){0});
    RecipeSample sample;
    if (recipe_timeline_sample(playback->timeline, id, tick, tick, &sample, scratch) !=
            SAMPLE_FOUND ||
        sample.tick > tick)
        return false;
    const KnownCharacter *known = find_known(playback, sample.inputs.character);
    const Cosmetic *cosmetic = find_cosmetic(playback, id);
    *played = (PlayedPose){.float_count = PLACEMENT_FLOATS + JOINT_FLOATS * known->joint_count +
                                          known->scalar_count};
    if (cosmetic && cosmetic->character == known->character && cosmetic->count) {
        sample.inputs.results[PHYSICS_COSMETIC] = cosmetic_results(cosmetic, sample.tick, scratch);
        played->head_count = known->character->physics[PHYSICS_COSMETIC].hair_names.count;
    }
    float *floats = ARENA_TAKE(arena, float, played->float_count);
    played->pose = memcpy(floats, &sample.inputs.placement, sizeof(Placement));
    known_character_pick(known, pose_evaluate(&sample.inputs, known->groups, scratch),
                         floats + PLACEMENT_FLOATS);
    played->heads = played->head_count ? place_heads(&sample.inputs, arena, scratch) : NULL;
    memcpy(played->root_motion, sample.root_motion, sizeof played->root_motion);
    return true;
}

DecodedHead playback_head(Playback *playback, uint32_t id, int number, Arena *arena)
{
    const Cosmetic *cosmetic = find_cosmetic(playback, id);
    const Physics *physics = &cosmetic->character->physics[PHYSICS_COSMETIC];
    const Hair *hair = &physics->hairs[number];
    HairShape shape = find_known(playback, cosmetic->character)->hairs[number];
    Vec3 *points = ARENA_TAKE(arena, Vec3, hair->strand_count * hair->points);
    DecodedHead head = {.id = id,
                        .part = (char *)physics->hair_names.items[number],
                        .joint = (char *)physics_frame_name(physics, hair->frame),
                        .strand_count = hair->strand_count,
                        .points = hair->points,
                        .counts = shape.counts,
                        .neighbours = shape.neighbours,
                        .positions = (float *)points};
    arena_rewind(&playback->scratch, (ArenaMark){0});
    const Row *traced =
        hair_trace(hair, cosmetic->state, hair->strand_count, playback->simd, &playback->scratch);
    for (int strand = 0; strand < hair->strand_count; strand++) {
        for (int i = 0; i < hair->points; i++)
            *points++ = hair_point(hair, traced, strand, MIN(i, shape.counts[strand] - 1));
    }
    return head;
}
