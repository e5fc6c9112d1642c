#include "hits/query_check.h"

#include <limits.h>

#include "world/actor.h"

static DVec3 point_at(const double *numbers)
{
    return (DVec3){numbers[0], numbers[1], numbers[2]};
}

static bool check_place(const char *what, const double *numbers, Error *err)
{
    return !numbers || point_length(point_at(numbers)) <= MAX_POSITION ||
           FAIL(err, "%s must be finite, and within 1e9 m of the origin", what);
}

static bool check_metres(const char *what, const double *numbers, int count, Error *err)
{
    for (int i = 0; numbers && i < count; i++) {
        if (!(numbers[i] >= 0 && numbers[i] <= MAX_POSITION))
            return FAIL(err, "%s must be from 0 to 1e9 metres", what);
    }
    return true;
}

static bool aim_volume(const Query *query, QueryShape *volume, Error *err)
{
    DVec3 way = point_at(query->direction);
    double largest = fmax(fabs(way.x), fmax(fabs(way.y), fabs(way.z)));
    way = (DVec3){way.x / largest, way.y / largest, way.z / largest};
    if (!isfinite(point_length(way)))
        return FAIL(err, "direction must be finite, and not zero");
    if (query->distance && !(*query->distance >= 0))
        return FAIL(err, "distance must be 0 or more metres");
    volume->direction = point_scale(way, 1 / point_length(way));
    volume->length = fmin(query->distance ? *query->distance : INFINITY, 4 * MAX_POSITION);
    return true;
}

static bool shape_box(const Query *query, Convex *box, Error *err)
{
    const double *q = query->rotation ? query->rotation : (const double[]){0, 0, 0, 1};
    Quat turn = {{(float)q[0], (float)q[1], (float)q[2], (float)q[3]}};
    if (!(quat_dot(turn, turn) > 1e-12f && quat_dot(turn, turn) < 1e12f))
        return FAIL(err, "rotation must be a quaternion [x, y, z, w] that is finite and not zero");
    Basis basis = basis_of((Placement){.rotation = turn});
    for (; box->axis_count < 3; box->axis_count++)
        box->axes[box->axis_count] =
            point_scale(basis.axes[box->axis_count], query->size[box->axis_count] / 2);
    return true;
}

static bool shape_volume(const Query *query, QueryShape *volume, Error *err)
{
    if (query->size ? query->radius || query->to : !query->radius || query->rotation)
        return FAIL(err, "an overlap needs `radius` (with `to` for a capsule), or else `size` "
                         "(with `rotation`) for a box");
    if (query->to)
        volume->shape = convex_capsule(volume->origin, point_at(query->to), *query->radius);
    return !query->size || shape_box(query, &volume->shape, err);
}

static bool make_volume(const Query *query, QueryShape *volume, Error *err)
{
    bool overlaps = query->kind == QUERY_OVERLAP;
    if (!check_place(overlaps ? "position" : "origin", query->origin, err) ||
        !check_place("to", query->to, err) || !check_metres("radius", query->radius, 1, err) ||
        !check_metres("size", query->size, 3, err))
        return false;
    DVec3 origin = point_at(query->origin);
    *volume =
        (QueryShape){{origin, .radius = query->radius ? *query->radius : 0}, .origin = origin};
    return (overlaps ? shape_volume : aim_volume)(query, volume, err);
}

static bool read_limit(const double *given, int *limit, Error *err)
{
    if (given && !(*given >= 1 && *given == floor(*given)))
        return FAIL(err, "limit must be a whole number, 1 or more");
    *limit = given && *given < INT_MAX ? (int)*given : INT_MAX;
    return true;
}

static bool has_tag(const WorldDefinition *definition, const char *tag)
{
    for (int i = 0; i < definition->character_names.count; i++) {
        const Hitboxes *hitboxes = &definition->characters[i].hitboxes;
        for (int j = 0; j < hitboxes->names.count; j++) {
            if (names_find(&hitboxes->items[j].tags, tag) >= 0)
                return true;
        }
    }
    return false;
}

static bool report_tag(const WorldDefinition *definition, const char *tag, Error *err)
{
    LIST(const char *) all = {0};
    for (int i = 0; i < definition->character_names.count; i++) {
        const Hitboxes *hitboxes = &definition->characters[i].hitboxes;
        for (int j = 0; j < hitboxes->names.count; j++) {
            for (int k = 0; k < hitboxes->items[j].tags.count; k++)
                LIST_PUSH(all, hitboxes->items[j].tags.items[k]);
        }
    }
    names_report(all.items, all.count, "tag", tag, err);
    free((void *)all.items);
    return false;
}

/* A misspelt one would make every shot miss. */
static bool check_tags(const World *world, const Names *tags, Error *err)
{
    for (int i = 0; i < tags->count; i++) {
        if (!has_tag(world->definition, tags->items[i]))
            return report_tag(world->definition, tags->items[i], err);
    }
    return true;
}

static bool check_levels(const World *world, const Names *chosen, Error *err)
{
    for (int i = 0; chosen && i < chosen->count; i++) {
        if (names_require(&world->definition->levels.names, "level", chosen->items[i], err) < 0)
            return false;
    }
    return true;
}

bool query_check(const World *world, const Query *query, QueryShape *volume, int *limit, Error *err)
{
    return make_volume(query, volume, err) && read_limit(query->limit, limit, err) &&
           check_tags(world, &query->tags, err) && check_levels(world, query->levels, err);
}
