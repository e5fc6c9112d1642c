#include "step/spawn.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "history/history.h"
#include "world/actor_block.h"
#include "world/attach.h"
#include "world/latch.h"
#include "world/movers.h"
#include "world/physics_step.h"
#include "world/timers.h"

static char *invent_name(const World *world, const Character *character, uint32_t id)
{
    char name[MAX_NAME_LENGTH + 32];
    snprintf(name, sizeof name, "%s-%u", character->name, id);
    for (unsigned twin = 2; world_actor_named(world, name); twin++)
        snprintf(name, sizeof name, "%s-%u-%u", character->name, id, twin);
    return memory_copy_text(name);
}

static void change_roster(World *world, const Actor *actor)
{
    assert(!world->subset);
    world_interact(world, actor->id, PARTY_WORLD);
    world_interact(world, PARTY_ROSTER, PARTY_WORLD);
}

static void start(World *world, Actor *actor)
{
    assert(!actor->started);
    change_roster(world, actor);
    actor->started = true;
    actor->advanced_tick = world->tick;
    actor->posed_at = actor->placement;
    world->actors_version++;
    actor_mover_placed(actor, false);
    graph_start(&actor->run);
    actor_read_live_values(actor);
    actor_write_recipe(actor);
    actor_latch(actor);
    actor_start_physics(actor, PHYSICS_AUTHORITATIVE);
    history_amend(actor);
}

static bool check_new_name(const World *world, const char *name, Error *err)
{
    if (!name_check("an actor's name", name, err))
        return false;
    return !world_actor_named(world, name) || FAIL(err, "there is already an actor '%s'", name);
}

static int64_t particles_of(const Character *character)
{
    int64_t count = 0;
    for (PhysicsSet set = 0; set < PHYSICS_SETS; set++) {
        for (int i = 0; i < character->physics[set].body_names.count; i++)
            count += character->physics[set].bodies[i].particle_count;
        count += character->physics[set].hair_points;
    }
    return count;
}

static bool check_room(World *world, const Character *character, Error *err)
{
    const WorldDefinition *definition = world->definition;
    int64_t particles = particles_of(character), most = 0;
    for (int i = 0; particles && i < definition->character_names.count; i++)
        most = MAX(most, particles_of(&definition->characters[i]));
    /* They need counting only if a world of the largest character would be too much. */
    int count = world->actors.count - world->despawned.count + 1;
    bool must_count = !world->particles && most * count > definition->limits.of[LIMIT_PARTICLES];
    for (int i = 0; must_count && i < world->actors.count; i++) {
        if (!world->actors.items[i]->despawned)
            world->particles += particles_of(world->actors.items[i]->character);
    }
    return limit_allows(&definition->limits, LIMIT_ACTORS, count, err) &&
           limit_allows(&definition->limits, LIMIT_PARTICLES,
                        particles ? particles + world->particles : 0, err);
}

Actor *world_spawn(World *world, const Character *character, const char *name,
                   const ActorChange *initial, bool deferred, Error *err)
{
    assert(deferred || !world->ticking);
    if (world->caller && !actor_interact_with_world(world->caller, err))
        return NULL;
    if ((name && !check_new_name(world, name, err)) ||
        !actor_check_change(character, initial, err) || !check_room(world, character, err) ||
        (initial->vars.size &&
         !world->script.admit_vars(world->script.context, NULL, initial->vars, err)))
        return NULL;
    Actor *actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->id = ++world->last_id;
    actor->name = name ? memory_copy_text(name) : invent_name(world, character, actor->id);
    actor->placement.rotation = QUAT_IDENTITY;
    actor->time.scale = 1;
    /* Seeded by name, so an actor's random numbers do not depend on who was spawned before it. */
    actor_bind(actor, character,
               hash_text(hash_word(world->definition->random, (uint64_t)world->tick), actor->name));
    actor->public_id = public_ids_issue(
        &world->public_ids, spawn_key(world->tick, character->name, actor->name), actor->id);
    world_add_actor(world, actor);
    world->particles += world->particles ? particles_of(character) : 0;
    change_roster(world, actor);
    /* Its vars are made now, or a callback would be stopped for the memory of a client's actors. */
    if (!deferred && character->on_tick)
        world->script.merge_vars(world->script.context, actor, (Bytes){0});
    actor_change(actor, initial, err);
    actor->posed_at = actor->placement;
    if (deferred && !world->starting) {
        world->spawns_pending = true;
        return actor;
    }
    /* What its on_enter spawns must wait, or spawns could nest without end. */
    bool starting = world->starting;
    world->starting = false;
    start(world, actor);
    world->starting = starting;
    return actor;
}

void world_despawn(World *world, Actor *actor, bool deferred)
{
    if (!world_interact(world, actor->id, PARTY_WORLD))
        return;
    actor->leaving = true;
    if (deferred) {
        world->spawns_pending = true;
        return;
    }
    change_roster(world, actor);
    if (actor->started)
        graph_stop(&actor->run);
    actor_detach_all(actor);
    world->script.forget_actor(world->script.context, actor);
    history_add_despawn(actor);
    actor_cancel_timers(actor);
    world->particles -= world->particles ? particles_of(actor->character) : 0;
    world_remove_actor(world, actor);
}

static int compare_places(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

void world_drop_despawned(World *world)
{
    int count = world->despawned.count, *places = world->despawned.items;
    if (!count)
        return;
    qsort(places, (size_t)count, sizeof *places, compare_places);
    for (int i = 0; i < count; i++) {
        Actor **gap = world->actors.items + places[i];
        int end = i + 1 < count ? places[i + 1] : world->actors.count;
        actor_free(*gap);
        memmove(gap - i, gap + 1, sizeof(Actor *) * (size_t)(end - places[i] - 1));
    }
    world->actors.count -= count;
    world->despawned.count = 0;
}

void world_apply_spawns(World *world)
{
    if (!world->spawns_pending)
        return;
    world->spawns_pending = false;
    assert(!world->despawned.count);
    /* Actors that these callbacks spawn wait for the next tick. */
    uint32_t last_id = world->last_id;
    for (int i = 0; i < world->actors.count && world->actors.items[i]->id <= last_id; i++) {
        Actor *actor = world->actors.items[i];
        if (world->definition->predicting)
            actor->leaving = !actor->started;
        if (!actor->started && !actor->leaving)
            start(world, actor);
        if (actor->leaving)
            world_despawn(world, actor, false);
    }
    world_drop_despawned(world);
}
