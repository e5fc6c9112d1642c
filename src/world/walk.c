#include "world/walk.h"

#include "math/exact.h"
#include "world/actor.h"
#include "world/actor_block.h"
#include "world/attach.h"
#include "world/movers.h"
#include "world/time_scale.h"

/* Metres from a place that count as being there. */
static const double ARRIVED = 1e-3;

/* A walk is blocked if a whole second takes it less than this part of the way that it should. */
static const double LEAST_PROGRESS = 0.1;

typedef struct {
    double x, z, length;
} LevelOffset;

static LevelOffset offset_to(const Actor *actor, double x, double z)
{
    x -= actor->placement.position.x;
    z -= actor->placement.position.z;
    return (LevelOffset){x, z, sqrt(x * x + z * z)};
}

/* Returns false if the point's function fails. */
static bool read_offset(Actor *actor, const Value point[3], LevelOffset *offset)
{
    double at[3];
    if (!actor_try_reading(actor, point, 3, at))
        return false;
    /* Far out, only a place that floats can hold is within reach. */
    *offset = offset_to(actor, (float)at[0], (float)at[2]);
    return true;
}

/* Returns whether it now faces that way. */
static bool turn_towards(Actor *actor, const Walk *walk, LevelOffset way, double seconds)
{
    if (way.length <= ARRIVED)
        return true;
    Vec3 ahead = quat_rotate(actor->placement.rotation, walk->forward);
    double most = walk->turn_rate * seconds;
    double angle =
        exact_atan2(ahead.z * way.x - ahead.x * way.z, ahead.x * way.x + ahead.z * way.z);
    Placement placement = actor->placement;
    placement.rotation =
        quat_normalize(quat_mul(quat_from_yaw(CLAMP(angle, -most, most)), placement.rotation));
    actor_place(actor, placement, false);
    return fabs(angle) <= most;
}

void actor_show_velocity(Actor *actor, int param, double x, double z)
{
    if (param < 0)
        return;
    ParamValue velocity = {GIVEN_VECTOR, {x, 0, z}}, speed = {GIVEN_NUMBER, {sqrt(x * x + z * z)}};
    actor_write_param(actor, param,
                      actor->run.graph->params[param].kind == PARAM_VEC3 ? &velocity : &speed);
}

/* What it keeps: where it last was, and the metres by which it is over its least progress. */
enum { LAST_X, LAST_Z, SURPLUS };

void walk_begin(const Actor *actor, StepState *state)
{
    state->kept[LAST_X] = actor->placement.position.x;
    state->kept[LAST_Z] = actor->placement.position.z;
}

/* `step` is the one that it is about to take, which the next tick judges. */
static bool is_blocked(const Actor *actor, StepState *state, LevelOffset way, double step)
{
    LevelOffset back = offset_to(actor, state->kept[LAST_X], state->kept[LAST_Z]);
    double progress = -(back.x * way.x + back.z * way.z) / way.length;
    double surplus = state->kept[SURPLUS] + progress;
    bool is_due = state->elapsed >= (double)state->count + 1;
    walk_begin(actor, state);
    state->kept[SURPLUS] = (is_due ? 0 : surplus) - LEAST_PROGRESS * step;
    state->kept[SURPLUS] = CLAMP(state->kept[SURPLUS], -MAX_NUMBER, MAX_NUMBER);
    state->count = (int32_t)MIN(state->elapsed, INT32_MAX);
    return is_due && surplus < 0;
}

StepStatus walk_step(Actor *actor, const Walk *walk, StepState *state)
{
    double seconds = actor_time_step(actor);
    LevelOffset way;
    if (seconds == 0)
        return STEP_RUNNING;
    if (actor_parent(actor) || !read_offset(actor, walk->to, &way))
        return STEP_IN_OTHERWISE;
    if (way.length <= MAX(walk->within, ARRIVED)) {
        actor_show_velocity(actor, walk->velocity_param, 0, 0);
        actor_travel(actor, (const double[3]){0}, TRAVEL_STEERS);
        if (walk->face && !read_offset(actor, walk->face, &way))
            return STEP_IN_OTHERWISE;
        bool is_facing = !walk->face || turn_towards(actor, walk, way, seconds);
        return is_facing ? STEP_FINISHED : STEP_RUNNING;
    }
    double speed = graph_read(&actor->run, &walk->speed);
    double rising = walk->acceleration * MAX(state->elapsed, seconds);
    double falling = sqrt(2 * walk->acceleration * way.length);
    speed = CLAMP(speed, 0, MIN(MIN(rising, falling), way.length / seconds));
    if (is_blocked(actor, state, way, speed * seconds))
        return STEP_IN_OTHERWISE;
    double x = way.x / way.length * speed, z = way.z / way.length * speed;
    turn_towards(actor, walk, way, seconds);
    actor_show_velocity(actor, walk->velocity_param, x, z);
    actor_travel(actor, (const double[]){x * seconds, 0, z * seconds}, TRAVEL_STEERS);
    return STEP_RUNNING;
}
