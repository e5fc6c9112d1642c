#include "world/movers.h"

#include "world/actor_block.h"

void actor_travel(Actor *actor, const double step[3], unsigned flags)
{
    (void)flags;
    actor_displace(actor, &actor->placement.position, step);
}
