/* Where solid movers are while they move, so that each finds its neighbours in constant time. */
#pragma once
#include "world/world.h"

typedef struct GridEntry GridEntry;

typedef struct {
    World *world;
    GridEntry *entries;
    int *buckets; /* each one's newest entry, from 1 */
    int count, mask;
    double cell_size;
    const Actor *seeker; /* whose neighbours are wanted */
    DVec3 start;
    double strayed; /* how far from there it has sought them */
} MoverGrid;

/* For at most `most` movers, each of which may move once. It lives in `scratch`. */
MoverGrid mover_grid_new(World *world, int most, Arena *scratch);

/* Returns the actor's entry. */
int mover_grid_add(MoverGrid *grid, const Actor *actor, DVec3 position);

/* A mover's turn. Between these two, mover_grid_search is a NeighbourSearch for it. */
void mover_grid_begin(MoverGrid *grid, int entry);
void mover_grid_end(MoverGrid *grid, int entry, DVec3 position);
int mover_grid_search(void *context, DVec3 position, double reach, Neighbour *found);

/* A subset's movers have met only one another. This makes them interact with those of `others`
 * that they could have met in the same tick. */
void mover_reaches_interact(World *world, const Interactions *others);
