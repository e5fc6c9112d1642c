#include "hits/culling.h"

#include <assert.h>
#include <string.h>

#include "history/bounds.h"

static int blocks_of(const HistoryFrame *frame)
{
    return (frame->records.count + LANES - 1) / LANES;
}

static void set_position(Bounds *block, int lane, Vec3 position)
{
    for (int axis = 0; axis < 3; axis++)
        block->position[axis].lane[lane] = position.raw[axis];
}

static inline void bound_record(const HistoryFrame *frame, const Character *characters,
                                unsigned index, Arena *scratch)
{
    const ActorRecord *record = &frame->records.items[index];
    const HitboxBounds *reach = &characters[record->character].hitboxes.bounds;
    Bounds *block = &frame->bounds.blocks[index / LANES];
    int lane = (int)(index % LANES);
    set_position(block, lane, record->placement.position);
    block->usual.lane[lane] = reach->usual;
    block->factor.lane[lane] =
        reach->varies || record->uses_pool ? bounds_factor(frame, record, scratch) : 1;
    block->who.ids[lane] = record->id;
    block->who.teleports[lane] = record->teleports;
}

/* Worked out when a frame is first searched, so that ticks which nobody asks about pay nothing. */
static const Bounds *bounds_of(const HistoryFrame *frame, Arena *scratch)
{
    BoundsCache *cache = &((HistoryFrame *)frame)->bounds;
    const Character *characters = record_character(frame, &(ActorRecord){0});
    int count = blocks_of(frame);
    for (int i = 0; cache->is_valid && i < cache->stale.count; i++)
        bound_record(frame, characters, (unsigned)cache->stale.items[i], scratch);
    cache->stale.count = 0;
    if (cache->is_valid || !count)
        return cache->blocks;
    if (count > cache->capacity) {
        free(cache->blocks);
        cache->capacity = count + count / 8;
        cache->blocks = memory_new(sizeof(Bounds) * (size_t)cache->capacity);
    }
    memset(&cache->blocks[count - 1], 0, sizeof(Bounds));
    for (unsigned i = 0; i < (unsigned)frame->records.count; i++)
        bound_record(frame, characters, i, scratch);
    cache->is_valid = true;
    return cache->blocks;
}

static bool have_same_actors(const ActorBounds *bounds, const HistoryFrame *other)
{
    bool same = bounds->block_count <= blocks_of(other);
    for (int i = 0; same && i < bounds->block_count; i++)
        same = memcmp(&bounds->from[i].who, &bounds->to[i].who, sizeof bounds->from->who) == 0;
    return same;
}

/* Both frames' records are in the order of their ids. */
static const Bounds *line_up(const ActorBounds *bounds, const HistoryFrame *frame,
                             const HistoryFrame *other, Arena *scratch)
{
    Bounds *lined = arena_copy(scratch, bounds->from, sizeof(Bounds) * (size_t)bounds->block_count);
    const ActorRecord *records = frame->records.items, *others = other->records.items;
    for (int i = 0, j = 0; i < frame->records.count && j < other->records.count;) {
        if (records[i].id == others[j].id && records[i].teleports == others[j].teleports) {
            set_position(&lined[i / LANES], i % LANES, others[j].placement.position);
            lined[i / LANES].factor.lane[i % LANES] = bounds->to[j / LANES].factor.lane[j % LANES];
        }
        records[i].id <= others[j].id ? i++ : j++;
    }
    return lined;
}

ActorBounds actor_bounds_between(const HistoryFrame *frame, const HistoryFrame *other, float amount,
                                 Arena *scratch)
{
    ActorBounds bounds = {bounds_of(frame, scratch), NULL, blocks_of(frame), amount, 0};
    if (!other)
        return bounds;
    bounds.to = bounds_of(other, scratch);
    if (!have_same_actors(&bounds, other))
        bounds.to = line_up(&bounds, frame, other, scratch);
    return bounds;
}

ActorBounds actor_bounds_as_moved(const HistoryFrame *frame, const World *world, Arena *scratch)
{
    assert(!world->ticking);
    ActorBounds bounds = actor_bounds_between(frame, NULL, 0, scratch);
    if (!bounds.block_count)
        return bounds;
    Bounds *moved = arena_copy(scratch, bounds.from, sizeof(Bounds) * (size_t)bounds.block_count);
    Actor *const *actors = world->actors.items;
    for (unsigned i = 0, j = 0, count = (unsigned)world->actors.count;
         i < (unsigned)frame->records.count; i++) {
        uint32_t id = frame->records.items[i].id;
        while (j < count && actors[j]->id < id)
            j++;
        if (j < count && actors[j]->id == id)
            set_position(&moved[i / LANES], (int)(i % LANES), actors[j]->placement.position);
        else
            moved[i / LANES].usual.lane[i % LANES] = 0;
    }
    bounds.from = moved;
    return bounds;
}

static DVec3 position_in(const Bounds *block, int lane)
{
    return (DVec3){block->position[0].lane[lane], block->position[1].lane[lane],
                   block->position[2].lane[lane]};
}

Convex actor_bounds_sphere(const ActorBounds *bounds, int index)
{
    int block = index / LANES, lane = index % LANES;
    DVec3 centre = position_in(&bounds->from[block], lane);
    double reach = bounds->from[block].usual.lane[lane] * bounds->from[block].factor.lane[lane];
    if (bounds->to) {
        DVec3 step = point_sub(position_in(&bounds->to[block], lane), centre);
        centre = point_add_scaled(centre, step, bounds->amount);
        reach = reach * bounds->to[block].factor.lane[lane] +
                (bounds->spread > 0 ? point_length(step) * bounds->spread : 0);
    }
    /* The actor's place will be rounded to floats. */
    return (Convex){centre,
                    .radius = reach + 1e-6 * (fabs(centre.x) + fabs(centre.y) + fabs(centre.z))};
}

double actor_bounds_min_distance(const ActorBounds *bounds, int index, const SphereCast *cast)
{
    Convex sphere = actor_bounds_sphere(bounds, index);
    DVec3 centre = sphere.centre;
    double reach = sphere.radius + cast->radius;
    DVec3 offset = point_sub(centre, cast->origin);
    if (point_dot(cast->direction, cast->direction) == 0)
        return point_length(offset) - reach - cast->radius;
    double along = point_dot(offset, cast->direction);
    DVec3 aside = point_add_scaled(offset, cast->direction, -along);
    return along - sqrt(fmax(reach * reach - point_dot(aside, aside), 0));
}
