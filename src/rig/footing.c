#include "rig/footing.h"

#include "base/memory.h"

/* All are parts of a body's height. Feet set its height below the first, and the hips do above the
 * second. */
static const float PLANTED = 0.05f, AIRBORNE = 0.3f;
/* Feet deeper than this are under the floor on purpose, as a swimmer's are. */
static const float SUNK = 0.15f;
/* The weight passes to an ankle that is this much lower than the other. */
static const float WEIGHT_SHIFT = 0.04f;
/* The body rises by this much before a foot is turned. */
static const float SLACK = 0.02f;
/* A foot is turned in full only if it gains this much. */
static const float WORTHWHILE = 0.1f;

static float source_clearance(const Carriage *carriage, int side, const Transform *source)
{
    const Soles *soles = &carriage->source.soles;
    return (sole_lowest(soles, side, source) - carriage->floor) / soles->height;
}

static float lower_clearance(const Carriage *carriage, const Transform *source)
{
    return fminf(source_clearance(carriage, SIDE_LEFT, source),
                 source_clearance(carriage, SIDE_RIGHT, source));
}

static float target_clearance(const Carriage *carriage, int side, const Transform *target)
{
    return sole_lowest(&carriage->target.soles, side, target) / carriage->target.soles.height;
}

static int foot_of(const Carried *body, int side)
{
    return body->avatar->bones[bone_on(side, BONE_FOOT)];
}

float footing_settle(const Carriage *carriage, const Transform *source, const Transform *target)
{
    const Carried *body = &carriage->source;
    float step =
        source[foot_of(body, SIDE_LEFT)].position.y - source[foot_of(body, SIDE_RIGHT)].position.y;
    float on_right = CLAMP(0.5f + step / (2 * WEIGHT_SHIFT * body->soles.height), 0, 1), lift = 0;
    for (int side = 0; side < 2; side++)
        lift +=
            (source_clearance(carriage, side, source) - target_clearance(carriage, side, target)) *
            (side == SIDE_RIGHT ? on_right : 1 - on_right);
    float planted = (AIRBORNE - fabsf(lower_clearance(carriage, source))) / (AIRBORNE - PLANTED);
    return lift * CLAMP(planted, 0, 1) * carriage->target.soles.height;
}

float footing_excess(const Carriage *carriage, int side, const Transform *source,
                     const Transform *target)
{
    float allowed = fminf(source_clearance(carriage, side, source), 0) - SLACK;
    return (allowed - target_clearance(carriage, side, target)) * carriage->target.soles.height;
}

/* A foot that is well past upright, as when kneeling, is left to lie. */
float footing_freedom(const Carriage *carriage, int side, const Transform *target, float gain)
{
    const Carried *body = &carriage->target;
    Quat turn = avatar_turn(body->avatar, target, foot_of(body, side));
    float level = quat_rotate(turn, VEC3(0, 1, 0)).y;
    return CLAMP(1 + 1.5f * level, 0, 1) * CLAMP(gain / (WORTHWHILE * body->soles.height), 0, 1);
}

float footing_clear(const Carriage *carriage, const Transform *source, const Transform *target)
{
    float clearance = lower_clearance(carriage, source);
    float least = fminf(fmaxf(2 * (clearance + SUNK), clearance), 0);
    const Soles *soles = &carriage->target.soles;
    return fmaxf(least * soles->height - soles_lowest(soles, target), 0);
}
