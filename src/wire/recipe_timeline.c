#include "wire/recipe_timeline.h"

#include <assert.h>

#include "wire/recipe_inputs.h"

/* As in the daemon. It bounds the physics of one tick. */
enum { MAX_TIME_SCALE = 100 };

typedef struct {
    int64_t tick;
    uint32_t teleports;
    int character; /* among the timeline's */
    bool is_last;  /* before the actor left the stream */
    Weather weather;
    RecipeRecord record;
} TimedRecord;

typedef struct {
    uint32_t id;
    LIST(TimedRecord) records; /* by tick; never empty */
} ActorRecords;

typedef LIST(ActorRecords) ActorRecordsList;

typedef struct {
    char *hash;
    RecipeLayout layout; /* its character is NULL until it is defined */
    Arena arena;
} KnownCharacter;

struct RecipeTimeline {
    const PoseKernels *kernels;
    double seconds;
    uint32_t epoch;
    ActorRecordsList actors, spare; /* by id */
    LIST(KnownCharacter) characters;
    LIST(int) rigs; /* the character of each of the decoder's */
};

RecipeTimeline *recipe_timeline_new(const PoseKernels *kernels, double seconds)
{
    RecipeTimeline *timeline = memory_new(sizeof *timeline);
    *timeline = (RecipeTimeline){kernels, .seconds = seconds};
    return timeline;
}

void recipe_timeline_keep(RecipeTimeline *timeline, double seconds)
{
    timeline->seconds = seconds;
}

static void free_records(ActorRecords *actor)
{
    for (int i = 0; i < actor->records.count; i++)
        recipe_record_free(&actor->records.items[i].record);
    free(actor->records.items);
}

static void drop_actors(RecipeTimeline *timeline)
{
    while (timeline->actors.count)
        free_records(&timeline->actors.items[--timeline->actors.count]);
}

/* Renumbers the characters, so there must be no records. */
static void drop_characters(RecipeTimeline *timeline, bool with_defined)
{
    assert(!timeline->actors.count);
    int kept = 0;
    for (int i = 0; i < timeline->characters.count; i++) {
        KnownCharacter *known = &timeline->characters.items[i];
        if (known->layout.character && !with_defined) {
            timeline->characters.items[kept++] = *known;
            continue;
        }
        free(known->hash);
        arena_free(&known->arena);
    }
    timeline->characters.count = kept;
}

void recipe_timeline_free(RecipeTimeline *timeline)
{
    if (!timeline)
        return;
    drop_actors(timeline);
    drop_characters(timeline, true);
    free(timeline->actors.items);
    free(timeline->spare.items);
    free(timeline->characters.items);
    free(timeline->rigs.items);
    free(timeline);
}

static int character_with_hash(RecipeTimeline *timeline, const char *hash)
{
    for (int i = 0; i < timeline->characters.count; i++) {
        if (strcmp(timeline->characters.items[i].hash, hash) == 0)
            return i;
    }
    LIST_PUSH(timeline->characters, (KnownCharacter){.hash = memory_copy_text(hash)});
    return timeline->characters.count - 1;
}

void recipe_timeline_define(RecipeTimeline *timeline, const char *hash, const Character *character)
{
    int index = character_with_hash(timeline, hash);
    KnownCharacter *known = &timeline->characters.items[index];
    arena_free(&known->arena);
    known->layout = character ? recipe_layout_build(&known->arena, character, timeline->kernels)
                              : (RecipeLayout){0};
}

/* A record replaces those of its own tick or later. The room of one that is dropped is used again.
 */
static void add_record(ActorRecords *actor, TimedRecord timed, const RecipeRecord *record,
                       double oldest)
{
    TimedRecord *items = actor->records.items;
    while (actor->records.count && items[actor->records.count - 1].tick >= timed.tick)
        recipe_record_free(&items[--actor->records.count].record);
    int stale = 0;
    for (; stale + 1 < actor->records.count && (double)items[stale + 1].tick <= oldest; stale++) {
        recipe_record_free(&timed.record);
        timed.record = items[stale].record;
    }
    actor->records.count -= stale;
    if (stale)
        memmove(items, items + stale, sizeof *items * (size_t)actor->records.count);
    recipe_record_copy(&timed.record, record);
    LIST_PUSH(actor->records, timed);
}

/* For an actor that the frame lacks. */
static void keep_if_recent(ActorRecordsList *kept, ActorRecords *actor, double oldest)
{
    TimedRecord *last = &actor->records.items[actor->records.count - 1];
    last->is_last = true;
    if ((double)last->tick < oldest)
        free_records(actor);
    else
        LIST_PUSH(*kept, *actor);
}

static void note_rigs(RecipeTimeline *timeline, const Decoder *decoder)
{
    if (decoder->header.epoch != timeline->epoch) {
        drop_actors(timeline);
        drop_characters(timeline, false);
    }
    if (decoder->header.key || decoder->header.epoch != timeline->epoch)
        timeline->rigs.count = 0;
    timeline->epoch = decoder->header.epoch;
    while (timeline->rigs.count < decoder->rigs.count) {
        int character =
            character_with_hash(timeline, decoder->rigs.items[timeline->rigs.count].hash);
        LIST_PUSH(timeline->rigs, character);
    }
}

void recipe_timeline_add(RecipeTimeline *timeline, const Decoder *decoder)
{
    assert(decoder->in_step && decoder->header.encoding == ENCODING_RECIPE);
    note_rigs(timeline, decoder);
    double oldest = (double)decoder->header.tick - timeline->seconds * decoder->tick_rate;
    ActorRecordsList before = timeline->actors, after = timeline->spare;
    after.count = 0;
    int old = 0;
    for (int i = 0; i < decoder->actors.count; i++) {
        const DecodedActor *decoded = &decoder->actors.items[i];
        while (old < before.count && before.items[old].id < decoded->id)
            keep_if_recent(&after, &before.items[old++], oldest);
        bool is_known = old < before.count && before.items[old].id == decoded->id;
        ActorRecords actor = is_known ? before.items[old++] : (ActorRecords){.id = decoded->id};
        TimedRecord timed = {decoded->tick, decoded->teleports, timeline->rigs.items[decoded->rig],
                             .weather = decoder->weather};
        if (!is_known || decoded->tick == decoder->header.tick)
            add_record(&actor, timed, &decoded->recipe, oldest);
        LIST_PUSH(after, actor);
    }
    while (old < before.count)
        keep_if_recent(&after, &before.items[old++], oldest);
    timeline->actors = after;
    timeline->spare = before;
}

static int compare_id(const void *id, const void *actor)
{
    uint32_t a = *(const uint32_t *)id, b = ((const ActorRecords *)actor)->id;
    return (a > b) - (a < b);
}

/* An actor at some time. */
typedef struct {
    const ActorRecords *actor;
    const TimedRecord *from, *to; /* the same, where it is held */
    const RecipeLayout *layout;
    float amount;
    PoseKey ends[2], key;
} Sampling;

static SampleResult interpolate(const RecipeTimeline *timeline, uint32_t id, double tick,
                                Sampling *out, Arena *scratch)
{
    const ActorRecords *actor =
        timeline->actors.count ? bsearch(&id, timeline->actors.items,
                                         (size_t)timeline->actors.count, sizeof *actor, compare_id)
                               : NULL;
    if (!actor)
        return SAMPLE_NO_ACTOR;
    const TimedRecord *last = &actor->records.items[actor->records.count - 1], *from = last;
    while (from > actor->records.items && (double)from->tick > tick)
        from--;
    bool moves = from < last && tick > (double)from->tick && !from->is_last &&
                 from[1].teleports == from->teleports && from[1].character == from->character;
    *out = (Sampling){actor, from, from + moves,
                      .layout = &timeline->characters.items[from->character].layout};
    if (!out->layout->character)
        return SAMPLE_NO_CHARACTER;
    if (!record_pose_key(&from->record, out->layout, &out->ends[0], scratch) ||
        (moves && !record_pose_key(&out->to->record, out->layout, &out->ends[1], scratch)))
        return SAMPLE_MISMATCH;
    record_drop_origins(&from->record);
    double ticks = (double)(out->to->tick - from->tick);
    out->amount = moves ? (float)((tick - (double)from->tick) / ticks) : 0;
    out->key = pose_between(&out->ends[0], &out->ends[1], out->amount, ticks, scratch);
    return SAMPLE_FOUND;
}

static void follow_parent(const RecipeTimeline *timeline, Sampling *child, double tick, int depth,
                          Arena *scratch)
{
    const RecipeRecord *record = &child->to->record;
    if (!record->parent || child->amount == 0 || depth == MAX_ATTACHED_DEPTH)
        return;
    const double ticks[] = {(double)child->from->tick, (double)child->to->tick, tick};
    Placement joints[COUNT_OF(ticks)];
    for (int i = 0; i < COUNT_OF(ticks); i++) {
        Sampling parent;
        if (interpolate(timeline, record->parent, ticks[i], &parent, scratch) != SAMPLE_FOUND ||
            record->joint > (uint32_t)parent.layout->character->skeleton->joint_count)
            return;
        if (ticks[i] == tick)
            follow_parent(timeline, &parent, tick, depth + 1, scratch);
        joints[i] = pose_find_world_placement(&parent.key.inputs, (int)record->joint - 1, scratch);
    }
    attached_between((AttachedKey){joints[0], child->ends[0].inputs.placement},
                     (AttachedKey){joints[1], child->ends[1].inputs.placement}, child->amount,
                     joints[2], &child->key.inputs.placement);
}

static void sample_numbers(const Sampling *found, RecipeSample *sample, Arena *scratch)
{
    const RecipeLayout *layout = found->layout;
    const RecipeRecord *from = &found->from->record, *to = &found->to->record;
    double *cells = ARENA_NEW(scratch, double, layout->character->graph.cell_count), later[3];
    for (int i = 0; i < layout->cell_count; i++) {
        double was = record_cell(from, layout, i), is = record_cell(to, layout, i);
        if (layout->cells[i] == TIME_SCALE_CELL)
            sample->time_scale = CLAMP(is, 0, MAX_TIME_SCALE);
        else
            cells[layout->cells[i]] = was + (is - was) * found->amount;
    }
    sample->cells = cells;
    record_root_motion(from, sample->root_motion);
    record_root_motion(to, later);
    for (int i = 0; i < COUNT_OF(later); i++)
        sample->root_motion[i] += (later[i] - sample->root_motion[i]) * found->amount;
}

static void list_commands(const Sampling *found, double since, RecipeSample *sample, Arena *scratch)
{
    const Physics *physics = &found->layout->character->physics[PHYSICS_COSMETIC];
    const TimedRecord *first = found->from + 1;
    int most = 0;
    while (first > found->actor->records.items && (double)first[-1].tick > since)
        most += (--first)->record.commands.count;
    PartCommand *commands = ARENA_TAKE(scratch, PartCommand, most);
    sample->commands = commands;
    for (const TimedRecord *timed = first; timed <= found->from; timed++) {
        for (int i = 0; i < timed->record.commands.count; i++) {
            const CodedCommand *command = &timed->record.commands.items[i];
            const float *at = command->impulse;
            Impulse impulse = {VEC3(at[0], at[1], at[2]), VEC3(at[3], at[4], at[5]), at[6]};
            if (command->part <= (uint32_t)(physics->body_names.count + physics->hair_names.count))
                commands[sample->command_count++] =
                    (PartCommand){(int)command->part - 1, command->is_reset, impulse};
        }
    }
}

SampleResult recipe_timeline_sample(RecipeTimeline *timeline, uint32_t id, double since,
                                    double tick, RecipeSample *sample, Arena *scratch)
{
    Sampling found;
    SampleResult result = interpolate(timeline, id, tick, &found, scratch);
    if (result != SAMPLE_FOUND)
        return result;
    follow_parent(timeline, &found, tick, 0, scratch);
    Recipe recipe = found.key.inputs.recipe;
    Op *earlier = arena_copy(scratch, recipe.ops, sizeof(Op) * (size_t)recipe.count);
    for (int i = 0; i < recipe.count; i++)
        earlier[i].time -= found.key.rates[i];
    *sample = (RecipeSample){found.key.inputs,
                             {earlier, recipe.count},
                             .weather = found.from->weather,
                             .teleports = found.from->teleports,
                             .tick = found.amount > 0 ? tick : (double)found.from->tick};
    sample_numbers(&found, sample, scratch);
    list_commands(&found, since, sample, scratch);
    return SAMPLE_FOUND;
}
