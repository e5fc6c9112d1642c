/* A world's started actors in order of public id, and a spatial hash of their positions. Both are
 * built when they are first asked for. Guarded by the world's lock. */
#pragma once
#include "world/world.h"

typedef struct {
    Actor *actor;
    uint32_t id;       /* public */
    uint64_t appeared; /* the first `roster` of the index that had it */
} IndexedActor;

typedef LIST(IndexedActor) IndexedActors;

typedef struct Grid Grid;

/* One for each power of two of a cell's width. */
enum { GRID_LEVELS = 32 };

/* Start it as {world}. */
typedef struct {
    World *world;
    uint64_t version; /* changes when actors may have moved, come or gone */
    uint64_t roster;  /* the world's actors_version when `actors` was filled, plus one */
    int64_t tick;     /* these two are the world's, when it was last invalidated */
    uint64_t placements;
    IndexedActors actors, spare;
    Grid *grids[GRID_LEVELS];
} ActorIndex;

void actor_index_free(ActorIndex *index);

/* Call it before using the index, if the world may have changed. */
void actor_index_invalidate(ActorIndex *index);

/* Valid until the world next changes. */
const IndexedActors *actor_index_actors(ActorIndex *index);

/* A place among those, or -1. */
int actor_index_find(ActorIndex *index, uint32_t public_id);

/* Sets bit i of `marks` for each of those within `radius` of `centre`, and for no others. */
void actor_index_mark_within(ActorIndex *index, const double centre[3], double radius,
                             uint64_t *marks);

static inline double squared_distance(const float position[3], const double centre[3])
{
    double x = position[0] - centre[0], y = position[1] - centre[1], z = position[2] - centre[2];
    return x * x + y * y + z * z;
}
