#include "history/history_frame.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "physics/state.h"
#include "world/prefetch.h"

typedef LIST(SharedPose *) SharedPoseList;

/* Where the parts of a body start, after its ops. */
typedef struct {
    size_t latched, results[PHYSICS_SETS], switches, size;
} BodyLayout;

typedef struct {
    Evaluator evaluator;
    BodyLayout layout;
    SharedPoseList spare;
} CharacterLayout;

struct DefinitionRef {
    int references;
    const WorldDefinition *definition;
    ScriptHooks script;
    LIST(HistoryFrame *) spare;
    CharacterLayout layouts[]; /* for each character */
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

DefinitionRef *definition_ref_new(const World *world)
{
    int count = world->definition->character_names.count;
    DefinitionRef *definition_ref =
        memory_new(sizeof *definition_ref + sizeof(CharacterLayout) * (size_t)count);
    definition_ref->references = 1;
    definition_ref->definition = world->definition;
    definition_ref->script = world->script;
    definition_ref->script.retain(definition_ref->script.context);
    for (int i = 0; i < count; i++)
        definition_ref->layouts[i] =
            (CharacterLayout){.evaluator = world->runtimes[i].evaluator,
                              .layout = lay_out(&world->definition->characters[i])};
    return definition_ref;
}

static void frame_free(HistoryFrame *frame)
{
    free(frame->records.items);
    free(frame->despawns.items);
    free(frame->pool.poses.items);
    hash_index_free(&frame->despawned_ids);
    hash_index_free(&frame->despawned_names);
    free(frame->bounds.tree);
    free(frame->bounds.blocks);
    free(frame->bounds.stale.items);
    buffer_free(&frame->bytes);
    free(frame);
}

void definition_ref_release(DefinitionRef *definition_ref)
{
    assert(definition_ref->references > 0);
    if (--definition_ref->references)
        return;
    for (int i = 0; i < definition_ref->spare.count; i++)
        frame_free(definition_ref->spare.items[i]);
    free(definition_ref->spare.items);
    for (int i = 0; i < definition_ref->definition->character_names.count; i++) {
        const SharedPoseList *spare = &definition_ref->layouts[i].spare;
        for (int j = 0; j < spare->count; j++)
            free(spare->items[j]);
        free(spare->items);
    }
    definition_ref->script.release(definition_ref->script.context);
    free(definition_ref);
}

HistoryFrame *history_frame_new(DefinitionRef *definition_ref, int64_t tick)
{
    HistoryFrame *frame = definition_ref->spare.count
                              ? definition_ref->spare.items[--definition_ref->spare.count]
                              : memory_new(sizeof *frame);
    definition_ref->references++;
    frame->references = 1;
    frame->definition_ref = definition_ref;
    frame->tick = tick;
    frame->records.count = frame->despawns.count = frame->pool.poses.count = 0;
    frame->bytes.size = 0;
    frame->replaced = 0;
    hash_index_clear(&frame->despawned_ids);
    hash_index_clear(&frame->despawned_names);
    frame->bounds.is_valid = false;
    frame->bounds.revision++;
    return frame;
}

SharedPose *history_frame_shared_pose(const HistoryFrame *frame, int slot)
{
    return (SharedPose *)((char *)frame->pool.poses.items[slot - 1] - offsetof(SharedPose, rows));
}

void history_frame_release(HistoryFrame *frame)
{
    assert(frame->references > 0);
    if (--frame->references)
        return;
    DefinitionRef *definition_ref = frame->definition_ref;
    for (int slot = 1; slot <= frame->pool.poses.count; slot++) {
        SharedPose *shared = history_frame_shared_pose(frame, slot);
        if (!--shared->references)
            LIST_PUSH(definition_ref->layouts[shared->character].spare, shared);
    }
    LIST_PUSH(definition_ref->spare, frame);
    definition_ref_release(definition_ref);
}

int history_frame_hold_pose(HistoryFrame *frame, SharedPose *shared)
{
    shared->references++;
    LIST_PUSH(frame->pool.poses, shared->rows);
    return frame->pool.poses.count;
}

static void reserve_records(HistoryFrame *frame, int count)
{
    if (count <= frame->records.capacity)
        return;
    frame->records.capacity = count + count / 8;
    frame->records.items =
        memory_resize(frame->records.items, sizeof(ActorRecord) * (size_t)frame->records.capacity);
}

static int position_of(const HistoryFrame *frame, uint32_t id)
{
    int low = 0, high = frame->records.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (frame->records.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ActorRecord *history_frame_find(const HistoryFrame *frame, uint32_t id)
{
    int at = position_of(frame, id);
    return at < frame->records.count && frame->records.items[at].id == id
               ? &frame->records.items[at]
               : NULL;
}

const ActorRecord *history_frame_follow(const HistoryFrame *frame, const HistoryFrame *from,
                                        const ActorRecord *record)
{
    ptrdiff_t at = record - from->records.items;
    bool in_place = at < frame->records.count && frame->records.items[at].id == record->id;
    const ActorRecord *found =
        in_place ? &frame->records.items[at] : history_frame_find(frame, record->id);
    return found && found->teleports == record->teleports ? found : NULL;
}

const WorldDefinition *history_frame_definition(const HistoryFrame *frame)
{
    return frame->definition_ref->definition;
}

const Character *record_character(const HistoryFrame *frame, const ActorRecord *record)
{
    return &frame->definition_ref->definition->characters[record->character];
}

RecordBody record_body(const HistoryFrame *frame, const ActorRecord *record)
{
    const BodyLayout *layout = &frame->definition_ref->layouts[record->character].layout;
    const Op *ops = (const Op *)(frame->bytes.data + sizeof(double) * record->body);
    const char *rest = (const char *)(ops + record->op_count);
    RecordBody body = {{ops, record->op_count},
                       (const double *)rest,
                       rest + layout->latched,
                       .switches = (const bool *)(rest + layout->switches)};
    for (int set = 0; set < record->sets; set++)
        body.results[set] = (const float *)(rest + layout->results[set]);
    return body;
}

bool record_has_on(const HistoryFrame *frame, const ActorRecord *record, const Hitbox *hitbox)
{
    return hitbox->switch_index < 0 || record_body(frame, record).switches[hitbox->switch_index];
}

/* A slot that two ticks in a row name has the same pose, unless a rollback has renumbered them. */
static SharedPose *find_shared(const HistoryFrame *before, const Actor *actor, int slot)
{
    const ActorRecord *record = before ? history_frame_find(before, actor->id) : NULL;
    Recipe recipe = record ? record_body(before, record).recipe : (Recipe){0};
    for (int i = 0; i < recipe.count; i++) {
        SharedPose *shared = op_names_slot(&recipe.ops[i])
                                 ? history_frame_shared_pose(before, recipe.ops[i].index)
                                 : NULL;
        if (shared && shared->slot == slot &&
            memcmp(shared->rows, pool_pose(actor->run.pool, slot),
                   pose_size(actor->character->skeleton)) == 0)
            return shared;
    }
    return NULL;
}

static SharedPose *keep_pose(DefinitionRef *definition_ref, const Actor *actor, int character,
                             int slot)
{
    SharedPoseList *spare = &definition_ref->layouts[character].spare;
    size_t size = pose_size(actor->character->skeleton);
    SharedPose *shared =
        spare->count ? spare->items[--spare->count] : memory_new(sizeof *shared + size);
    shared->character = character;
    shared->slot = slot;
    shared->measured = false;
    memcpy(shared->rows, pool_pose(actor->run.pool, slot), size);
    return shared;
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

/* Points the copy of an actor's recipe at the frame's own poses. */
__attribute__((noinline)) static void keep_poses(HistoryFrame *frame, Op *ops, const Actor *actor,
                                                 const HistoryFrame *before)
{
    int character = (int)(actor->character - frame->definition_ref->definition->characters);
    for (Op *op = ops; op < ops + actor->op_count; op++) {
        if (!op_names_slot(op))
            continue;
        SharedPose *shared = find_shared(before, actor, op->index);
        op->index = history_frame_hold_pose(
            frame, shared ? shared : keep_pose(frame->definition_ref, actor, character, op->index));
    }
}

__attribute__((always_inline)) static inline void write_record(HistoryFrame *frame,
                                                               ActorRecord *record,
                                                               const Actor *actor,
                                                               const HistoryFrame *before)
{
    const Character *character = actor->character;
    int index = (int)(character - frame->definition_ref->definition->characters),
        op_count = actor->op_count;
    const BodyLayout *layout = &frame->definition_ref->layouts[index].layout;
    size_t rest = size_after_ops(layout, actor->sets_running);
    size_t size = sizeof(Op) * (size_t)op_count + rest;
    Op *ops = (Op *)buffer_reserve(&frame->bytes, size);
    const Op *own = actor->ops;
    unsigned kinds = 0;
    for (int i = 0; i < op_count; i++) {
        ops[i] = own[i];
        kinds |= 1u << own[i].kind;
    }
    bool uses_pool = kinds & POOLED_KINDS;
    if (uses_pool)
        keep_poses(frame, ops, actor, before);
    if (rest)
        write_rest((char *)(ops + op_count), layout, actor);
    *record = (ActorRecord){.id = actor->id,
                            .teleports = actor->teleports,
                            .placement = actor->posed_at,
                            .character = index,
                            .op_count = op_count,
                            .body = (uint32_t)(frame->bytes.size / sizeof(double)) & 0x1FFFFFFF,
                            .sets = (uint32_t)actor->sets_running & 3,
                            .uses_pool = uses_pool};
    frame->bytes.size += size;
}

void history_frame_write(HistoryFrame *frame, const World *world, const HistoryFrame *before)
{
    assert(frame->references == 1 && !frame->records.count);
    assert(frame->definition_ref->definition == world->definition);
    reserve_records(frame, world->actors.count);
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world_visit(world, i, NEED_RECIPE);
        if (actor->started)
            write_record(frame, &frame->records.items[frame->records.count++], actor, before);
    }
}

void history_frame_amend(HistoryFrame *frame, const Actor *actor)
{
    assert(frame->references == 1);
    ActorRecord fresh, *old = history_frame_find(frame, actor->id);
    write_record(frame, &fresh, actor, NULL);
    frame->bounds.is_valid = false;
    frame->bounds.revision++;
    if (old) {
        fresh.teleports = old->teleports;
        fresh.placement = old->placement;
        *old = fresh;
        return;
    }
    int at = position_of(frame, actor->id);
    reserve_records(frame, frame->records.count + 1);
    ActorRecord *records = frame->records.items;
    memmove(records + at + 1, records + at,
            sizeof(ActorRecord) * (size_t)(frame->records.count++ - at));
    records[at] = fresh;
}

/* Adds the body of another frame's record, and returns the record as this frame is to have it. */
static ActorRecord copy_body(HistoryFrame *frame, const HistoryFrame *from, ActorRecord record)
{
    size_t size =
        sizeof(Op) * (size_t)record.op_count +
        size_after_ops(&frame->definition_ref->layouts[record.character].layout, record.sets);
    Op *ops = memcpy(buffer_reserve(&frame->bytes, size),
                     from->bytes.data + sizeof(double) * record.body, size);
    for (Op *op = ops; record.uses_pool && op < ops + record.op_count; op++) {
        if (op_names_slot(op))
            op->index = history_frame_hold_pose(frame, history_frame_shared_pose(from, op->index));
    }
    record.body = (uint32_t)(frame->bytes.size / sizeof(double)) & 0x1FFFFFFF;
    frame->bytes.size += size;
    return record;
}

HistoryFrame *history_frame_copy(const HistoryFrame *frame)
{
    HistoryFrame *copy = history_frame_new(frame->definition_ref, frame->tick);
    reserve_records(copy, frame->records.count);
    for (int i = 0; i < frame->records.count; i++)
        copy->records.items[copy->records.count++] =
            copy_body(copy, frame, frame->records.items[i]);
    for (int i = 0; i < frame->despawns.count; i++)
        history_frame_add_despawn(copy, frame->despawns.items[i].id,
                                  history_frame_despawned_name(frame, i));
    return copy;
}

void history_frame_replace(HistoryFrame *frame, const HistoryFrame *from)
{
    assert(frame->tick == from->tick && frame->definition_ref == from->definition_ref);
    for (int i = 0; i < from->records.count; i++) {
        ActorRecord *record = history_frame_find(frame, from->records.items[i].id);
        assert(record);
        *record = copy_body(frame, from, from->records.items[i]);
        if (frame->bounds.is_valid)
            LIST_PUSH(frame->bounds.stale, (int)(record - frame->records.items));
    }
    frame->bounds.revision++;
    frame->replaced += from->records.count;
}

void history_frame_add_record(HistoryFrame *frame, ActorRecord record, const Op *ops)
{
    size_t rest =
        size_after_ops(&frame->definition_ref->layouts[record.character].layout, record.sets);
    record.body = (uint32_t)(frame->bytes.size / sizeof(double)) & 0x1FFFFFFF;
    for (int i = 0; i < record.op_count; i++)
        record.uses_pool |= op_names_slot(&ops[i]);
    LIST_PUSH(frame->records, record);
    buffer_add(&frame->bytes, ops, sizeof(Op) * (size_t)record.op_count);
    memset(buffer_reserve(&frame->bytes, rest), 0, rest);
    frame->bytes.size += rest;
}

void history_frame_add_despawn(HistoryFrame *frame, uint32_t id, const char *name)
{
    assert(frame->references == 1);
    size_t length = strlen(name) + 1;
    LIST_PUSH(frame->despawns, (DespawnRecord){id, frame->bytes.size});
    memcpy(buffer_reserve(&frame->bytes, whole_doubles(length)), name, length);
    frame->bytes.size += whole_doubles(length);
    hash_index_add(&frame->despawned_ids, hash_word(0, id));
    hash_index_add(&frame->despawned_names, hash_text(0, name));
}

int history_frame_find_despawn(const HistoryFrame *frame, uint32_t id)
{
    int at = hash_index_find(&frame->despawned_ids, hash_word(0, id));
    while (at >= 0 && frame->despawns.items[at].id != id)
        at = hash_index_next(&frame->despawned_ids, at);
    return at;
}

PoseInputs record_pose_inputs(const HistoryFrame *frame, const ActorRecord *record, int sets,
                              Evaluator *evaluator)
{
    *evaluator = frame->definition_ref->layouts[record->character].evaluator;
    evaluator->pool = &frame->pool;
    RecordBody body = record_body(frame, record);
    PoseInputs inputs = {record_character(frame, record), evaluator, body.recipe, body.latched,
                         .placement = record->placement};
    for (int set = 0; set < MIN(sets, (int)record->sets); set++)
        inputs.results[set] = body.results[set];
    return inputs;
}

Row *record_pose(const HistoryFrame *frame, const ActorRecord *record, int sets, const bool *groups,
                 Arena *scratch)
{
    Evaluator evaluator;
    PoseInputs inputs = record_pose_inputs(frame, record, sets, &evaluator);
    return pose_evaluate(&inputs, groups, scratch);
}

double *record_cells(const HistoryFrame *frame, const ActorRecord *record, Arena *scratch)
{
    const Character *character = record_character(frame, record);
    const Hitboxes *hitboxes = &character->hitboxes;
    if (!hitboxes->live_cell_count)
        return NULL;
    double *cells = ARENA_NEW(scratch, double, character->graph.cell_count);
    const double *numbers = record_body(frame, record).live_numbers;
    for (int i = 0; i < hitboxes->live_cell_count; i++)
        cells[hitboxes->live_cells[i]] = numbers[i];
    return cells;
}
