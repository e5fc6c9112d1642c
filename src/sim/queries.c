/* The host's rays, sweeps and overlaps. */
#include "hits/query.h"
#include "sim/handle.h"

static bool read_names(AnimdSim *sim, const char *what, const char *const *given, int count,
                       Names *names)
{
    bool are_given = count == 0 || (count > 0 && given);
    for (int i = 0; are_given && i < count; i++)
        are_given = given[i] != NULL;
    if (are_given && count)
        *names = names_build(&sim->scratch, given, count);
    return are_given || FAIL(sim_error(sim), "argument '%s' must hold %d strings", what, count);
}

static bool check_arguments(AnimdSim *sim, const AnimdSimQuery *query)
{
    if (!sim_require(sim, query->origin, "origin"))
        return false;
    if (query->kind == ANIMD_SIM_OVERLAP)
        return (!query->direction && !query->distance) ||
               FAIL(sim_error(sim), "an overlap takes no 'direction' or 'distance'");
    if (query->to || query->size || query->rotation)
        return FAIL(sim_error(sim), "only an overlap takes 'to', 'size' or 'rotation'");
    if (query->kind == ANIMD_SIM_RAYCAST && query->radius)
        return FAIL(sim_error(sim), "a ray takes no 'radius'; use ANIMD_SIM_SWEEP");
    return sim_require(sim, query->direction, "direction") &&
           (query->kind == ANIMD_SIM_RAYCAST || sim_require(sim, query->radius, "radius"));
}

static AnimdSimHit describe(const Hit *hit)
{
    return (AnimdSimHit){.actor = hit->actor,
                         .hitbox = hit->actor ? hit->name : NULL,
                         .level = hit->actor ? NULL : hit->name,
                         .tags = hit->tags->items,
                         .tag_count = hit->tags->count,
                         .distance = hit->distance,
                         .position = {hit->position.x, hit->position.y, hit->position.z},
                         .normal = {hit->normal.x, hit->normal.y, hit->normal.z}};
}

static bool run_query(AnimdSim *sim, const AnimdSimQuery *given, const AnimdSimHit **hits,
                      int32_t *count)
{
    static const QueryKind kinds[] = {[ANIMD_SIM_RAYCAST] = QUERY_RAY,
                                      [ANIMD_SIM_SWEEP] = QUERY_SWEEP,
                                      [ANIMD_SIM_OVERLAP] = QUERY_OVERLAP};
    if (given->kind < 0 || given->kind >= COUNT_OF(kinds))
        return FAIL(sim_error(sim), "a query's kind is ANIMD_SIM_RAYCAST, _SWEEP or _OVERLAP");
    if (!check_arguments(sim, given))
        return false;
    double limit = given->limit;
    Names levels = {0};
    bool skips_levels = given->skips & ANIMD_SIM_SKIP_LEVELS;
    Query query = {.kind = kinds[given->kind],
                   .origin = given->origin,
                   .direction = given->direction,
                   .distance = given->distance,
                   .radius = given->radius,
                   .to = given->to,
                   .size = given->size,
                   .rotation = given->rotation,
                   .time = given->time,
                   .rate = given->rate,
                   .limit = given->limit ? &limit : NULL,
                   .levels = skips_levels || given->level_count ? &levels : NULL,
                   .skips_hitboxes = given->skips & ANIMD_SIM_SKIP_HITBOXES};
    Hits found;
    if (!read_names(sim, "ignore", given->ignore, given->ignore_count, &query.ignore) ||
        !read_names(sim, "tags", given->tags, given->tag_count, &query.tags) ||
        (!skips_levels && !read_names(sim, "levels", given->levels, given->level_count, &levels)) ||
        !world_query(sim->world, &query, &sim->scratch, &found, sim_error(sim)))
        return false;
    AnimdSimHit *listed = ARENA_TAKE(sim_new_result(sim, RESULT_HITS), AnimdSimHit, found.count);
    for (int i = 0; i < found.count; i++)
        listed[i] = describe(&found.items[i]);
    *hits = listed;
    *count = found.count;
    return true;
}

AnimdSimStatus animd_sim_query(AnimdSim *sim, const AnimdSimQuery *query, const AnimdSimHit **hits,
                               int32_t *count)
{
    SIM_RETURN(sim, sim_require(sim, query, "query") && sim_require(sim, hits, "hits") &&
                        sim_require(sim, count, "count") && run_query(sim, query, hits, count));
}
