#include "stream/actor_index.h"

#include <math.h>
#include <string.h>

#include "world/actor_table.h"

typedef struct {
    float position[3];
    int actor; /* its place in the index */
} GridEntry;

/* Cubic cells, hashed into buckets. A bucket may hold several cells. */
struct Grid {
    uint64_t version; /* the index's when it was filled, plus one */
    double cells_per_metre;
    int32_t low[3], high[3]; /* bound the cells that have actors */
    uint32_t mask;
    int *ends; /* of each bucket, in `entries` */
    GridEntry *entries;
};

void actor_index_free(ActorIndex *index)
{
    for (int level = 0; level < GRID_LEVELS; level++) {
        if (!index->grids[level])
            continue;
        free(index->grids[level]->ends);
        free(index->grids[level]->entries);
        free(index->grids[level]);
    }
    free(index->actors.items);
    free(index->spare.items);
}

void actor_index_invalidate(ActorIndex *index)
{
    uint64_t placements = world_placements_version(index->world);
    index->version += index->tick != index->world->tick || index->placements != placements;
    index->tick = index->world->tick;
    index->placements = placements;
}

const IndexedActors *actor_index_actors(ActorIndex *index)
{
    if (index->roster == index->world->actors_version + 1)
        return &index->actors;
    index->roster = index->world->actors_version + 1;
    index->version++;
    IndexedActors before = index->actors, after = index->spare;
    int count, old = 0;
    Actor *const *actors = world_actors_by_public_id(index->world, &count);
    after.count = 0;
    for (int i = 0; i < count; i++) {
        uint32_t id = actors[i]->public_id;
        while (old < before.count && before.items[old].id < id)
            old++;
        bool known = old < before.count && before.items[old].id == id;
        LIST_PUSH(after, (IndexedActor){actors[i], id,
                                        known ? before.items[old].appeared : index->roster});
    }
    index->actors = after;
    index->spare = before;
    return &index->actors;
}

int actor_index_find(ActorIndex *index, uint32_t public_id)
{
    const IndexedActors *actors = actor_index_actors(index);
    int low = 0, high = actors->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (actors->items[middle].id < public_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < actors->count && actors->items[low].id == public_id ? low : -1;
}

/* Never decreases as `x` rises. The outermost cells hold all that is beyond them. */
static int32_t cell_of(const Grid *grid, double x)
{
    static const double FURTHEST = 1 << 30;
    double cell = x * grid->cells_per_metre;
    return (int32_t)((int64_t)((cell > -FURTHEST ? MIN(cell, FURTHEST) : -FURTHEST) + FURTHEST) -
                     (int64_t)FURTHEST);
}

static uint32_t bucket_of(const Grid *grid, const int32_t cell[3])
{
    uint64_t hash = (uint32_t)cell[0] * 0x9e3779b97f4a7c15u +
                    (uint32_t)cell[1] * 0xc2b2ae3d27d4eb4fu +
                    (uint32_t)cell[2] * 0x165667b19e3779f9u;
    return (uint32_t)(hash >> 32) & grid->mask;
}

/* A counting sort by bucket. */
static void fill_grid(Grid *grid, const IndexedActors *actors, Arena *scratch)
{
    size_t size = 16;
    while (size < (size_t)actors->count)
        size *= 2;
    if (grid->mask != size - 1) {
        grid->mask = (uint32_t)size - 1;
        grid->ends = memory_resize(grid->ends, sizeof(int) * size);
        grid->entries = memory_resize(grid->entries, sizeof(GridEntry) * size);
    }
    memset(grid->ends, 0, sizeof(int) * size);
    ArenaMark mark = arena_mark(scratch);
    uint32_t *buckets = ARENA_TAKE(scratch, uint32_t, actors->count);
    for (int i = 0; i < actors->count; i++) {
        int32_t cell[3];
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] = cell_of(grid, actors->items[i].actor->placement.position.raw[axis]);
            grid->low[axis] = i ? MIN(grid->low[axis], cell[axis]) : cell[axis];
            grid->high[axis] = i ? MAX(grid->high[axis], cell[axis]) : cell[axis];
        }
        grid->ends[buckets[i] = bucket_of(grid, cell)]++;
    }
    for (int bucket = 0, start = 0; bucket < (int)size; bucket++) {
        int count = grid->ends[bucket];
        grid->ends[bucket] = start;
        start += count;
    }
    for (int i = 0; i < actors->count; i++) {
        Vec3 at = actors->items[i].actor->placement.position;
        grid->entries[grid->ends[buckets[i]]++] = (GridEntry){{at.x, at.y, at.z}, i};
    }
    arena_rewind(scratch, mark);
}

/* Its cells are from a half to the whole of `radius` wide, so a sphere meets at most 6 along an
 * axis. */
static const Grid *grid_for(ActorIndex *index, double radius)
{
    const IndexedActors *actors = actor_index_actors(index);
    int level = radius < 1 ? 0 : MIN(ilogb(radius), GRID_LEVELS - 1);
    Grid *grid = index->grids[level];
    if (!grid) {
        grid = index->grids[level] = memory_new(sizeof *grid);
        grid->cells_per_metre = ldexp(1, -level);
    }
    if (grid->version != index->version + 1)
        fill_grid(grid, actors, world_scratch(index->world));
    grid->version = index->version + 1;
    return grid;
}

static void mark_bucket(const Grid *grid, uint32_t bucket, const double centre[3], double radius,
                        uint64_t *marks)
{
    for (int i = bucket ? grid->ends[bucket - 1] : 0; i < grid->ends[bucket]; i++) {
        const GridEntry *entry = &grid->entries[i];
        uint64_t is_within = squared_distance(entry->position, centre) <= radius * radius;
        marks[entry->actor / 64] |= is_within << entry->actor % 64;
    }
}

void actor_index_mark_within(ActorIndex *index, const double centre[3], double radius,
                             uint64_t *marks)
{
    const Grid *grid = grid_for(index, radius);
    int32_t low[3], high[3], cell[3];
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        /* A little more, for the rounding of the distance. */
        low[axis] = MAX(cell_of(grid, centre[axis] - radius * 1.000001), grid->low[axis]);
        high[axis] = MIN(cell_of(grid, centre[axis] + radius * 1.000001), grid->high[axis]);
        cells *= MAX((double)high[axis] - low[axis] + 1, 0);
    }
    if (cells > grid->mask) {
        for (uint32_t bucket = 0; bucket <= grid->mask; bucket++)
            mark_bucket(grid, bucket, centre, radius, marks);
        return;
    }
    for (cell[0] = low[0]; cells > 0 && cell[0] <= high[0]; cell[0]++) {
        for (cell[1] = low[1]; cell[1] <= high[1]; cell[1]++) {
            for (cell[2] = low[2]; cell[2] <= high[2]; cell[2]++)
                mark_bucket(grid, bucket_of(grid, cell), centre, radius, marks);
        }
    }
}
