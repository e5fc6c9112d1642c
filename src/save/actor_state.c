#include "save/actor_state.h"

#include <assert.h>
#include <string.h>

#include "base/checksum.h"
#include "base/datum.h"
#include "graph/slots.h"
#include "hair/hair_parts.h"
#include "history/history.h"
#include "history/history_frame.h"
#include "save/actor_links.h"
#include "save/parts.h"
#include "save/world_state.h"
#include "world/actor_block.h"
#include "world/attach.h"
#include "world/timers.h"

static const char HEADER[12] = "ANIMDACT\1\0\0"; /* the format is a u32 */

static const SavedMember TABLES = {"tables", 0, AS_U32, 1, 0};

/* A copy that is in no world's list, with a pool of its own. */
struct ActorState {
    Actor *actor;
    PosePool pool;
    Fields node;
    ExportedVars vars;
    bool has_teleported; /* since its last tick */
};

size_t state_open(Buffer *out)
{
    buffer_add(out, HEADER, sizeof HEADER);
    return out->size - sizeof HEADER;
}

void state_close(Buffer *out, size_t opened)
{
    buffer_add_u32(out, checksum_crc32(0, out->data + opened, out->size - opened));
}

static bool check_envelope(Bytes state, Error *err)
{
    enum { MAGIC_SIZE = 8 };
    if (state.size < sizeof HEADER + STATE_CHECKSUM_SIZE ||
        memcmp(state.data, HEADER, MAGIC_SIZE) != 0)
        return FAIL(err, "it is not what actor.export gives");
    uint32_t checksum;
    memcpy(&checksum, state.data + state.size - sizeof checksum, sizeof checksum);
    if (checksum != checksum_crc32(0, state.data, state.size - sizeof checksum))
        return FAIL(err, "it is damaged or cut short");
    return memcmp(state.data, HEADER, sizeof HEADER) == 0 ||
           FAIL(err, "it is in the format of a later version of animd");
}

Fields state_fields(Bytes state, ReadError *fault)
{
    fault->found = !check_envelope(state, &fault->error);
    if (fault->found)
        return (Fields){{0}, fault};
    return (Fields){{state.data + sizeof HEADER, state.size - sizeof HEADER - STATE_CHECKSUM_SIZE},
                    fault};
}

/* A save's reader passes over what it does not know, so this tells another character's apart. */
static uint32_t character_layout_hash(const Character *character)
{
    const Graph *graph = &character->graph;
    uint32_t hash = layout_hash_names(0, &graph->param_names);
    hash = layout_hash_names(hash, &graph->layer_names);
    for (int i = 0; i < graph->layer_names.count; i++)
        hash = layout_hash_names(hash, &graph->layers[i].paths);
    for (int i = 0; i < character->clip_count; i++)
        hash = layout_hash_string(hash, character->clip_names[i] ? character->clip_names[i] : "");
    for (int i = 0; i < character->rigging.stage_count; i++)
        hash = layout_hash_string(hash, character->rigging.stages[i].name);
    hash = layout_hash_names(hash, &character->physics[PHYSICS_AUTHORITATIVE].body_names);
    hash = layout_hash_names(hash, &character->physics[PHYSICS_AUTHORITATIVE].hair_names);
    return layout_hash_names(hash, &character->hitboxes.weapon_names);
}

static ActorState *state_new(World *world, const Character *character)
{
    ActorState *state = memory_new(sizeof *state);
    Actor *actor = state->actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->started = true;
    actor->sets_running = PHYSICS_COSMETIC;
    actor_bind(actor, character, 0);
    actor->run.pool = &state->pool;
    return state;
}

void actor_state_free(ActorState *state)
{
    if (!state)
        return;
    actor_free(state->actor);
    pool_free(&state->pool);
    free(state->vars.tables.items);
    free(state);
}

/* An actor's fields that are not hashed say who it is, and stay with it. */
#define COPY_HASHED(name) to->name = from->name;
#define COPY_UNHASHED(name)
#define COPY_BY_HAND(name)
#define COPY_FIELD(Type, name, hash, ...) COPY_##hash(name)
#define COPY_PART(name, pointer, size, ...) memcpy(to->pointer, from->pointer, size);

/* The few ticks of the world's that it holds are moved by `ticks`. */
static void copy_state(Actor *to, const Actor *from, int64_t ticks)
{
    const Character *character = from->character;
    ACTOR_FIELDS(COPY_FIELD)
    ACTOR_PARTS(COPY_PART)
    graph_adopt_poses(&to->run, to->ops, 0, from->run.pool);
    GraphState *graph = to->run.state;
    for (int i = 0; i < MIN(graph->trace_count, MAX_TRACE_ENTRIES); i++)
        graph->trace[i].tick += ticks;
    const Physics *physics = &character->physics[PHYSICS_AUTHORITATIVE];
    for (int i = 0; i < physics->hair_names.count; i++)
        hair_at_rest(&physics->hairs[i], to->physics[PHYSICS_AUTHORITATIVE]).state->tick +=
            (uint32_t)ticks;
}

static void put_timers(Buffer *out, const Actor *actor)
{
    LIST(const Timer *) timers = {0};
    for (const Timer *timer = actor->timers; timer; timer = timer->older)
        LIST_PUSH(timers, timer);
    for (int i = timers.count - 1; i >= 0; i--) {
        size_t opened = node_open(out, "timer");
        timer_put(out, timers.items[i], actor->world->tick);
        node_close(out, opened);
    }
    free(timers.items);
}

/* An error is the world's news, and no state of the actor's. */
static bool is_own_event(const Event *event, const Actor *actor)
{
    return event->actor_id == actor->id && event->kind != EVENT_ERROR;
}

static void put_events(Buffer *out, const Actor *actor)
{
    const EventList *queued = &actor->world->queued;
    for (int i = 0; i < queued->records.count; i++) {
        Event event = event_list_get(queued, i);
        if (!is_own_event(&event, actor))
            continue;
        size_t opened = node_open(out, "event");
        event_put(out, &(Event){.kind = event.kind, .name = event.name, .data = event.data});
        node_close(out, opened);
    }
}

/* Only sweeps need to know, and for those that can be in one every world keeps a history. */
static bool has_teleported(const Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    if (!hitboxes->names.count && !hitboxes->weapon_names.count)
        return false;
    const ActorRecord *record =
        history_frame_find(history_frame_at(&actor->world->history, 0), actor->id);
    return record && record->teleports != actor->teleports;
}

bool actor_state_put(Buffer *out, Actor *actor, const Names *among)
{
    World *world = actor->world;
    const Character *character = actor->character;
    assert(actor->started && !world->ticking);
    size_t opened = node_open(out, "actor");
    put_text(out, "character", character->name);
    put_integer(out, "shape", character_layout_hash(character));
    ActorState *copy = state_new(world, character);
    copy_state(copy->actor, actor, -world->tick);
    links_clear(copy->actor);
    actor_block_put(out, copy->actor);
    put_integer(out, "teleported", has_teleported(actor));
    size_t pool = node_open(out, "pool");
    pool_put(out, character->skeleton, &copy->pool);
    node_close(out, pool);
    bool is_led = links_put(out, actor, among);
    put_timers(out, actor);
    put_events(out, actor);
    world->script.export_vars(world->script.context, actor, &copy->vars);
    put_bytes(out, "vars", copy->vars.datum);
    put_integer(out, "table_count", copy->vars.tables.count);
    put_member(out, &TABLES, ARRAY(copy->vars.tables.items, copy->vars.tables.count));
    node_close(out, opened);
    actor_state_free(copy);
    return is_led;
}

static Bytes get_vars(Fields node)
{
    Bytes vars = get_bytes(node, "vars");
    bool is_map = vars.size && vars.data[0] == DATUM_MAP && datum_is_valid(vars);
    return node_require(node, is_map, "vars") ? vars : (Bytes){0};
}

static void read_vars(ActorState *state)
{
    Fields node = state->node;
    World *world = state->actor->world;
    state->vars.datum = get_vars(node);
    int count = state->vars.tables.count = get_count(node, "table_count");
    state->vars.tables.items = memory_new(sizeof(uint32_t) * (size_t)count);
    get_member(node, &TABLES, ARRAY(state->vars.tables.items, count));
    if (!node.fault->found)
        node.fault->found = !world->script.import_vars(world->script.context, NULL, &state->vars,
                                                       &node.fault->error);
}

static void check_events(Fields node, const World *world)
{
    EventLoad load = world_event_load(world, false);
    Fields saved;
    for (Fields rest = node; node_next(&rest, "timer", &saved, NULL); load.count++)
        load.bytes += (int64_t)timer_get(saved, NULL, world->tick).size;
    for (Fields rest = node; node_next(&rest, "event", &saved, NULL); load.count++)
        load.bytes += (int64_t)event_get(saved, 0).data.size;
    const Limits *limits = &world->definition->limits;
    if (!node.fault->found)
        node.fault->found = !limit_allows(limits, LIMIT_EVENTS, load.count, &node.fault->error) ||
                            !limit_allows(limits, LIMIT_EVENT_DATA, load.bytes, &node.fault->error);
}

static bool is_of_character(Fields node, const Character *character)
{
    const char *name = get_text(node, "character");
    if (!node_require(node, name != NULL, "character") || !name)
        return false;
    node.fault->found = strcmp(name, character->name) != 0;
    return !node.fault->found ||
           FAIL(&node.fault->error, "it is of the character '%.255s', not '%s'", name,
                character->name);
}

ActorState *actor_state_read(Fields node, World *world, const Character *character)
{
    if (!is_of_character(node, character))
        return NULL;
    ActorState *state = state_new(world, character);
    Actor *actor = state->actor;
    state->node = node;
    bool fits = layout_hash_matches(node, character_layout_hash(character)) &&
                pool_get(get_node(node, "pool"), character->skeleton, &state->pool) &&
                actor_block_get(node, actor);
    if (!fits && !node.fault->found) {
        node.fault->found = true;
        error_format(&node.fault->error,
                     "it is of another script's '%s', whose joints, params, states or parts differ",
                     character->name);
    }
    node_require(node, actor->started, "started");
    state->has_teleported = get_integer(node, "teleported", 0, 1);
    links_clear(actor);
    links_check(node);
    check_events(node, world);
    read_vars(state);
    if (!node.fault->found)
        return state;
    actor_state_free(state);
    return NULL;
}

static void give_events(Fields node, Actor *actor)
{
    World *world = actor->world;
    Fields saved;
    actor_cancel_timers(actor);
    for (Fields rest = node; node_next(&rest, "timer", &saved, NULL);)
        timer_get(saved, actor, world->tick);
    event_list_drop_actor(&world->queued, actor->id);
    for (Fields rest = node; node_next(&rest, "event", &saved, NULL);) {
        Event event = event_get(saved, 0);
        world_raise(world, actor, event.kind, event.name, event.data);
    }
}

void actor_state_give(const ActorState *state, Actor *actor)
{
    World *world = actor->world;
    assert(actor->character == state->actor->character && !world->ticking && !world->subset);
    Attachment attachment = actor->rig->attachment;
    graph_release(&actor->run);
    copy_state(actor, state->actor, world->tick);
    actor->rig->attachment = attachment;
    actor->op_count = graph_write_recipe(actor->run.graph, actor->run.state, actor->ops);
    links_get(state->node, actor);
    actor->placement = state->actor->placement;
    world->moves++;
    give_events(state->node, actor);
    Error err;
    if (!world->script.import_vars(world->script.context, actor, &state->vars, &err))
        world_report_error(world, actor, err.message);
}

void actor_state_give_history(const ActorState *state, Actor *actor)
{
    actor->teleports -= state->has_teleported;
    history_replace(actor);
    actor->teleports += state->has_teleported;
}

void actor_export(Actor *actor, const Names *among, Buffer *out)
{
    size_t opened = state_open(out);
    actor_state_put(out, actor, among);
    state_close(out, opened);
}

static ActorState *read_export(Bytes bytes, World *world, const Character *character,
                               ReadError *fault, Error *err)
{
    ActorState *state =
        actor_state_read(get_node(state_fields(bytes, fault), "actor"), world, character);
    if (!state)
        error_format(err, "argument 'state' cannot be used: %s", fault->error.message);
    return state;
}

bool actor_import(Actor *actor, Bytes bytes, Error *err)
{
    if (!actor_interact_with_world(actor, err))
        return false;
    ReadError fault = {0};
    ActorState *state = read_export(bytes, actor->world, actor->character, &fault, err);
    if (!state)
        return false;
    actor_place(actor, state->actor->placement, true);
    actor_state_give(state, actor);
    actor->teleports += state->has_teleported;
    actor_state_give_history(state, actor);
    actor_state_free(state);
    return true;
}

bool actor_import_check(World *world, const Character *character, Bytes bytes, Error *err)
{
    ReadError fault = {0};
    ActorState *state = read_export(bytes, world, character, &fault, err);
    actor_state_free(state);
    return !fault.found;
}

Bytes actor_state_vars(Bytes state)
{
    ReadError fault = {0};
    return get_vars(get_node(state_fields(state, &fault), "actor"));
}
