#include "hits/culling.h"

#include <string.h>

#include "history/bounds.h"

static int blocks_of(const HistoryFrame *page)
{
    return (page->records.count + LANES - 1) / LANES;
}

static void set_position(Bounds *block, int lane, Vec3 position)
{
    for (int axis = 0; axis < 3; axis++)
        block->position[axis].lane[lane] = position.raw[axis];
}

/* Worked out when a page is first searched, so that ticks which nobody asks about pay nothing. */
static const Bounds *bounds_of(const HistoryFrame *page, Arena *scratch)
{
    BoundsCache *cache = &((HistoryFrame *)page)->bounds;
    int count = blocks_of(page);
    if (cache->is_valid || !count)
        return cache->blocks;
    if (count > cache->capacity) {
        free(cache->blocks);
        cache->capacity = count + count / 8;
        cache->blocks = memory_new(sizeof(Bounds) * (size_t)cache->capacity);
    }
    memset(&cache->blocks[count - 1], 0, sizeof(Bounds));
    const Character *characters = record_character(page, &(ActorRecord){0});
    for (unsigned i = 0; i < (unsigned)page->records.count; i++) {
        const ActorRecord *record = &page->records.items[i];
        const Reach *reach = &characters[record->character].hitboxes.reach;
        Bounds *block = &cache->blocks[i / LANES];
        int lane = (int)(i % LANES);
        set_position(block, lane, record->placement.position);
        block->usual.lane[lane] = reach->usual;
        block->factor.lane[lane] =
            reach->varies || record->uses_pool ? reach_factor(page, record, scratch) : 1;
        block->who.ids[lane] = record->id;
        block->who.teleports[lane] = record->teleports;
    }
    cache->is_valid = true;
    return cache->blocks;
}

static bool have_same_actors(const ActorBounds *crowd, const HistoryFrame *other)
{
    bool same = crowd->block_count <= blocks_of(other);
    for (int i = 0; same && i < crowd->block_count; i++)
        same = memcmp(&crowd->from[i].who, &crowd->to[i].who, sizeof crowd->from->who) == 0;
    return same;
}

/* Both pages' records are in the order of their ids. */
static const Bounds *line_up(const ActorBounds *crowd, const HistoryFrame *page,
                             const HistoryFrame *other, Arena *scratch)
{
    Bounds *lined = arena_copy(scratch, crowd->from, sizeof(Bounds) * (size_t)crowd->block_count);
    const ActorRecord *records = page->records.items, *others = other->records.items;
    for (int i = 0, j = 0; i < page->records.count && j < other->records.count;) {
        if (records[i].id == others[j].id && records[i].teleports == others[j].teleports) {
            set_position(&lined[i / LANES], i % LANES, others[j].placement.position);
            lined[i / LANES].factor.lane[i % LANES] = crowd->to[j / LANES].factor.lane[j % LANES];
        }
        records[i].id <= others[j].id ? i++ : j++;
    }
    return lined;
}

ActorBounds crowd_between(const HistoryFrame *page, const HistoryFrame *other, float amount,
                          Arena *scratch)
{
    ActorBounds crowd = {bounds_of(page, scratch), NULL, blocks_of(page), amount, 0};
    if (!other)
        return crowd;
    crowd.to = bounds_of(other, scratch);
    if (!have_same_actors(&crowd, other))
        crowd.to = line_up(&crowd, page, other, scratch);
    return crowd;
}

ActorBounds crowd_as_moved(const HistoryFrame *page, const World *world, Arena *scratch)
{
    ActorBounds crowd = crowd_between(page, NULL, 0, scratch);
    if (!crowd.block_count)
        return crowd;
    Bounds *moved = arena_copy(scratch, crowd.from, sizeof(Bounds) * (size_t)crowd.block_count);
    Actor *const *actors = world->actors.items;
    for (unsigned i = 0, j = 0, count = (unsigned)world->actors.count;
         i < (unsigned)page->records.count; i++) {
        uint32_t id = page->records.items[i].id;
        while (j < count && actors[j]->id < id)
            j++;
        if (j < count && actors[j]->id == id)
            set_position(&moved[i / LANES], (int)(i % LANES), actors[j]->placement.position);
        else
            moved[i / LANES].usual.lane[i % LANES] = 0;
    }
    crowd.from = moved;
    return crowd;
}

static DVec3 position_in(const Bounds *block, int lane)
{
    return (DVec3){block->position[0].lane[lane], block->position[1].lane[lane],
                   block->position[2].lane[lane]};
}

double crowd_least_distance(const ActorBounds *crowd, int index, const SphereCast *course)
{
    int block = index / LANES, lane = index % LANES;
    DVec3 centre = position_in(&crowd->from[block], lane);
    double reach = crowd->from[block].usual.lane[lane] * crowd->from[block].factor.lane[lane];
    if (crowd->to) {
        centre = point_lerp(centre, position_in(&crowd->to[block], lane), crowd->amount);
        reach *= crowd->to[block].factor.lane[lane];
    }
    /* The actor's place will be rounded to floats. */
    reach += course->radius + 1e-6 * (fabs(centre.x) + fabs(centre.y) + fabs(centre.z));
    DVec3 offset = point_sub(centre, course->origin);
    if (point_dot(course->direction, course->direction) == 0)
        return point_length(offset) - reach - course->radius;
    double along = point_dot(offset, course->direction);
    DVec3 aside = point_add_scaled(offset, course->direction, -along);
    return along - sqrt(fmax(reach * reach - point_dot(aside, aside), 0));
}
