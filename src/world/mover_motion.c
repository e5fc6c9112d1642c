#include "world/mover_motion.h"

#include <string.h>

#include "base/hash.h"
#include "mover/escape.h"
#include "mover/move.h"
#include "mover/vicinity.h"
#include "world/actor_table.h"
#include "world/attach.h"
#include "world/levels.h"

static const DVec3 UP = {0, 1, 0};

/* A level that comes further in a tick has been put there, and sweeps nobody along. */
static const double MAX_LEVEL_TRAVEL = 10;

static const Levels *levels_of(const Motion *motion)
{
    return &motion->actor->world->definition->levels;
}

/* By name, so that it outlasts a reload. */
static uint32_t platform_key(const Levels *levels, int level)
{
    return (uint32_t)hash_text(0, levels->names.items[level]) | 1;
}

const char *actor_platform_carrier(const Actor *actor)
{
    const Levels *levels = &actor->world->definition->levels;
    uint32_t platform = actor->character->mover ? actor->mover->platform : 0;
    for (int i = 0; platform && i < levels->names.count; i++) {
        if (platform_key(levels, i) == platform)
            return levels->items[i].actor;
    }
    return NULL;
}

static const PlacedLevel *find_platform(const Motion *motion)
{
    LevelSet levels = motion->capsule.levels;
    for (int i = 0; motion->state->platform && i < levels.count; i++) {
        const PlacedLevel *level = &levels.items[i];
        if (level->actor &&
            platform_key(levels_of(motion), level->level) == motion->state->platform)
            return level;
    }
    return NULL;
}

void motion_begin(Motion *motion, Actor *actor, Arena *scratch)
{
    MoverState *state = actor->mover;
    const double *unapplied = actor->run.state->unapplied;
    DVec3 position = point_add_scaled(point_of(actor->placement.position),
                                      (DVec3){unapplied[0], unapplied[1], unapplied[2]}, 1);
    *motion = (Motion){actor,
                       state,
                       {.shape = &actor->character->mover->shape,
                        .levels = world_levels(actor->world, actor, scratch),
                        .ignored_level = -1,
                        .scratch = scratch,
                        .position = position,
                        .footing = {state->normal, state->tread, state->footing, -1}},
                       actor->placement.rotation};
    const PlacedLevel *platform = find_platform(motion);
    motion->capsule.footing.level = platform ? platform->level : -1;
}

static void keep_footing(const Motion *motion)
{
    MoverState *state = motion->state;
    const Footing *footing = &motion->capsule.footing;
    state->normal = footing->normal;
    state->tread = footing->height;
    state->footing = footing->kind;
    const PlacedLevel *level = footing->level >= 0 && levels_ride(levels_of(motion))
                                   ? level_set_find(motion->capsule.levels, footing->level)
                                   : NULL;
    bool rides = level && level->actor;
    state->platform = rides ? platform_key(levels_of(motion), level->level) : 0;
    state->platform_was = rides ? level->placement : (Placement){0};
}

/* What rounding takes off its position is kept, as actor_displace does. */
void motion_end(Motion *motion)
{
    keep_footing(motion);
    DVec3 at = motion->capsule.position;
    if (!(point_dot(at, at) <= MAX_POSITION * MAX_POSITION))
        return;
    Vec3 position = VEC3((float)at.x, (float)at.y, (float)at.z);
    DVec3 left = point_sub(at, point_of(position));
    memcpy(motion->actor->run.state->unapplied, &left, sizeof left);
    actor_place(motion->actor, (Placement){position, motion->rotation}, false);
}

static void meet_floor(Motion *motion, double tolerance)
{
    Capsule *capsule = &motion->capsule;
    bool stands = capsule->position.y <= motion->state->floor + tolerance;
    capsule->footing = stands ? (Footing){UP, 0, FOOTING_GROUND, -1} : (Footing){.level = -1};
    capsule->position.y = stands ? motion->state->floor : capsule->position.y;
}

/* With no level, only neighbours are in the way. */
static void move_freely(Motion *motion, DVec3 step)
{
    Capsule *capsule = &motion->capsule;
    step.y = MAX(step.y, motion->state->floor - capsule->position.y);
    if (capsule->find_neighbours)
        capsule_slide(capsule, step);
    else
        capsule->position = point_add_scaled(capsule->position, step, 1);
}

void motion_move(Motion *motion, DVec3 step)
{
    if (levels_of(motion)->names.count) {
        capsule_move(&motion->capsule, step);
        return;
    }
    move_freely(motion, step);
    meet_floor(motion, step.y > 0 ? -CONTACT_TOLERANCE : CONTACT_TOLERANCE);
}

void motion_slide(Motion *motion, DVec3 step)
{
    if (levels_of(motion)->names.count)
        capsule_slide(&motion->capsule, step);
    else
        move_freely(motion, step);
}

void motion_probe(Motion *motion)
{
    if (levels_of(motion)->names.count) {
        capsule_probe(&motion->capsule);
        return;
    }
    motion->state->floor = MIN(motion->capsule.position.y, 0);
    meet_floor(motion, 0);
}

/* Where a point that was fixed to the level at the placement `was` is now. */
static DVec3 carried_by(const PlacedLevel *level, Placement was, DVec3 point)
{
    Basis from = basis_of(was), back = basis_inverse(&from);
    return basis_point(&level->to_world, basis_point(&back, point));
}

static void slide_past(Capsule *capsule, const PlacedLevel *level, DVec3 step)
{
    capsule->ignored_level = level->level;
    capsule_slide(capsule, step);
    capsule->ignored_level = -1;
}

/* It stays upright, and takes only the platform's turn about the vertical. */
static void ride(Motion *motion)
{
    Capsule *capsule = &motion->capsule;
    const PlacedLevel *level = find_platform(motion);
    Placement was = motion->state->platform_was;
    if (!level || memcmp(&was, &level->placement, sizeof was) == 0)
        return;
    DVec3 from = capsule->position;
    slide_past(capsule, level, point_sub(carried_by(level, was, from), from));
    Quat turn = quat_mul(level->placement.rotation, quat_inverse(was.rotation));
    if (turn.y != 0)
        motion->rotation =
            quat_normalize(quat_mul((Quat){{0, turn.y, 0, turn.w}}, motion->rotation));
    motion->state->carried =
        point_add_scaled(motion->state->carried, point_sub(capsule->position, from), 1);
}

void motion_catch_up(Motion *motion)
{
    ride(motion);
    if (motion->state->is_placed) {
        motion->state->is_placed = false;
        /* After a reload, a probe would end a fall with no landing, or start one from a crease. */
        if (motion->state->momentum.y == 0 && motion->capsule.footing.kind != FOOTING_WEDGED)
            motion_probe(motion);
        /* On a slope or a step it has only to be lifted. */
        if (motion->capsule.footing.kind)
            motion_move(motion, (DVec3){0});
        DVec3 from = motion->capsule.position;
        capsule_escape(&motion->capsule);
        if (motion->state->momentum.y <= 0 &&
            memcmp(&from, &motion->capsule.position, sizeof from) != 0)
            motion_probe(motion);
    }
}

/* Seen from the level, the capsule comes from where the level would have carried it. */
static void give_way_to(Motion *motion, const PlacedLevel *level, Placement was)
{
    Capsule *capsule = &motion->capsule;
    DVec3 from = carried_by(level, was, capsule->position),
          way = point_sub(capsule->position, from);
    double length = point_length(way);
    LevelCapsule shape = capsule_at(capsule->shape, from);
    LevelHit hit;
    if (length < capsule->shape->radius / 4 || length > MAX_LEVEL_TRAVEL)
        return;
    /* Thinner, so that what it only touches, or is already crushed by, does not count. */
    shape.radius /= 2;
    if (level_sweep((LevelSet){level, 1}, &shape, point_scale(way, 1 / length), length, &hit) &&
        hit.distance > 0) {
        double depth = -point_dot(way, hit.normal) * (1 - hit.distance / length) + shape.radius;
        slide_past(capsule, level, point_scale(hit.normal, depth));
    }
}

void motion_give_way(Motion *motion)
{
    LevelSet levels = motion->capsule.levels;
    for (int i = 0; levels_ride(levels_of(motion)) && i < levels.count; i++) {
        const PlacedLevel *level = &levels.items[i];
        if (!level->actor || level->level == motion->capsule.footing.level)
            continue;
        const Actor *carrier = world_actor_with_id(motion->actor->world, level->actor);
        if (memcmp(&carrier->posed_at, &carrier->placement, sizeof(Placement)) != 0)
            give_way_to(motion, level,
                        placement_compose(carrier->posed_at,
                                          levels_of(motion)->items[level->level].placement));
    }
}

void motion_follow(Motion *motion, LevelSet before)
{
    Capsule *capsule = &motion->capsule;
    ride(motion);
    for (int i = 0; i < capsule->levels.count; i++) {
        const PlacedLevel *level = &capsule->levels.items[i];
        Placement was = level_set_find(before, level->level)->placement;
        if (level->level == capsule->footing.level ||
            memcmp(&was, &level->placement, sizeof was) == 0)
            continue;
        give_way_to(motion, level, was);
        /* No step follows that would end what overlap is left. */
        LevelCapsule shape = capsule_at(capsule->shape, capsule->position);
        LevelHit hit;
        if (level_nearest((LevelSet){level, 1}, &shape, -CONTACT_TOLERANCE, &hit))
            capsule_make_way(capsule);
    }
}
