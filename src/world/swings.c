#include "world/swings.h"

#include <string.h>

#include "graph/events.h"
#include "world/actor_table.h"

static bool is_end_of(const char *event, const char *name)
{
    size_t length = strlen(name);
    return strncmp(event, name, length) == 0 && strcmp(event + length, ".end") == 0;
}

void swing_clear_targets(Swing *swing)
{
    if (swing->target_count)
        memset(swing->targets, 0, sizeof(uint32_t) * (size_t)swing->target_count);
    swing->target_count = 0;
}

void swing_reset(Swing *swing)
{
    swing_clear_targets(swing);
    swing->touch = SWING_IS_FREE;
}

static void tell_weapons(Actor *actor, const char *event, bool has_moved, bool is_holders)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    for (int index = 0; index < hitboxes->weapon_names.count; index++) {
        const Weapon *weapon = &hitboxes->weapons[index];
        const Names *events = is_holders ? &weapon->holder_events : &weapon->events;
        Swing *swing = actor_swing(actor, weapon);
        for (int i = 0; i < events->count; i++) {
            if (strcmp(event, events->items[i]) == 0)
                swing_reset(swing);
            else if (has_moved && is_end_of(event, events->items[i]))
                swing->ended = true;
        }
    }
    for (uint32_t id = actor->rig->attachment.first_child; id;) {
        Actor *child = world_actor_with_id(actor->world, id);
        tell_weapons(child, event, has_moved, true);
        id = child->rig->attachment.next_sibling;
    }
}

/* An end that comes before the clocks have moved is an interruption, and sweeps nothing. */
void swings_on_event(Actor *actor, const char *event)
{
    bool has_moved = actor->world->ticking && actor->advanced_tick == actor->world->tick;
    tell_weapons(actor, event, has_moved, false);
}

bool holder_is_swinging(const Actor *actor, const Weapon *weapon)
{
    while (actor->rig->attachment.parent) {
        actor = world_actor_with_id(actor->world, actor->rig->attachment.parent);
        if (events_has_open(actor->run.graph, actor->run.state, &weapon->holder_events))
            return true;
    }
    return false;
}
