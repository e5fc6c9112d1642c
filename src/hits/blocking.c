#include "hits/blocking.h"

#include "base/datum.h"
#include "level/search.h"
#include "world/actor_table.h"
#include "world/attach.h"
#include "world/levels.h"
#include "world/swings.h"

enum { PIECES = LANES - 1 };

/* Metres within which a weapon has touched. */
static const double TOLERANCE = 1e-4;

/* The least rise of the normal of a face that is ground: a slope of 45 degrees. */
static const double GROUND_NORMAL = 0.7;

/* Metres above its feet that a holder reaches from, at least. */
static const double LOWEST_REACH = 0.01;

/* Those that the weapon names, but for what its own holder carries. */
static LevelSet levels_against(Actor *actor, const Weapon *weapon, const Actor *holder,
                               Arena *scratch)
{
    World *world = actor->world;
    LevelSet all = world_placed_levels(world, scratch);
    PlacedLevel *chosen = ARENA_TAKE(scratch, PlacedLevel, weapon->level_count);
    int count = 0;
    for (int i = 0; i < weapon->level_count; i++) {
        world_interact_with_level(world, actor->id, weapon->levels[i]);
        const PlacedLevel *level = level_set_find(all, weapon->levels[i]);
        if (level && !actor_carries(holder, level->actor))
            chosen[count++] = *level;
    }
    return (LevelSet){chosen, count};
}

/* The hit's distance is a part of the way. */
static bool is_crossed(LevelSet levels, DVec3 from, DVec3 to, LevelHit *hit)
{
    DVec3 way = point_sub(to, from);
    double length = point_length(way);
    if (!(length > TOLERANCE) ||
        !level_ray(levels, from, point_scale(way, 1 / length), length, hit))
        return false;
    hit->distance /= length;
    return true;
}

static void keep_first(LevelTouch *first, double when, const LevelHit *hit)
{
    if (when < first->when || (when == first->when && level_hit_is_earlier(hit, &first->hit)))
        *first = (LevelTouch){when, *hit};
}

static bool is_ground(const LevelHit *hit, DVec3 grip)
{
    return fabs(hit->face_normal.y) > GROUND_NORMAL && hit->position.y < grip.y;
}

/* A weapon can be wholly beyond a wall when its swing begins, on an arm that went through. */
static void check_reach(Blocking *blocking, const WeaponPath *path)
{
    DVec3 grip = path->grips[0], body = path->body;
    body.y = MAX(grip.y, body.y + LOWEST_REACH);
    LevelHit hit;
    if (is_crossed(blocking->levels, body, grip, &hit) && !is_ground(&hit, body))
        keep_first(&blocking->block, 0, &hit);
    if (is_crossed(blocking->levels, grip, path->blade->centre, &hit) &&
        fabs(hit.normal.y) <= GROUND_NORMAL)
        keep_first(&blocking->block, 0, &hit);
}

typedef struct {
    Blocking *blocking;
    const WeaponPath *path;
    int piece;
} PieceSearch;

static void meet_triangle(void *context, const LevelTriangle *triangle)
{
    const PieceSearch *search = context;
    Separation contact;
    double t = convex_meet_hull(search->path->blade + search->piece, triangle->corners, 3,
                                TOLERANCE, &contact);
    if (t < 0)
        return;
    const DVec3 *grips = search->path->grips + search->piece;
    DVec3 grip = point_lerp(grips[0], grips[1], t);
    bool has_normal = point_dot(contact.normal, contact.normal) > 0;
    DVec3 face =
        triangle_facing(triangle, has_normal ? contact.normal : point_sub(grip, contact.position));
    LevelHit hit = {0,    contact.position, has_normal ? contact.normal : face,
                    face, triangle->level,  triangle->index,
                    0};
    keep_first(is_ground(&hit, grip) ? &search->blocking->graze : &search->blocking->block,
               (search->piece + t) / PIECES, &hit);
}

Blocking blocking_find(Actor *actor, const Weapon *weapon, const WeaponPath *path, Arena *scratch)
{
    Blocking blocking = {.block.when = 2, .graze.when = 2};
    if (!weapon->level_count)
        return blocking;
    blocking.levels = levels_against(actor, weapon, path->holder, scratch);
    check_reach(&blocking, path);
    for (int piece = 0; piece < PIECES && piece < blocking.block.when * PIECES; piece++) {
        LevelBox box = level_box_join(level_box_of(path->blade + piece, TOLERANCE),
                                      level_box_of(path->blade + piece + 1, TOLERANCE));
        level_visit(blocking.levels, &box, meet_triangle, &(PieceSearch){&blocking, path, piece});
        LevelHit hit;
        if (is_crossed(blocking.levels, path->grips[piece], path->grips[piece + 1], &hit) &&
            hit.distance > 0)
            keep_first(&blocking.block, (piece + hit.distance) / PIECES, &hit);
    }
    return blocking;
}

bool blocking_allows(const Blocking *blocking, const WeaponPath *path, double when, DVec3 position)
{
    if (when >= blocking->block.when || blocking->graze.when > 1)
        return when < blocking->block.when;
    int piece = MIN((int)(when * PIECES), PIECES - 1);
    DVec3 grip = point_lerp(path->grips[piece], path->grips[piece + 1], when * PIECES - piece);
    LevelHit hit;
    return !is_crossed(blocking->levels, grip, position, &hit);
}

static void add_vector(Buffer *data, const char *key, DVec3 v)
{
    datum_add_text(data, key);
    datum_add(data, (DatumItem){DATUM_VECTOR, .components = {v.x + 0.0, v.y + 0.0, v.z + 0.0}});
}

static void raise_touch(Actor *actor, int weapon, const char *event, const LevelTouch *touch)
{
    World *world = actor->world;
    const Levels *levels = &world->definition->levels;
    const Names *tags = &levels->items[touch->hit.level].tags;
    double time = ((double)world->tick - 1 + touch->when) / world->definition->tick_rate;
    Buffer *data = &world->scratch_datum;
    data->size = 0;
    datum_add(data, (DatumItem){.kind = DATUM_MAP});
    const Actor *holder = actor_parent(actor);
    if (holder && actor->character->hitboxes.weapons[weapon].holder_events.count) {
        datum_add_text(data, "holder");
        datum_add_text(data, holder->name);
    }
    datum_add_text(data, "level");
    datum_add_text(data, levels->names.items[touch->hit.level]);
    add_vector(data, "normal", touch->hit.normal);
    add_vector(data, "position", touch->hit.position);
    datum_add_text(data, "tags");
    datum_add(data, (DatumItem){.kind = DATUM_LIST});
    for (int i = 0; i < tags->count; i++)
        datum_add_text(data, tags->items[i]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    datum_add_text(data, "time");
    datum_add(data, (DatumItem){DATUM_NUMBER, .number = time});
    datum_add_text(data, "weapon");
    datum_add_text(data, actor->character->hitboxes.weapon_names.items[weapon]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    world_raise(world, actor, EVENT_PLAIN, event, buffer_bytes(data));
}

void blocking_report(const Blocking *blocking, Actor *actor, int weapon)
{
    Swing *swing = actor_swing(actor, &actor->character->hitboxes.weapons[weapon]);
    if (swing->touch == SWING_IS_FREE && blocking->graze.when < blocking->block.when) {
        swing->touch = SWING_HAS_GRAZED;
        raise_touch(actor, weapon, "weapon.grazed", &blocking->graze);
    }
    if (blocking->block.when <= 1) {
        swing->touch = SWING_IS_BLOCKED;
        raise_touch(actor, weapon, "weapon.blocked", &blocking->block);
    }
}
