#include "hits/level_query.h"

#include "world/actor_table.h"
#include "world/levels.h"

static bool is_chosen(const Query *query, const Levels *levels, int index)
{
    const char *actor = levels->items[index].actor;
    return (!query->levels || names_find(query->levels, levels->names.items[index]) >= 0) &&
           !(actor && query->ignore.count && names_find(&query->ignore, actor) >= 0);
}

bool query_interact_with_levels(World *world, const Query *query)
{
    const Levels *levels = &world->definition->levels;
    if (query->time || query->rate)
        return world_interact_with_all(world);
    for (int i = 0; levels_ride(levels) && i < levels->names.count; i++) {
        if (is_chosen(query, levels, i))
            world_interact_with_level(world, world_caller(world), i);
    }
    return !world->has_left_subset;
}

static LevelSet levels_at(const HistoryTime *moment, const Levels *levels, Arena *scratch)
{
    if (moment->is_present || !levels_ride(levels))
        return moment->is_present ? world_placed_levels(moment->world, scratch) : levels->fixed;
    PlacedLevel *placed = ARENA_TAKE(scratch, PlacedLevel, levels->names.count);
    int count = 0;
    for (int i = 0; i < levels->names.count; i++) {
        const Level *level = &levels->items[i];
        ActorSample carrier;
        if (!level->actor)
            placed[count++] = *level_set_find(levels->fixed, i);
        else if (history_time_seek_actor(moment, level->actor, &carrier))
            placed[count++] = level_place_on(levels, i, carrier.placement, carrier.from->id);
    }
    return (LevelSet){placed, count};
}

static bool sweep_level(LevelSet set, const PlacedLevel *level, const QueryShape *volume,
                        LevelHit *hit)
{
    LevelSet own = {level, 1};
    DVec3 origin = volume->origin, direction = volume->direction;
    double radius = volume->shape.radius;
    if (level_overlap(own, &(Convex){origin, .radius = level_core_radius(radius)}, origin, hit)) {
        hit->distance = 0;
        hit->normal = point_scale(direction, -1);
        return true;
    }
    bool is_hit =
        level_sweep(own, &(LevelCapsule){origin, origin, radius}, direction, volume->length, hit);
    /* So small a sphere would fit through a gap that stops a ray. */
    LevelHit ray;
    if (radius > LEVEL_GAP / 2 || !level_ray_at(set, level, origin, direction, hit->distance, &ray))
        return is_hit;
    double sooner = radius / -point_dot(ray.normal, direction);
    *hit = ray;
    hit->distance = MAX(ray.distance - sooner, 0);
    return true;
}

static bool meet_level(const Query *query, const QueryShape *volume, LevelSet set, int index,
                       LevelHit *hit)
{
    const PlacedLevel *level = &set.items[index];
    if (query->kind == QUERY_OVERLAP)
        return level_overlap((LevelSet){level, 1}, &volume->shape, volume->origin, hit);
    if (volume->shape.radius > 0)
        return sweep_level(set, level, volume, hit);
    return level_ray_at(set, level, volume->origin, volume->direction, volume->length, hit);
}

Hits query_levels(const Query *query, const QueryShape *volume, const HistoryTime *moment,
                  Arena *scratch)
{
    const WorldDefinition *definition =
        moment->is_present ? moment->world->definition : history_frame_definition(moment->from);
    const Levels *levels = &definition->levels;
    LevelSet set = levels_at(moment, levels, scratch);
    Hits hits = {.items = ARENA_TAKE(scratch, Hit, set.count)};
    for (int i = 0; i < set.count; i++) {
        int index = set.items[i].level;
        LevelHit hit;
        if (is_chosen(query, levels, index) && meet_level(query, volume, set, i, &hit))
            hits.items[hits.count++] = (Hit){HIT_ON_LEVEL,
                                             index,
                                             NULL,
                                             levels->names.items[index],
                                             &levels->items[index].tags,
                                             hit.distance,
                                             hit.position,
                                             hit.normal};
    }
    return hits;
}
