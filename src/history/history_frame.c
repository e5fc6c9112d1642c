#include "history/history_frame.h"

#include <string.h>

#include "physics/state.h"
#include "world/prefetch.h"

typedef LIST(SharedPose *) KeptPoses;

/* Where the parts of a body start, after its ops. */
typedef struct {
    size_t latched, results[PHYSICS_SETS], switches, size;
} BodyLayout;

typedef struct {
    Evaluator evaluator;
    BodyLayout layout;
    KeptPoses spare;
} Cast;

struct DefinitionRef {
    int references;
    const WorldDefinition *definition;
    ScriptHooks script;
    LIST(HistoryFrame *) spare;
    Cast casts[]; /* for each character */
};

static size_t whole_doubles(size_t size)
{
    return (size + sizeof(double) - 1) & ~(sizeof(double) - 1);
}

/* The cosmetic results come last, so that they take no room while nobody watches. */
static BodyLayout lay_out(const Character *character)
{
    BodyLayout layout = {.latched = sizeof(double) * (size_t)character->hitboxes.live_cell_count};
    layout.switches = layout.latched + character->rigging.latched_size;
    layout.size = whole_doubles(layout.switches + (size_t)character->hitboxes.switch_count);
    for (int set = 0; set < PHYSICS_SETS; set++) {
        layout.results[set] = layout.size;
        layout.size += sizeof(float) * RESULT_FLOATS * (size_t)character->physics[set].result_count;
    }
    return layout;
}

DefinitionRef *era_open(const World *world)
{
    int count = world->definition->character_names.count;
    DefinitionRef *era = memory_new(sizeof *era + sizeof(Cast) * (size_t)count);
    era->references = 1;
    era->definition = world->definition;
    era->script = world->script;
    era->script.retain(era->script.context);
    for (int i = 0; i < count; i++)
        era->casts[i] = (Cast){.evaluator = world->runtimes[i].evaluator,
                               .layout = lay_out(&world->definition->characters[i])};
    return era;
}

static void page_free(HistoryFrame *page)
{
    free(page->records.items);
    free(page->departures.items);
    free(page->pool.poses.items);
    free(page->bounds.blocks);
    buffer_free(&page->bytes);
    free(page);
}

void era_release(DefinitionRef *era)
{
    if (--era->references)
        return;
    for (int i = 0; i < era->spare.count; i++)
        page_free(era->spare.items[i]);
    free(era->spare.items);
    for (int i = 0; i < era->definition->character_names.count; i++) {
        const KeptPoses *spare = &era->casts[i].spare;
        for (int j = 0; j < spare->count; j++)
            free(spare->items[j]);
        free(spare->items);
    }
    era->script.release(era->script.context);
    free(era);
}

HistoryFrame *history_frame_new(DefinitionRef *era, int64_t tick)
{
    HistoryFrame *page =
        era->spare.count ? era->spare.items[--era->spare.count] : memory_new(sizeof *page);
    era->references++;
    page->references = 1;
    page->era = era;
    page->tick = tick;
    page->records.count = page->departures.count = page->pool.poses.count = 0;
    page->bytes.size = 0;
    page->bounds.is_valid = false;
    return page;
}

SharedPose *history_frame_kept_pose(const HistoryFrame *page, int slot)
{
    return (SharedPose *)((char *)page->pool.poses.items[slot - 1] - offsetof(SharedPose, rows));
}

void history_frame_release(HistoryFrame *page)
{
    if (--page->references)
        return;
    DefinitionRef *era = page->era;
    for (int slot = 1; slot <= page->pool.poses.count; slot++) {
        SharedPose *kept = history_frame_kept_pose(page, slot);
        if (!--kept->references)
            LIST_PUSH(era->casts[kept->character].spare, kept);
    }
    LIST_PUSH(era->spare, page);
    era_release(era);
}

int history_frame_hold_pose(HistoryFrame *page, SharedPose *kept)
{
    kept->references++;
    LIST_PUSH(page->pool.poses, kept->rows);
    return page->pool.poses.count;
}

static void reserve_records(HistoryFrame *page, int count)
{
    if (count <= page->records.capacity)
        return;
    page->records.capacity = count + count / 8;
    page->records.items =
        memory_resize(page->records.items, sizeof(ActorRecord) * (size_t)page->records.capacity);
}

HistoryFrame *history_frame_copy(const HistoryFrame *page)
{
    HistoryFrame *copy = history_frame_new(page->era, page->tick);
    reserve_records(copy, page->records.count);
    for (int i = 0; i < page->records.count; i++)
        copy->records.items[copy->records.count++] = page->records.items[i];
    for (int i = 0; i < page->departures.count; i++)
        LIST_PUSH(copy->departures, page->departures.items[i]);
    for (int slot = 1; slot <= page->pool.poses.count; slot++)
        history_frame_hold_pose(copy, history_frame_kept_pose(page, slot));
    buffer_add(&copy->bytes, page->bytes.data, page->bytes.size);
    return copy;
}

static int position_of(const HistoryFrame *page, uint32_t id)
{
    int low = 0, high = page->records.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (page->records.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ActorRecord *history_frame_find(const HistoryFrame *page, uint32_t id)
{
    int at = position_of(page, id);
    return at < page->records.count && page->records.items[at].id == id ? &page->records.items[at]
                                                                        : NULL;
}

const ActorRecord *history_frame_follow(const HistoryFrame *page, const HistoryFrame *from,
                                        const ActorRecord *record)
{
    ptrdiff_t at = record - from->records.items;
    bool in_place = at < page->records.count && page->records.items[at].id == record->id;
    const ActorRecord *found =
        in_place ? &page->records.items[at] : history_frame_find(page, record->id);
    return found && found->teleports == record->teleports ? found : NULL;
}

const Character *record_character(const HistoryFrame *page, const ActorRecord *record)
{
    return &page->era->definition->characters[record->character];
}

RecordBody record_body(const HistoryFrame *page, const ActorRecord *record)
{
    const BodyLayout *layout = &page->era->casts[record->character].layout;
    const Op *ops = (const Op *)(page->bytes.data + sizeof(double) * record->body);
    const char *rest = (const char *)(ops + record->op_count);
    RecordBody body = {{ops, record->op_count},
                       (const double *)rest,
                       rest + layout->latched,
                       .switches = (const bool *)(rest + layout->switches)};
    for (int set = 0; set < record->sets; set++)
        body.results[set] = (const float *)(rest + layout->results[set]);
    return body;
}

bool record_has_on(const HistoryFrame *page, const ActorRecord *record, const Hitbox *hitbox)
{
    return hitbox->switch_index < 0 || record_body(page, record).switches[hitbox->switch_index];
}

enum { POOLED_KINDS = 1 << OP_STORED | 1 << OP_OFFSET | 1 << OP_ROTATIONS };

static bool names_slot(const Op *op)
{
    return POOLED_KINDS >> op->kind & 1;
}

/* A slot that is given up rests for a tick, so one that two ticks in a row name has not changed. */
static SharedPose *find_kept(const HistoryFrame *before, const Actor *actor, int slot)
{
    const ActorRecord *record = before ? history_frame_find(before, actor->id) : NULL;
    Recipe recipe = record ? record_body(before, record).recipe : (Recipe){0};
    for (int i = 0; i < recipe.count; i++) {
        SharedPose *kept = names_slot(&recipe.ops[i])
                               ? history_frame_kept_pose(before, recipe.ops[i].index)
                               : NULL;
        if (kept && kept->slot == slot)
            return kept;
    }
    return NULL;
}

static SharedPose *keep_pose(DefinitionRef *era, const Actor *actor, int character, int slot)
{
    KeptPoses *spare = &era->casts[character].spare;
    size_t size = pose_size(actor->character->skeleton);
    SharedPose *kept =
        spare->count ? spare->items[--spare->count] : memory_new(sizeof *kept + size);
    kept->character = character;
    kept->slot = slot;
    kept->measured = false;
    memcpy(kept->rows, pool_pose(actor->run.pool, slot), size);
    return kept;
}

__attribute__((noinline)) static void write_rest(char *out, const BodyLayout *layout,
                                                 const Actor *actor)
{
    const Character *character = actor->character;
    const Hitboxes *hitboxes = &character->hitboxes;
    for (int i = 0; i < hitboxes->live_cell_count; i++)
        ((double *)out)[i] = actor->run.state->cells[hitboxes->live_cells[i]];
    memcpy(out + layout->latched, actor->rig->latched, character->rigging.latched_size);
    for (int i = 0; hitboxes->switch_count && i < hitboxes->names.count; i++) {
        const Hitbox *hitbox = &hitboxes->items[i];
        if (hitbox->switch_index >= 0)
            ((bool *)(out + layout->switches))[hitbox->switch_index] =
                hitbox_is_on(hitbox, actor->run.graph, actor->run.state);
    }
    for (int set = 0; set < actor->sets_running; set++) {
        const Physics *physics = &character->physics[set];
        if (physics->result_count)
            memcpy(out + layout->results[set], physics_results(physics, actor->physics[set]),
                   sizeof(float) * RESULT_FLOATS * (size_t)physics->result_count);
    }
}

static size_t size_after_ops(const BodyLayout *layout, int sets)
{
    return sets == PHYSICS_SETS ? layout->size : layout->results[PHYSICS_COSMETIC];
}

/* Points the copy of an actor's recipe at the page's own poses. */
__attribute__((noinline)) static void keep_poses(HistoryFrame *page, Op *ops, const Actor *actor,
                                                 const HistoryFrame *before)
{
    int character = (int)(actor->character - page->era->definition->characters);
    for (Op *op = ops; op < ops + actor->op_count; op++) {
        if (!names_slot(op))
            continue;
        SharedPose *kept = find_kept(before, actor, op->index);
        op->index = history_frame_hold_pose(
            page, kept ? kept : keep_pose(page->era, actor, character, op->index));
    }
}

__attribute__((always_inline)) static inline void write_record(HistoryFrame *page,
                                                               ActorRecord *record,
                                                               const Actor *actor,
                                                               const HistoryFrame *before)
{
    const Character *character = actor->character;
    int index = (int)(character - page->era->definition->characters), op_count = actor->op_count;
    const BodyLayout *layout = &page->era->casts[index].layout;
    size_t rest = size_after_ops(layout, actor->sets_running);
    size_t size = sizeof(Op) * (size_t)op_count + rest;
    Op *ops = (Op *)buffer_reserve(&page->bytes, size);
    const Op *own = actor->ops;
    unsigned kinds = 0;
    for (int i = 0; i < op_count; i++) {
        ops[i] = own[i];
        kinds |= 1u << own[i].kind;
    }
    bool uses_pool = kinds & POOLED_KINDS;
    if (uses_pool)
        keep_poses(page, ops, actor, before);
    if (rest)
        write_rest((char *)(ops + op_count), layout, actor);
    *record = (ActorRecord){.id = actor->id,
                            .teleports = actor->teleports,
                            .placement = actor->posed_at,
                            .character = index,
                            .op_count = op_count,
                            .body = (uint32_t)(page->bytes.size / sizeof(double)) & 0x1FFFFFFF,
                            .sets = (uint32_t)actor->sets_running & 3,
                            .uses_pool = uses_pool};
    page->bytes.size += size;
}

void history_frame_write(HistoryFrame *page, const World *world, const HistoryFrame *before)
{
    reserve_records(page, world->actors.count);
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world_visit(world, i, NEED_RECIPE);
        if (actor->started)
            write_record(page, &page->records.items[page->records.count++], actor, before);
    }
}

void history_frame_amend(HistoryFrame *page, const Actor *actor)
{
    ActorRecord fresh, *old = history_frame_find(page, actor->id);
    write_record(page, &fresh, actor, NULL);
    page->bounds.is_valid = false;
    if (old) {
        fresh.teleports = old->teleports;
        fresh.placement = old->placement;
        *old = fresh;
        return;
    }
    int at = position_of(page, actor->id);
    reserve_records(page, page->records.count + 1);
    ActorRecord *records = page->records.items;
    memmove(records + at + 1, records + at,
            sizeof(ActorRecord) * (size_t)(page->records.count++ - at));
    records[at] = fresh;
}

void history_frame_add_record(HistoryFrame *page, ActorRecord record, const Op *ops)
{
    size_t rest = size_after_ops(&page->era->casts[record.character].layout, record.sets);
    record.body = (uint32_t)(page->bytes.size / sizeof(double)) & 0x1FFFFFFF;
    for (int i = 0; i < record.op_count; i++)
        record.uses_pool |= names_slot(&ops[i]);
    LIST_PUSH(page->records, record);
    buffer_add(&page->bytes, ops, sizeof(Op) * (size_t)record.op_count);
    memset(buffer_reserve(&page->bytes, rest), 0, rest);
    page->bytes.size += rest;
}

void history_frame_add_departure(HistoryFrame *page, uint32_t id, const char *name)
{
    size_t length = strlen(name) + 1;
    LIST_PUSH(page->departures, (DespawnRecord){id, page->bytes.size});
    memcpy(buffer_reserve(&page->bytes, whole_doubles(length)), name, length);
    page->bytes.size += whole_doubles(length);
}

Row *record_pose(const HistoryFrame *page, const ActorRecord *record, int sets, const bool *groups,
                 Arena *scratch)
{
    const Character *character = record_character(page, record);
    Evaluator evaluator = page->era->casts[record->character].evaluator;
    evaluator.pool = &page->pool;
    RecordBody body = record_body(page, record);
    PoseInputs inputs = {character,    &evaluator, body.recipe,
                         body.latched, {NULL},     record->placement};
    for (int set = 0; set < MIN(sets, (int)record->sets); set++)
        inputs.results[set] = body.results[set];
    return pose_evaluate(&inputs, groups, scratch);
}

double *record_cells(const HistoryFrame *page, const ActorRecord *record, Arena *scratch)
{
    const Character *character = record_character(page, record);
    const Hitboxes *hitboxes = &character->hitboxes;
    if (!hitboxes->live_cell_count)
        return NULL;
    double *cells = ARENA_NEW(scratch, double, character->graph.cell_count);
    const double *numbers = record_body(page, record).live_numbers;
    for (int i = 0; i < hitboxes->live_cell_count; i++)
        cells[hitboxes->live_cells[i]] = numbers[i];
    return cells;
}
