#include "world/swings.h"

#include <string.h>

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

/* An end that comes before the clocks have moved is an interruption, and sweeps nothing. */
void swings_on_event(Actor *actor, const char *event)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    bool has_moved = actor->world->ticking && actor->advanced_tick == actor->world->tick;
    for (int index = 0; index < hitboxes->weapon_names.count; index++) {
        const Weapon *weapon = &hitboxes->weapons[index];
        Swing *swing = actor_swing(actor, weapon);
        for (int i = 0; i < weapon->events.count; i++) {
            if (strcmp(event, weapon->events.items[i]) == 0)
                swing_clear_targets(swing);
            else if (has_moved && is_end_of(event, weapon->events.items[i]))
                swing->ended = true;
        }
    }
}
