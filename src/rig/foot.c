/* Moves a foot over the ground. It rises for a step that it is heading for, and slows down for one
 * that comes too soon, so it neither jumps onto the step nor passes through it. */
#include "rig/foot.h"

#include <assert.h>

#include "rig/angles.h"

#define UP VEC3(0, 1, 0)

/* Bounds, in leg lengths and seconds. A `smooth` below BOUNDED_SMOOTH quickens them in proportion.
 */
static const float MAX_SPEED = 2.2f, MAX_ACCELERATION = 45, BOUNDED_SMOOTH = 0.05f;

/* Of steep stairs. */
static const float STAIR_SLOPE = 0.7f;

/* The ground is sampled this many times along a foot's velocity, this many seconds apart. The foot
 * plans to rise at a part of its greatest speed, which leaves it time to accelerate. */
enum { PROBES = 5 };
static const float PROBE_SECONDS = 0.04f, PLANNED_SPEED = 0.5f;

/* A foot that is slower than over these last seconds is about to land. Each probe's spacing then
 * shrinks by this multiple of the speed that it has lost, so it does not rise for a step beyond. */
static const float RECENT = 0.08f, SLOWING = 2;

/* In leg lengths: the least rise that is a step, and the furthest that one holds a foot back. */
static const float MIN_STEP = 0.01f, MAX_HELD = 0.6f;

/* A foot takes these seconds to regain its speed after a stop, and then catches up by at most this
 * many leg lengths in a second. */
static const float RESTART = 0.08f, CATCH_UP = 1.2f;

/* A foot that is too low for a step by less than this part of its move is lifted, which shows less
 * than a stop would. */
static const float GRAZE = 0.25f;

/* In leg lengths above the pelvis's floor. */
static const float MAX_FOLD = 0.55f;

/* The ground that supports a foot. */
typedef struct {
    Ground ground;
    bool is_found;
} Support;

/* What the ground that a foot is heading for asks of it now. */
typedef struct {
    float floor; /* at least */
    float pace;  /* the part of its move that leaves it the time to rise */
} Plan;

static float per_second(const LegTick *tick)
{
    return tick->latching->seconds > 0 ? 1 / tick->latching->seconds : 0;
}

FootBounds leg_tick_bounds(const LegTick *tick, float speed)
{
    assert(leg_tick_is_smoothed(tick));
    float haste = CLAMP(BOUNDED_SMOOTH / tick->feet->smooth, 1, 1e3f);
    float unit = tick->leg->length * haste;
    /* Faster than the actor, to make up for a late start. */
    float needed = MAX(STAIR_SLOPE * speed, 1.25f * tick->steady_climb * per_second(tick));
    return (FootBounds){MAX(MAX_SPEED * unit, needed), MAX_ACCELERATION * unit * haste};
}

float bounded_height(FootBounds bounds, float height, float speed, float goal, float seconds)
{
    float gain = bounds.acceleration * seconds;
    float up = MIN(MAX(speed, 0) + gain, bounds.speed);
    float down = MIN(MAX(-speed, 0) + gain, bounds.speed);
    return CLAMP(goal, height - down * seconds, height + up * seconds);
}

static float seconds_to_rise(FootBounds bounds, float speed, float rise)
{
    speed = MAX(speed, 0);
    float last_speed = sqrtf(speed * speed + 2 * bounds.acceleration * rise);
    return MAX((last_speed - speed) / bounds.acceleration, rise / bounds.speed);
}

static bool query_ground(const LegTick *tick, int function, Vec3 point, Ground *found)
{
    if (tick->levels.count)
        return foot_find_level_ground(tick, point, found);
    return function && tick->latching->find_ground(tick->latching->owner, function, point, found);
}

/* Of a plane, over the horizontal part of a move. */
static float rise_along(Vec3 normal, Vec3 move)
{
    return -(normal.x * move.x + normal.z * move.z) / normal.y;
}

static float within_max_step(const LegTick *tick, float height)
{
    float level = tick->latching->placement.position.y, step = tick->feet->max_step;
    return CLAMP(height, level - step, level + step);
}

static bool is_wall(const LegTick *tick, float before, float height)
{
    return height > MAX(before, tick->latching->placement.position.y) + tick->feet->max_step;
}

/* Where there is no ground, it is level with the actor. Ground under the toes that is higher than
 * the slope under the ankle, as a step is, supports the whole foot. */
static Support find_support(const LegTick *tick, const Foot *foot, Vec3 held)
{
    const Feet *feet = tick->feet;
    Vec3 offset = glms_vec3_add(foot->slip, held);
    Vec3 ankle = glms_vec3_add(tick->ankle, offset), toe = glms_vec3_add(tick->toe, offset);
    Ground ground = {(float)tick->inputs[LEG_GROUND], inputs_vector(tick->inputs + LEG_NORMAL)};
    bool is_given = tick->leg->has_ground;
    bool is_found = is_given || query_ground(tick, feet->ground_function, ankle, &ground);
    if (!is_found)
        ground = (Ground){tick->latching->placement.position.y, UP};
    Vec3 axis = vec3_unit(glms_vec3_cross(UP, ground.normal));
    double slope = glms_vec3_norm2(axis) > 0 ? quick_angle(UP, ground.normal) : 0;
    ground.normal = quat_rotate(quick_rotation(axis, MIN(slope, feet->max_tilt)), UP);

    Ground under_toe;
    Vec3 to_toe = glms_vec3_sub(tick->toe, tick->ankle);
    if (!is_given && glms_vec3_norm2(to_toe) >= 1e-8f &&
        query_ground(tick, feet->height_function, toe, &under_toe)) {
        float height = under_toe.height - rise_along(ground.normal, to_toe);
        if (height > ground.height && !is_wall(tick, ground.height, height))
            return (Support){{height, ground.normal}, true};
    }
    return (Support){ground, is_found};
}

static Plan plan_ahead(const LegTick *tick, const Foot *foot, Vec3 velocity, FootBounds bounds)
{
    Plan plan = {-INFINITY, 1};
    Vec3 spacing = glms_vec3_scale(velocity, PROBE_SECONDS);
    float least = MIN_STEP * tick->leg->length, last = foot->ground.height;
    if (tick->leg->has_ground || glms_vec3_norm(spacing) * PROBES < least)
        return plan;
    Vec3 ankle = glms_vec3_add(tick->ankle, glms_vec3_add(foot->slip, foot->held));
    Vec3 to_toe = glms_vec3_sub(tick->toe, tick->ankle);
    Vec3 direction = glms_vec3_dot(velocity, to_toe) > 0 ? to_toe : VEC3(0, 0, 0);
    float slowing = MAX(foot->recent_speed / glms_vec3_norm(velocity) - 1, 0) * SLOWING;
    for (int i = 0; i < PROBES; i++) {
        direction =
            glms_vec3_add(direction, glms_vec3_scale(spacing, MAX(1 - slowing * (float)i, 0)));
        Ground ahead;
        if (!query_ground(tick, tick->feet->height_function, glms_vec3_add(ankle, direction),
                          &ahead))
            continue;
        float height = ahead.height - rise_along(foot->ground.normal, direction);
        if (is_wall(tick, last, height))
            break;
        last = height;
        /* Its edge is somewhere after the probe before. */
        float soonest = PROBE_SECONDS * (float)i, likely = soonest + PROBE_SECONDS / 2;
        float clear = within_max_step(tick, height - tick->lift);
        float rise = clear - foot_floor(foot);
        plan.floor = MAX(plan.floor, clear - PLANNED_SPEED * bounds.speed * soonest);
        if (rise > least)
            plan.pace = MIN(plan.pace, likely / seconds_to_rise(bounds, foot->speed, rise));
    }
    return plan;
}

/* Whether the foot has met `support` by moving onto a step, and not because the ground rose. If so,
 * changes the last tick's `held` to take back the move, and `support` to what is there. */
static bool find_step_retreat(const LegTick *tick, const Foot *foot, Vec3 *held, Support *support)
{
    float length = tick->leg->length;
    const Vec3 moves[] = {tick->toe_move, tick->ankle_move};
    for (int i = 0; i < COUNT_OF(moves) && glms_vec3_norm(moves[i]) <= MAX_HELD * length; i++) {
        /* A little more, so that rounding cannot leave it over the edge. */
        Vec3 back = glms_vec3_sub(*held, glms_vec3_scale(moves[i], 1.01f));
        Support before = find_support(tick, foot, back);
        float slope = rise_along(before.ground.normal, glms_vec3_sub(foot->held, back));
        if (support->ground.height > before.ground.height + slope + MIN_STEP * length) {
            *held = back;
            *support = before;
            return true;
        }
    }
    return false;
}

/* The floor at which the foot touches the ground. A wall's is cut short, to keep rounding small. */
static float touching_floor(const LegTick *tick, Support support)
{
    float highest = tick->latching->placement.position.y + 2 * tick->feet->max_step;
    return MIN(support.ground.height - tick->lift, highest);
}

/* That keeps the foot out of the ground, or no deeper than it was. */
static float lowest_floor(const LegTick *tick, const Foot *foot, Support support)
{
    float highest = tick->latching->placement.position.y + tick->feet->max_step;
    return MIN(touching_floor(tick, support) - foot->depth, highest);
}

/* Stops a foot that `floor` would leave in a step, and returns the least floor that it must take.
 * It is left to rise out of ground that has only now appeared, or that it cannot wait for. */
static float keep_out(const LegTick *tick, Foot *foot, Vec3 held, Support *support, float floor)
{
    float lowest = lowest_floor(tick, foot, *support);
    Support before = *support;
    if (floor >= lowest)
        return lowest;
    if (!find_step_retreat(tick, foot, &held, &before))
        return support->is_found && foot->unsupported == 0 ? lowest : floor;
    if (lowest - floor < GRAZE * glms_vec3_norm(tick->sole_move))
        return lowest;
    if (glms_vec3_norm(held) > MAX_HELD * tick->leg->length)
        return floor;
    foot->held = held;
    foot->braking = 1;
    *support = before;
    return lowest_floor(tick, foot, before);
}

static Ground smooth_ground(const LegTick *tick, Ground last, Ground ground)
{
    float kept = leg_tick_decay(tick), goal = within_max_step(tick, ground.height);
    float height = MAX(goal + kept * (last.height - goal), ground.height - tick->lift);
    Vec3 behind = glms_vec3_scale(glms_vec3_sub(last.normal, ground.normal), kept);
    return (Ground){within_max_step(tick, height), vec3_unit(glms_vec3_add(ground.normal, behind))};
}

/* This tick's move toward its animated path. A locked foot makes none. */
static Vec3 catch_up(const LegTick *tick, const Foot *foot)
{
    float behind = glms_vec3_norm(foot->held);
    if (behind == 0 || foot->lifted == 0)
        return VEC3(0, 0, 0);
    float most = CATCH_UP * tick->leg->length * tick->latching->seconds;
    return glms_vec3_scale(foot->held, -MIN(1 - leg_tick_decay(tick), most / behind));
}

/* Beyond MAX_FOLD, as on steep stairs, a foot gives up as much as half its lift. It would pass so
 * near the hip that the knee whips round. */
static float next_floor(const LegTick *tick, const Foot *foot, Ground ground, Plan plan,
                        FootBounds bounds)
{
    float height = smooth_ground(tick, foot->ground, ground).height;
    float unfolded = tick->pelvis_floor + MAX_FOLD * tick->leg->length - tick->lift;
    float goal = CLAMP(unfolded, height - tick->lift / 2, height);
    return bounded_height(bounds, foot_floor(foot), foot->speed, MAX(goal, plan.floor),
                          tick->latching->seconds);
}

/* Returns its floor. */
static float move_within_bounds(const LegTick *tick, Foot *foot, Support *support)
{
    float seconds = tick->latching->seconds;
    Vec3 was_held = foot->held, extra = catch_up(tick, foot);
    Vec3 move = glms_vec3_add(tick->sole_move, extra);
    Vec3 velocity = glms_vec3_scale(move, per_second(tick));
    float speed = glms_vec3_norm(tick->sole_move) * per_second(tick);
    foot->recent_speed += (speed - foot->recent_speed) * MIN(seconds / RECENT, 0.5f);
    FootBounds bounds = leg_tick_bounds(tick, speed);
    Plan plan = plan_ahead(tick, foot, velocity, bounds);
    foot->braking = MAX(1 - plan.pace, foot->braking - seconds / RESTART);
    foot->held =
        glms_vec3_sub(glms_vec3_add(was_held, extra), glms_vec3_scale(move, foot->braking));

    *support = find_support(tick, foot, foot->held);
    if (!support->is_found && foot->unsupported > 0)
        foot->ground.height += tick->climb;
    float floor = next_floor(tick, foot, support->ground, plan, bounds);
    float lowest = keep_out(tick, foot, was_held, support, floor);
    /* A locked foot that rolls against a step does not climb it. */
    if (foot->lifted == 0)
        floor = next_floor(tick, foot, support->ground, plan, bounds);
    floor = MAX(floor, lowest);
    if (seconds > 0)
        foot->speed = MIN((floor - foot_floor(foot)) / seconds, bounds.speed);
    return floor;
}

static void flush_decaying(Foot *foot)
{
    foot->ground = (Ground){flush_tiny(foot->ground.height), vec3_flush_tiny(foot->ground.normal)};
    foot->held = vec3_flush_tiny(foot->held);
    foot->recent_speed = flush_tiny(foot->recent_speed);
    foot->speed = flush_tiny(foot->speed);
}

float foot_follow_ground(const LegTick *tick, Foot *foot)
{
    Support support;
    float floor;
    if (leg_tick_is_smoothed(tick)) {
        floor = move_within_bounds(tick, foot, &support);
    } else {
        foot->held = VEC3(0, 0, 0);
        foot->speed = foot->braking = foot->recent_speed = 0;
        support = find_support(tick, foot, foot->held);
        floor = within_max_step(tick, support.ground.height);
    }
    foot->ground = smooth_ground(tick, foot->ground, support.ground);
    flush_decaying(foot);
    foot->lag = flush_tiny(floor - foot->ground.height);
    foot->depth = MAX(touching_floor(tick, support) - floor, 0);
    foot->unsupported = !support.is_found;
    return within_max_step(tick, support.ground.height);
}
