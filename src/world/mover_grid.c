#include "world/mover_grid.h"

#include "base/hash.h"

/* A search reaches this many of the largest radius: two capsules, and a substep. */
static const double MAX_REACH = 3.5;

/* Testing more pairs than this would cost more than running the whole world. */
enum { MAX_PAIRS_TESTED = 1 << 18 };

struct GridEntry {
    const Actor *actor; /* NULL while it moves, and once it has a newer entry */
    DVec3 position;
    int64_t x, z;
    int next;
};

MoverGrid mover_grid_new(World *world, int most, Arena *scratch)
{
    /* By the characters and not the actors, so that a subset is searched in the same order. */
    double radius = 0;
    for (int i = 0; i < world->definition->character_names.count; i++) {
        const Mover *mover = world->definition->characters[i].mover;
        radius = MAX(radius, mover ? mover->shape.radius : 0);
    }
    int size = 1;
    while (size < 2 * most)
        size *= 2;
    return (MoverGrid){world, ARENA_TAKE(scratch, GridEntry, 2 * most),
                       ARENA_NEW(scratch, int, size), .mask = size - 1,
                       .cell_size = 2 * MAX_REACH * radius};
}

static int *bucket_of(const MoverGrid *grid, int64_t x, int64_t z)
{
    return &grid->buckets[hash_word((uint64_t)x * 0x9e3779b1u, (uint64_t)z) & (uint64_t)grid->mask];
}

int mover_grid_add(MoverGrid *grid, const Actor *actor, DVec3 position)
{
    int64_t x = (int64_t)floor(position.x / grid->cell_size);
    int64_t z = (int64_t)floor(position.z / grid->cell_size);
    int *bucket = bucket_of(grid, x, z);
    grid->entries[grid->count] = (GridEntry){actor, position, x, z, *bucket};
    *bucket = ++grid->count;
    return grid->count - 1;
}

void mover_grid_begin(MoverGrid *grid, int entry)
{
    grid->seeker = grid->entries[entry].actor;
    grid->start = grid->entries[entry].position;
    grid->strayed = 0;
    grid->entries[entry].actor = NULL;
}

static double level_distance(DVec3 a, DVec3 b)
{
    return point_length((DVec3){a.x - b.x, 0, a.z - b.z});
}

void mover_grid_end(MoverGrid *grid, int entry, DVec3 position)
{
    GridEntry *old = &grid->entries[entry];
    const Actor *actor = grid->seeker;
    double radius = MAX(grid->strayed, level_distance(position, grid->start)) +
                    (MAX_REACH - 1) * actor->character->mover->shape.radius;
    LIST_PUSH(grid->world->interactions.movers, (Reach){actor->id, grid->start, radius});
    if (floor(position.x / grid->cell_size) != (double)old->x ||
        floor(position.z / grid->cell_size) != (double)old->z) {
        mover_grid_add(grid, actor, position);
        return;
    }
    old->actor = actor;
    old->position = position;
}

/* Opposite for the two, and different for each pair, so that a heap spreads out all round. */
static DVec3 way_apart(const Actor *actor, const Actor *other)
{
    uint64_t seed = hash_word(MIN(actor->id, other->id), MAX(actor->id, other->id));
    double x = 2 * random_next(&seed) - 1, z = sqrt(1 - x * x) * (random_bits(&seed) & 1 ? 1 : -1);
    return point_scale((DVec3){x, 0, z}, actor->id < other->id ? 1 : -1);
}

static int search_cell(MoverGrid *grid, const GridEntry *at, double reach, Neighbour *found,
                       int count)
{
    double height = grid->seeker->character->mover->shape.height;
    for (int i = *bucket_of(grid, at->x, at->z); i && count < MAX_NEIGHBOURS;) {
        const GridEntry *entry = &grid->entries[i - 1];
        i = entry->next;
        if (!entry->actor || entry->x != at->x || entry->z != at->z)
            continue;
        const CapsuleShape *shape = &entry->actor->character->mover->shape;
        double distance = level_distance(entry->position, at->position);
        double above = entry->position.y - at->position.y;
        if (distance > reach + shape->radius || above > 2 * height ||
            above < -height - shape->height)
            continue;
        world_interact(grid->world, grid->seeker->id, entry->actor->id);
        found[count++] = (Neighbour){entry->position, shape->radius, shape->height,
                                     way_apart(grid->seeker, entry->actor)};
    }
    return count;
}

/* Its own cell first, and then the three about the nearest corner. */
int mover_grid_search(void *context, DVec3 position, double reach, Neighbour *found)
{
    MoverGrid *grid = context;
    grid->strayed = MAX(grid->strayed, level_distance(position, grid->start));
    double x = position.x / grid->cell_size, z = position.z / grid->cell_size;
    int64_t own_x = (int64_t)floor(x), to_x = x - floor(x) < 0.5 ? -1 : 1;
    int64_t own_z = (int64_t)floor(z), to_z = z - floor(z) < 0.5 ? -1 : 1;
    int count = 0;
    for (int i = 0; i < 4; i++) {
        GridEntry at = {.position = position, .x = own_x + i % 2 * to_x, .z = own_z + i / 2 * to_z};
        count = search_cell(grid, &at, reach, found, count);
    }
    return count;
}

void mover_reaches_interact(World *world, const Interactions *others)
{
    const Interactions *own = &world->interactions;
    if ((int64_t)own->movers.count * others->movers.count > MAX_PAIRS_TESTED) {
        world_interact_with_all(world);
        return;
    }
    for (int i = 0; i < own->movers.count; i++) {
        const Reach *reach = &own->movers.items[i];
        for (int j = 0; j < others->movers.count; j++) {
            const Reach *other = &others->movers.items[j];
            if (level_distance(reach->centre, other->centre) <= reach->radius + other->radius)
                world_interact(world, reach->actor, other->actor);
        }
    }
}
