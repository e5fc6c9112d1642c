#include "save/world_state.h"

#include <assert.h>
#include <string.h>

#include "graph/fade.h"
#include "graph/state_machine.h"
#include "history/history.h"
#include "save/parts.h"
#include "step/lifecycle.h"
#include "step/spawn.h"
#include "world/actor.h"
#include "world/actor_block.h"
#include "world/attach.h"
#include "world/latch.h"
#include "world/physics_step.h"
#include "world/time_scale.h"
#include "world/timers.h"

_Static_assert(EVENT_ERROR == 1 && EVENT_STATE == 2, "saves hold these numbers");

_Static_assert(sizeof(Weather) == 8 * sizeof(float), "give each member a key in WEATHER");

static const SavedMember WEATHER[] = {
    MEMBER("gravity", Weather, gravity, AS_FLOAT, 3, 0),
    MEMBER("wind", Weather, wind, AS_FLOAT, 3, 0),
    MEMBER("gusts", Weather, gusts, AS_FLOAT, 1, 0),
    MEMBER("gust_period", Weather, gust_period, AS_FLOAT, 1, 0),
    {0},
};

static const SavedMember SPAWN_RECORD[] = {
    MEMBER("key", SpawnRecord, key, AS_I64, 1, 0),
    MEMBER("public_id", SpawnRecord, public_id, AS_U32, 1, 0),
    {0},
};

static const SavedMember ACTOR_TIME[] = {
    MEMBER("scale", ActorTime, scale, AS_DOUBLE, 1, MAX_TIME_SCALE),
    MEMBER("physics_ticks", ActorTime, physics_ticks, AS_DOUBLE, 1, ANY_TICK),
    MEMBER("stop_ticks", ActorTime, stop_ticks, AS_I32, 1, 0),
    MEMBER("stopped", ActorTime, is_stopped, AS_I32, 1, 1),
    {0},
};

static const SavedMember WORLD_TIME = {"scale", 0, AS_DOUBLE, 1, MAX_TIME_SCALE},
                         EARLY = {"early", 0, AS_DOUBLE, 1, 1};
static const SavedMember TICK_RATE = {"tick_rate", 0, AS_DOUBLE, 1, 0};
static const char *const SET_KEYS[PHYSICS_SETS] = {"physics", "cosmetic"};

static const char *get_name(Fields node, const char *key)
{
    const char *name = get_text(node, key);
    node_require(node, name != NULL, key);
    return name ? name : "";
}

static Bytes get_datum(Fields node)
{
    Bytes data = get_bytes(node, "data");
    return node_require(node, datum_is_valid(data), "data") ? data : (Bytes){0};
}

static const Character *find_character(Fields node, const World *world, Error *err)
{
    const char *name = get_name(node, "name"), *character = get_name(node, "character");
    int index = names_find(&world->definition->character_names, character);
    /* A name that the world invented is its character's with numbers after it. */
    bool is_name = *name && strlen(name) < MAX_NAME_LENGTH + 32;
    if (!node_require(node, is_name && !world_actor_named(world, name), "name"))
        return NULL;
    if (index < 0)
        error_format(err, "character '%.255s' is gone, but actor '%s' is one", character, name);
    node.fault->found = index < 0 || !limit_allows(&world->definition->limits, LIMIT_ACTORS,
                                                   world->actors.count + 1, err);
    return node.fault->found ? NULL : &world->definition->characters[index];
}

/* The columns `save` of the tables in world/world.h. A get_ function returns whether the save fits.
 */
/* clang-format off */
#define NUMBER_MEMBER(key, value) \
    &(SavedMember){key, .width = 1, \
                   .type = _Generic(value, bool: AS_BOOL, int: AS_I32, uint32_t: AS_U32, \
                                    int64_t: AS_I64, uint64_t: AS_I64, float: AS_FLOAT, \
                                    double: AS_DOUBLE)}
/* clang-format on */

#define PUT_NUMBER(owner, name, key)                                                               \
    put_member(out, NUMBER_MEMBER(key, (owner)->name), ONE(&(owner)->name));
#define GET_NUMBER(owner, name, key)                                                               \
    get_member(node, NUMBER_MEMBER(key, (owner)->name), ONE(&(owner)->name));
#define PUT_PLACEMENT(owner, name, key) placement_put(out, key, ONE(&(owner)->name));
#define GET_PLACEMENT(owner, name, key) placement_get(node, key, ONE(&(owner)->name));
#define PUT_CUSTOM(owner, name, key) put_##name(out, owner);
#define GET_CUSTOM(owner, name, key) fits &= get_##name(node, owner);
#define PUT_UNSAVED(owner, name, key)
#define GET_UNSAVED(owner, name, key)
#define PUT_BY_HAND(owner, name, key)
#define GET_BY_HAND(owner, name, key)

#define PUT_WORLD_FIELD(Type, name, hash, reload, how, key) PUT_##how(world, name, key)
#define GET_WORLD_FIELD(Type, name, hash, reload, how, key) GET_##how(world, name, key)
#define PUT_ACTOR_FIELD(Type, name, hash, reload, how, key) PUT_##how(actor, name, key)
#define GET_ACTOR_FIELD(Type, name, hash, reload, how, key) GET_##how(actor, name, key)
#define PUT_PART(name, ...) PUT_CUSTOM(actor, name, NULL)
#define GET_PART(name, ...) GET_CUSTOM(actor, name, NULL)
#define PUT_COLLECTION(name, hash, how) PUT_##how(world, name, NULL)
#define GET_COLLECTION(name, hash, how) GET_##how(world, name, NULL)

/* What is absent reads as 0, which would be stopped. So only unusual time has a node. */
static void put_time(Buffer *out, const Actor *actor)
{
    const ActorTime *time = &actor->time;
    if (time->scale == 1 && time->physics_ticks == 0 && !time->stop_ticks && !time->is_stopped)
        return;
    size_t opened = node_open(out, "time");
    put_members(out, ACTOR_TIME, ONE(time));
    node_close(out, opened);
}

static bool get_time(Fields node, Actor *actor)
{
    Fields saved;
    actor->time = (ActorTime){.scale = 1};
    if (!node_find(node, "time", &saved))
        return true;
    get_members(saved, ACTOR_TIME, ONE(&actor->time));
    actor->world->scales_time = true;
    return node_require(node, actor->time.scale >= 0 && actor->time.stop_ticks >= 0, "time");
}

static void put_time_scale(Buffer *out, const World *world)
{
    if (world->time_scale == 1)
        return;
    size_t opened = node_open(out, "time");
    put_member(out, &WORLD_TIME, ONE(&world->time_scale));
    node_close(out, opened);
}

static bool get_time_scale(Fields node, World *world)
{
    Fields saved;
    world->time_scale = 1;
    if (!node_find(node, "time", &saved))
        return true;
    get_member(saved, &WORLD_TIME, ONE(&world->time_scale));
    world->scales_time = true;
    return node_require(node, world->time_scale >= 0, "time");
}

static void put_rig(Buffer *out, const Actor *actor)
{
    attachment_put(out, actor);
    stages_put(out, &actor->character->rigging, ONE(actor->rig->latched));
}

static bool get_rig(Fields node, Actor *actor)
{
    attachment_get(node, actor);
    return stages_get(node, &actor->character->rigging, ONE(actor->rig->latched));
}

/* The cosmetic ones too, while they run. */
static void put_bodies(Buffer *out, const Actor *actor)
{
    for (int set = 0; set < PHYSICS_SETS; set++) {
        if (set == PHYSICS_AUTHORITATIVE || set < actor->sets_running)
            physics_put(out, SET_KEYS[set], &actor->character->physics[set], actor->physics[set]);
    }
}

static bool get_bodies(Fields node, Actor *actor)
{
    const Physics *sets = actor->character->physics;
    int most = actor->started ? PHYSICS_SETS : 0;
    if (!node_require(node, actor->sets_running >= actor->started && actor->sets_running <= most,
                      "sets"))
        return false;
    if (!sets[PHYSICS_COSMETIC].state_rows)
        actor->sets_running = MIN(actor->sets_running, PHYSICS_COSMETIC);
    bool fits = true;
    for (int set = 0; set < PHYSICS_SETS; set++) {
        if (set == PHYSICS_AUTHORITATIVE || set < actor->sets_running)
            fits &= physics_get(node, SET_KEYS[set], &sets[set], actor->physics[set]);
    }
    return fits;
}

void actor_block_put(Buffer *out, const Actor *actor)
{
    ACTOR_FIELDS(PUT_ACTOR_FIELD)
    ACTOR_PARTS(PUT_PART)
}

bool actor_block_get(Fields node, Actor *actor)
{
    bool fits = true;
    ACTOR_FIELDS(GET_ACTOR_FIELD)
    ACTOR_PARTS(GET_PART)
    return fits;
}

static void put_actor(Buffer *out, const Actor *actor)
{
    put_text(out, "name", actor->name);
    put_text(out, "character", actor->character->name);
    actor_block_put(out, actor);
}

static bool get_actor(Fields node, World *world)
{
    const Character *character = find_character(node, world, &node.fault->error);
    if (!character)
        return false;
    uint32_t previous = world->actors.count ? world->actors.items[world->actors.count - 1]->id : 0;
    Actor *actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->name = memory_copy_text(get_name(node, "name"));
    actor->advanced_tick = world->tick;
    actor_bind(actor, character, 0);
    world_add_actor(world, actor);
    bool fits = actor_block_get(node, actor);
    node_require(node, actor->id > previous && actor->id <= world->last_id, "id");
    return fits;
}

static void put_actors(Buffer *out, const World *world)
{
    size_t actors = node_open(out, "actors");
    for (int i = 0; i < world->actors.count; i++) {
        size_t opened = node_open(out, "actor");
        put_actor(out, world->actors.items[i]);
        node_close(out, opened);
    }
    node_close(out, actors);
}

static bool public_ids_are_valid(World *world)
{
    int count;
    Actor *const *actors = world_actors_by_public_id(world, &count);
    for (int i = 0; i < count; i++) {
        if (actors[i]->public_id <= (i ? actors[i - 1]->public_id : 0) ||
            actors[i]->public_id > world->public_ids.last)
            return false;
    }
    return true;
}

static bool get_actors(Fields node, World *world)
{
    bool fits = true;
    Fields all = get_node(node, "actors"), rest = all, saved;
    while (node_next(&rest, "actor", &saved, NULL))
        fits &= get_actor(saved, world);
    for (int i = 0; node_next(&all, "actor", &saved, NULL); i++) {
        fits &= leaders_get(saved, world->actors.items[i]);
        fits &= seat_get(saved, world->actors.items[i]);
    }
    world->actors_version++;
    node_require(node, attachments_are_valid(world), "parent");
    node_require(node, public_ids_are_valid(world), "public_id");
    return fits;
}

static void put_weather(Buffer *out, const World *world)
{
    put_members(out, WEATHER, ONE(&world->weather));
}

static bool get_weather(Fields node, World *world)
{
    get_members(node, WEATHER, ONE(&world->weather));
    return true;
}

void surroundings_put(Buffer *out, const World *world)
{
    put_weather(out, world);
    put_time_scale(out, world);
}

void surroundings_get(Fields node, World *world)
{
    get_weather(node, world);
    get_time_scale(node, world);
}

static void put_public_ids(Buffer *out, const World *world)
{
    PUT_NUMBER(&world->public_ids, last, "last_public_id")
    SpawnList promised = public_ids_promised(&world->public_ids);
    size_t opened = node_open(out, "promised_ids");
    put_integer(out, "count", promised.count);
    put_members(out, SPAWN_RECORD, ARRAY(promised.items, promised.count));
    free(promised.items);
    node_close(out, opened);
}

static bool get_public_ids(Fields node, World *world)
{
    GET_NUMBER(&world->public_ids, last, "last_public_id")
    Fields saved = get_node(node, "promised_ids");
    int count = get_count(saved, "count");
    SpawnRecord *promised = memory_new(sizeof *promised * (size_t)count);
    get_members(saved, SPAWN_RECORD, ARRAY(promised, count));
    for (int i = 0; i < count; i++)
        public_ids_promise(&world->public_ids, promised[i]);
    free(promised);
    return true;
}

static void put_pools(Buffer *out, const World *world)
{
    const WorldDefinition *definition = world->definition;
    size_t pools = node_open(out, "pools");
    for (int i = 0; i < definition->character_names.count; i++) {
        size_t opened = node_open(out, definition->characters[i].name);
        pool_put(out, definition->characters[i].skeleton, &world->runtimes[i].pool);
        node_close(out, opened);
    }
    node_close(out, pools);
}

static bool get_pools(Fields node, World *world)
{
    const WorldDefinition *definition = world->definition;
    bool fits = true;
    Fields pools = get_node(node, "pools");
    for (int i = 0; i < definition->character_names.count; i++)
        fits &= pool_get(get_node(pools, definition->characters[i].name),
                         definition->characters[i].skeleton, &world->runtimes[i].pool);
    return fits;
}

void timer_put(Buffer *out, const Timer *timer, int64_t from_tick)
{
    put_integer(out, "due", timer->due - from_tick);
    put_member(out, &EARLY, ONE(&timer->early));
    put_text(out, "name", timer->name);
    put_bytes(out, "data", timer->data);
}

Bytes timer_get(Fields node, Actor *actor, int64_t from_tick)
{
    const char *name = get_name(node, "name");
    int64_t due = get_integer(node, "due", -(int64_t)ANY_TICK, 2 * (int64_t)ANY_TICK);
    Bytes data = get_datum(node);
    double early;
    get_member(node, &EARLY, ONE(&early));
    if (actor) {
        actor_add_timer(actor, from_tick + due, name, data);
        actor->timers->early = early;
    }
    return data;
}

static void put_timers(Buffer *out, const World *world)
{
    FOR_EACH_TIMER (timer, world) {
        size_t opened = node_open(out, "timer");
        put_integer(out, "actor_id", timer->actor->id);
        timer_put(out, timer, 0);
        node_close(out, opened);
    }
}

static bool get_timers(Fields node, World *world)
{
    for (Fields rest = node, saved; node_next(&rest, "timer", &saved, NULL);) {
        Actor *actor =
            world_actor_with_id(world, (uint32_t)get_integer(saved, "actor_id", 0, world->last_id));
        if (node_require(saved, actor != NULL, "actor_id"))
            timer_get(saved, actor, 0);
    }
    return true;
}

void event_put(Buffer *out, const Event *event)
{
    put_integer(out, "kind", event->kind);
    put_integer(out, "actor_id", event->actor_id);
    put_text(out, "actor", event->actor);
    put_text(out, "name", event->name);
    put_bytes(out, "data", event->data);
}

Event event_get(Fields node, uint32_t last_id)
{
    return (Event){(EventKind)get_integer(node, "kind", 0, EVENT_STATE),
                   (uint32_t)get_integer(node, "actor_id", 0, last_id),
                   get_text(node, "actor"),
                   get_name(node, "name"),
                   get_datum(node),
                   .ordinal = 0};
}

static void put_queued(Buffer *out, const World *world)
{
    for (int i = 0; i < world->queued.records.count; i++) {
        Event event = event_list_get(&world->queued, i);
        size_t opened = node_open(out, "event");
        event_put(out, &event);
        node_close(out, opened);
    }
}

static bool get_queued(Fields node, World *world)
{
    for (Fields rest = node, saved; node_next(&rest, "event", &saved, NULL);) {
        Event event = event_get(saved, world->last_id);
        event_list_add(&world->queued, &event);
    }
    return true;
}

static void put_vars(Buffer *out, World *world)
{
    world->scratch_datum.size = 0;
    world->script.save_all_vars(world->script.context, &world->scratch_datum);
    put_bytes(out, "vars", buffer_bytes(&world->scratch_datum));
}

/* Only checks them. load_vars gives them to the script, once the whole save has proved valid. */
static bool get_vars(Fields node, const World *world)
{
    return node_require(node, all_vars_are_valid(get_bytes(node, "vars"), world->actors.count),
                        "vars");
}

void world_put(Buffer *out, World *world)
{
    assert(!world->ticking);
    world_drop_despawned(world);
    put_member(out, &TICK_RATE, ONE(&world->definition->tick_rate));
    WORLD_FIELDS(PUT_WORLD_FIELD)
    WORLD_COLLECTIONS(PUT_COLLECTION)
}

void world_put_history(Buffer *out, const History *history, const WorldDefinition *definition)
{
    size_t opened = node_open(out, "history");
    history_put(out, history, definition);
    node_close(out, opened);
}

static bool get_state(Fields node, World *world)
{
    double tick_rate;
    get_member(node, &TICK_RATE, ONE(&tick_rate));
    if (!node.fault->found && tick_rate != world->definition->tick_rate) {
        node.fault->found = true;
        error_format(&node.fault->error, "tick_rate cannot change from %g to %g", tick_rate,
                     world->definition->tick_rate);
    }
    bool fits = true;
    WORLD_FIELDS(GET_WORLD_FIELD)
    node_require(node, world->tick >= 0 && world->tick <= (int64_t)ANY_TICK, "tick");
    WORLD_COLLECTIONS(GET_COLLECTION)
    return fits;
}

static void load_vars(Fields node, World *world, bool exact)
{
    world->script.load_all_vars(world->script.context, get_bytes(node, "vars"));
    if (!exact)
        world->script.complete_vars(world->script.context);
}

/* Stored poses may be of another skeleton, so they are released, as they are in a reload. A layer
 * that has lost its state goes to its first. No callback may run until every actor has had this. */
static void repair_graph(const GraphRun *run)
{
    graph_release(run);
    for (int i = 0; i < run->graph->layer_names.count; i++) {
        const Layer *layer = &run->graph->layers[i];
        LayerState *live = layer_state(run->state, layer);
        live->stored_weight = live->stored_start_weight = 0;
        if (live->source_count)
            fade_rebalance(layer, live);
        else
            machine_start(run, i, 0, MAX_STATE_DEPTH + 1);
    }
}

static void write_recipe(Actor *actor)
{
    actor->op_count = graph_write_recipe(actor->run.graph, actor->run.state, actor->ops);
}

/* The chains start where the last tick left the actor, so that a move since then is felt. */
static void repair_actor(Actor *actor)
{
    const GraphRun *run = &actor->run;
    for (int i = 0; i < run->graph->layer_names.count; i++) {
        const Layer *layer = &run->graph->layers[i];
        if (!layer_current(layer, layer_state(run->state, layer))->started)
            machine_enter(run, i, 0);
    }
    graph_compute_weights(run);
    actor_read_live_values(actor);
    write_recipe(actor);
    Placement placement = actor->placement;
    actor->placement = actor->posed_at;
    actor_latch(actor);
    actor_start_physics(actor, PHYSICS_AUTHORITATIVE);
    actor->placement = placement;
}

static void repair(World *world)
{
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        if (actor->rig->attachment.joint == SOCKET_LOST)
            actor_detach(actor);
        if (actor->started)
            repair_graph(&actor->run);
        write_recipe(actor);
    }
    history_restart(world);
    for (int i = 0; i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            repair_actor(world->actors.items[i]);
    }
}

World *world_get(Fields node, const WorldDefinition *definition, ScriptHooks script,
                 Workers workers, Simd simd, bool *exact)
{
    World *world = world_new_empty(definition, script, workers, simd);
    *exact &= get_state(node, world);
    if (!node.fault->found) {
        load_vars(node, world, *exact);
        for (int i = 0; *exact && i < world->actors.count; i++)
            write_recipe(world->actors.items[i]);
        if (!*exact)
            repair(world);
        history_restart(world);
        /* A world is not given up for its history, so a fault in that only leaves it out. */
        if (*exact)
            history_get((Fields){get_node(node, "history").fields, &(ReadError){0}}, world);
    }
    if (!node.fault->found)
        return world;
    world_free(world);
    return NULL;
}
