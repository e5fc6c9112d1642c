#include "step/watch.h"
#include "history/history.h"
#include "world/physics_step.h"

#include <string.h>

void actor_watch(Actor *actor, int64_t ticks)
{
    int rows = actor->character->physics[PHYSICS_COSMETIC].state_rows;
    if (!rows)
        return;
    int64_t until = actor->world->tick + ticks + (int64_t)ceil(actor->world->definition->tick_rate);
    actor->watched_until = MAX(actor->watched_until, until);
    if (actor->sets_running == PHYSICS_SETS)
        return;
    memset(actor->physics[PHYSICS_COSMETIC], 0, sizeof(Row) * (size_t)rows);
    actor_start_physics(actor, PHYSICS_COSMETIC);
    history_amend(actor);
}
