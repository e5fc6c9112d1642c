#include "save/prediction_state.h"

#include <assert.h>
#include <string.h>

#include "base/version.h"
#include "history/history.h"
#include "save/parts.h"
#include "save/world_state.h"
#include "step/spawn.h"
#include "world/actor_block.h"
#include "world/actor_table.h"

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = (*(Actor *const *)left)->id, b = (*(Actor *const *)right)->id;
    return (a > b) - (a < b);
}

static ActorList find_members(World *world, const Names *among)
{
    ActorList members = {0};
    for (int i = 0; i < (among ? among->count : world->actors.count); i++) {
        Actor *actor = among ? world_actor_named(world, among->items[i]) : world->actors.items[i];
        if (actor && actor->started)
            LIST_PUSH(members, actor);
    }
    if (members.count)
        qsort((void *)members.items, (size_t)members.count, sizeof(Actor *), compare_ids);
    return members;
}

void prediction_state_put(Buffer *out, World *world, const Names *among, ActorList *led)
{
    size_t whole = state_open(out);
    put_integer(out, "simulation", SIMULATION_VERSION);
    put_integer(out, "tick", world->tick);
    surroundings_put(out, world);
    ActorList members = find_members(world, among);
    for (int i = 0; i < members.count; i++) {
        Actor *actor = members.items[i];
        size_t opened = node_open(out, "member");
        put_text(out, "name", actor->name);
        put_integer(out, "id", actor->id);
        put_integer(out, "public_id", actor->public_id);
        put_integer(out, "teleports", actor->teleports);
        if (actor_state_put(out, actor, among) && led)
            LIST_PUSH(*led, actor);
        node_close(out, opened);
    }
    free((void *)members.items);
    state_close(out, whole);
}

typedef struct {
    const char *name;
    const Character *character;
    uint32_t id, public_id, teleports;
    ActorState *state;
} Member;

typedef LIST(Member) Members;

static bool is_new(const Members *members, const Member *member)
{
    for (int i = 0; i < members->count; i++) {
        const Member *other = &members->items[i];
        if (other->id >= member->id || other->public_id == member->public_id ||
            strcmp(other->name, member->name) == 0)
            return false;
    }
    return true;
}

static void read_member(Fields node, World *world, Members *members)
{
    Fields saved = get_node(node, "actor");
    const char *character = get_text(saved, "character");
    Member member = {.name = get_text(node, "name"),
                     .id = (uint32_t)get_integer(node, "id", 1, INT32_MAX),
                     .public_id = (uint32_t)get_integer(node, "public_id", 1, INT32_MAX),
                     .teleports = (uint32_t)get_integer(node, "teleports", 0, UINT32_MAX)};
    bool is_valid = member.name && character && members->count < MAX_PREDICTED_ACTORS &&
                    is_new(members, &member);
    if (!node_require(node, is_valid, "member") || !is_valid)
        return;
    int index = names_find(&world->definition->character_names, character);
    if (index < 0) {
        node.fault->found = true;
        error_format(&node.fault->error,
                     "actor '%.255s' is a '%.255s', which no shared file declares", member.name,
                     character);
        return;
    }
    member.character = &world->definition->characters[index];
    member.state = actor_state_read(saved, world, member.character);
    LIST_PUSH(*members, member);
}

static bool has_roster(const World *world, const Members *members)
{
    bool same = world->actors.count == members->count;
    for (int i = 0; same && i < members->count; i++) {
        const Actor *actor = world->actors.items[i];
        const Member *member = &members->items[i];
        same = actor->started && actor->id == member->id && actor->public_id == member->public_id &&
               actor->character == member->character && strcmp(actor->name, member->name) == 0;
    }
    return same;
}

static void add_member(World *world, const Member *member)
{
    Actor *actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->name = memory_copy_text(member->name);
    actor->id = member->id;
    actor->public_id = member->public_id;
    actor->started = true;
    actor->sets_running = PHYSICS_COSMETIC;
    actor_bind(actor, member->character, 0);
    world_add_actor(world, actor);
    world->last_id = MAX(world->last_id, actor->id);
    world->public_ids.last = MAX(world->public_ids.last, actor->public_id);
}

static void replace_roster(World *world, const Members *members)
{
    /* So that no on_leave runs. */
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        graph_release(&actor->run);
        actor->started = false;
        world_despawn(world, actor, false);
    }
    world_drop_despawned(world);
    for (int i = 0; i < members->count; i++)
        add_member(world, &members->items[i]);
    world->actors_version++;
}

static void give_members(World *world, const Members *members)
{
    world_drop_despawned(world);
    if (!has_roster(world, members))
        replace_roster(world, members);
    event_list_clear(&world->events);
    event_list_clear(&world->queued);
    for (int i = 0; i < members->count; i++) {
        Actor *actor = world->actors.items[i];
        actor_state_give(members->items[i].state, actor);
        actor->teleports = members->items[i].teleports;
        actor->advanced_tick = world->tick;
    }
    history_restart(world);
    for (int i = 0; i < members->count; i++)
        actor_state_give_history(members->items[i].state, world->actors.items[i]);
}

bool prediction_state_load(World *world, Bytes state, Error *err)
{
    assert(!world->ticking);
    ReadError fault = {0};
    Fields node = state_fields(state, &fault);
    int64_t version = get_integer(node, "simulation", 0, INT32_MAX);
    if (!fault.found && version != SIMULATION_VERSION)
        return FAIL(err, "the server has version %d of the simulation, and this library %d",
                    (int)version, SIMULATION_VERSION);
    WorldFields before = world->fields;
    world->tick = get_integer(node, "tick", 0, (int64_t)ANY_TICK);
    surroundings_get(node, world);
    Members members = {0};
    for (Fields rest = node, saved; !fault.found && node_next(&rest, "member", &saved, NULL);)
        read_member(saved, world, &members);
    if (fault.found)
        world->fields = before;
    else
        give_members(world, &members);
    for (int i = 0; i < members.count; i++)
        actor_state_free(members.items[i].state);
    free(members.items);
    return !fault.found || FAIL(err, "the state cannot be used: %s", fault.error.message);
}
