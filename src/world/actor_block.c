#include "world/actor_block.h"

#include <assert.h>

#include "base/datum.h"
#include "pose/offset_origins.h"
#include "world/actor_table.h"
#include "world/swings.h"
#include "world/timers.h"

static void read_number(void *owner, FunctionId function, double *number)
{
    Actor *actor = owner;
    ScriptCall call = {CALL_NUMBER, function, .actor = actor};
    if (world_call(actor->world, &call))
        *number = call.result;
}

static bool read_condition(void *owner, FunctionId function)
{
    Actor *actor = owner;
    ScriptCall call = {CALL_CONDITION, function, .actor = actor};
    return world_call(actor->world, &call) && call.result != 0;
}

static void call_state(void *owner, StateCallback which, FunctionId function, const StateInfo *info)
{
    Actor *actor = owner;
    CallKind kind = which == CALLBACK_STAY ? CALL_STATE_TICK : CALL_STATE;
    world_call(actor->world, &(ScriptCall){kind, function, actor, .info = info});
}

static void state_changed(void *owner, const StateInfo *info)
{
    Actor *actor = owner;
    Buffer *data = &actor->world->scratch_datum;
    const char *const entries[] = {"layer", info->layer, "from", info->from, "to", info->to};
    data->size = 0;
    datum_add_text_map(data, entries, COUNT_OF(entries));
    world_raise(actor->world, actor, EVENT_STATE, "state.change", buffer_bytes(data));
}

static void fire(void *owner, const char *event, Bytes data)
{
    Actor *actor = owner;
    swings_on_event(actor, event);
    world_raise(actor->world, actor, EVENT_PLAIN, event, data);
}

static bool find_sync_source(void *owner, uint32_t leader_id, int layer, SyncSource *found)
{
    World *world = ((Actor *)owner)->world;
    world_interact(world, ((Actor *)owner)->id, leader_id);
    Actor *leader = world_actor_with_id(world, leader_id);
    if (!leader || !leader->started)
        return leader != NULL;
    /* To bound the recursion, a follower at the end of a long chain uses the last tick's phase. */
    if (++world->waiting_followers <= MAX_DEPENDENCY_DEPTH)
        actor_advance(leader);
    world->waiting_followers--;
    *found = graph_sync_source(leader->run.graph, leader->run.state, layer);
    if (leader->time.is_stopped && found->clock) {
        Clock *stopped = arena_copy(world_scratch(world), found->clock, sizeof *stopped);
        stopped->step = 0;
        found->clock = stopped;
    }
    return true;
}

static Arena *scratch(void *owner)
{
    return world_scratch(((Actor *)owner)->world);
}

static const GraphHooks graph_hooks = {read_number, read_condition,   call_state, state_changed,
                                       fire,        find_sync_source, scratch};

/* A graph is read into an arena, with its layers first and their dependencies last. */
static Bytes extent_of(const Graph *graph)
{
    enum { MAX_BYTES = 8192 };
    if (!graph->layer_names.count)
        return (Bytes){0};
    const Layer *last = &graph->layers[graph->layer_names.count - 1];
    size_t size = (uintptr_t)(last->dependencies + last->paths.count) - (uintptr_t)graph->layers;
    return (Bytes){(const uint8_t *)graph->layers, MIN(size, (size_t)MAX_BYTES)};
}

CharacterRuntime *runtimes_new(const WorldDefinition *definition, Simd simd)
{
    CharacterRuntime *runtimes =
        memory_new(sizeof(CharacterRuntime) * (size_t)definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++) {
        runtimes[i].evaluator = (Evaluator){SIMD_PICK(simd, pose_kernels),
                                            &definition->characters[i].library, &runtimes[i].pool};
        runtimes[i].graph = extent_of(&definition->characters[i].graph);
    }
    return runtimes;
}

void runtimes_free(CharacterRuntime *runtimes, const WorldDefinition *definition)
{
    for (int i = 0; i < definition->character_names.count; i++) {
        offset_origins_free(runtimes[i].pool.origins);
        pool_free(&runtimes[i].pool);
    }
    free(runtimes);
}

static size_t align_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

#define MEASURE_PART(name, pointer, size, ...)                                                     \
    end = align_up(end, __alignof__(*actor->pointer));                                             \
    size_t name##_at = end;                                                                        \
    end += (size);
#define POINT_TO_PART(name, pointer, ...) actor->pointer = (void *)(block + name##_at);

void actor_bind(Actor *actor, const Character *character, uint64_t seed)
{
    const WorldDefinition *definition = actor->world->definition;
    ptrdiff_t index = character - definition->characters;
    assert(index >= 0 && index < definition->character_names.count);
    CharacterRuntime *runtime = &actor->world->runtimes[index];
    const Graph *graph = &character->graph;
    actor->character = character;
    actor->run =
        (GraphRun){graph, NULL, &graph_hooks, actor, &runtime->evaluator, &runtime->pool, 1};

    size_t end = 0;
    ACTOR_PARTS(MEASURE_PART)
    size_t cosmetic_at = align_up(end, sizeof(Row));
    size_t ops_at = cosmetic_at + physics_state_size(&character->physics[PHYSICS_COSMETIC]);
    char *block = memory_new(ops_at + sizeof(Op) * (size_t)graph->max_ops);
    ACTOR_PARTS(POINT_TO_PART)
    actor->physics[PHYSICS_COSMETIC] = (Row *)(block + cosmetic_at);
    actor->ops = (Op *)(block + ops_at);
    assert((char *)actor->run.state == block);

    free(actor->last_pose);
    actor->last_pose = NULL;
    graph_init(graph, actor->run.state, seed);
}

/* What rounding takes off a step is carried into the next, or the speed would be wrong far out. */
void actor_displace(Actor *actor, Vec3 *position, const double step[3])
{
    double *unapplied = actor->run.state->unapplied;
    for (int axis = 0; axis < 3; axis++) {
        double exact = position->raw[axis] + (step[axis] + unapplied[axis]);
        position->raw[axis] = (float)exact;
        unapplied[axis] = exact - position->raw[axis];
    }
}

void actor_read_live_values(Actor *actor)
{
    for (int i = 0; i < actor->character->live_value_count; i++)
        graph_read(&actor->run, &actor->character->live_values[i]);
}

bool actor_try_reading(Actor *actor, const Value *values, int count, double *numbers)
{
    double *cells = actor->run.state->cells;
    for (int i = 0; i < count; i++) {
        ScriptCall call = {CALL_NUMBER, values[i].function, .actor = actor};
        if (call.function && !world_call(actor->world, &call))
            return false;
        if (call.function)
            cells[values[i].cell] = call.result;
        numbers[i] = value_get(&values[i], cells);
    }
    return true;
}

void actor_advance(Actor *actor)
{
    if (actor->advanced_tick == actor->world->tick)
        return;
    actor->advanced_tick = actor->world->tick;
    if (actor->time.is_stopped)
        graph_hold(&actor->run);
    else
        graph_advance(&actor->run);
}

void actor_write_recipe(Actor *actor)
{
    actor->op_count = graph_write_recipe(actor->run.graph, actor->run.state, actor->ops);
    actor->posed_at = actor->placement;
}

void actor_free(Actor *actor)
{
    actor_cancel_timers(actor);
    free(actor->run.state);
    free(actor->last_pose);
    free(actor->part_commands);
    free(actor->name);
    free(actor);
}
