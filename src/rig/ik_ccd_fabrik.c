/* CCD and FABRIK. Each gives a chain its shape within a few passes and then crawls, above all near
 * full reach or against a limit, so damped least squares closes what gap they leave. */
#include <string.h>

#include "rig/angles.h"
#include "rig/ik_chain.h"

/* As parts of the chain's length: a gap that is closed, and a gain that is not worth going on for.
 */
static const float CLOSED = 1e-5f, STALLED = 1e-7f;

/* A pass or a step that closes less than this part of the gap is a sign to stop. */
static const float CRAWL = 1e-3f;

/* As a part of the chain's length: a bulge that shows which way the chain bends. */
static const float CLEAR_BULGE = 0.02f;

enum { MAX_CLOSING_STEPS = 64, MAX_CRAWLS = 4, FRESH_STARTS = 6 };

typedef struct {
    const IkChain *chain;
    IkWorkChain *limb;
    int tip;
    Vec3 goal;
    float length;
    Vec3 *points; /* room for one for each joint */
    Arena *scratch;
} Solving;

static Vec3 gap_of(const Solving *s)
{
    return glms_vec3_sub(s->goal, work_chain_position(s->limb, s->tip));
}

static bool is_hinge(const Solving *s, int at)
{
    return s->chain->limits && s->chain->limits[at].kind == LIMIT_HINGE;
}

static Vec3 pin_of(const Solving *s, int at)
{
    const JointLimit *limit = &s->chain->limits[at];
    return affine_axis(&s->limb->above[at], quat_rotate(limit->rest, limit->axis));
}

static bool hold_in_limit(const Solving *s, int at)
{
    return s->chain->limits &&
           joint_limit_apply(&s->chain->limits[at], &s->limb->local[at].rotation);
}

/* Rotates a joint, as far as it may, to carry the point `from` towards `to`. */
static void aim(const Solving *s, int at, Vec3 from, Vec3 to)
{
    Vec3 pin = VEC3(0, 0, 0);
    from = glms_vec3_sub(from, work_chain_position(s->limb, at));
    to = glms_vec3_sub(to, work_chain_position(s->limb, at));
    if (is_hinge(s, at)) {
        pin = pin_of(s, at);
        from = vec3_across(from, pin);
        to = vec3_across(to, pin);
    }
    if (MIN(glms_vec3_norm(from), glms_vec3_norm(to)) > CLOSED * s->length)
        work_chain_aim(s->limb, at, from, to, pin);
    hold_in_limit(s, at);
    work_chain_refresh(s->limb, at, at + 1);
}

static void ccd_pass(const Solving *s)
{
    Vec3 tip = work_chain_position(s->limb, s->tip);
    for (int at = s->tip - 1; at >= 0; at--) {
        const Affine *own = &s->limb->above[at + 1];
        Vec3 carried = affine_local_point(own, tip);
        aim(s, at, tip, s->goal);
        tip = affine_point(own, carried);
    }
    work_chain_refresh(s->limb, 0, s->limb->count);
}

/* Points each bone at the next of `points`, from the root out. */
static void follow_points(const Solving *s)
{
    for (int at = 0; at < s->tip; at++) {
        work_chain_refresh(s->limb, at, at + 2);
        aim(s, at, work_chain_position(s->limb, at + 1), s->points[at + 1]);
    }
    work_chain_refresh(s->limb, s->tip, s->limb->count);
}

static void fabrik_pass(const Solving *s)
{
    s->points[s->tip] = s->goal;
    for (int at = s->tip - 1; at > 0; at--) {
        Vec3 back = vec3_unit(glms_vec3_sub(work_chain_position(s->limb, at), s->points[at + 1]));
        float bone = glms_vec3_norm(work_chain_span(s->limb, at, at + 1));
        s->points[at] = glms_vec3_add(s->points[at + 1], glms_vec3_scale(back, bone));
    }
    follow_points(s);
}

/* A straight chain that points at a nearer target has no reason to fold one way or the other, and
 * so would not. It is curved a little first. */
static void bend_if_straight(const Solving *s)
{
    Vec3 span = work_chain_span(s->limb, 0, s->tip);
    Vec3 direction = glms_vec3_sub(s->goal, work_chain_position(s->limb, 0));
    float slack = 1 - glms_vec3_norm(direction) / s->length;
    float straight = 1 - (1 - glms_vec3_norm(span) / s->length) / 0.002f;
    float in_line =
        1 - glms_vec3_norm(glms_vec3_cross(vec3_unit(span), vec3_unit(direction))) / 0.05f;
    if (slack <= 0 || straight <= 0 || in_line <= 0)
        return;
    double angle = 3 * sqrt((double)slack) * straight * in_line / s->tip;
    for (int at = s->tip - 1; at > 0; at--) {
        Vec3 axis = affine_axis(&s->limb->above[at], s->chain->folds[at]);
        if (is_hinge(s, at)) {
            const JointLimit *limit = &s->chain->limits[at];
            axis = glms_vec3_scale(pin_of(s, at), limit->max >= -limit->min ? 1 : -1);
        }
        work_chain_rotate(s->limb, at, quick_rotation(axis, angle));
        hold_in_limit(s, at);
    }
    work_chain_refresh(s->limb, 1, s->limb->count);
}

/* The rotation, as an axis times an angle, that a force on the tip gives one joint. */
static Vec3 rotation_from_force(const Solving *s, int at, Vec3 force)
{
    Vec3 torque = glms_vec3_cross(work_chain_span(s->limb, at, s->tip), force);
    return is_hinge(s, at) ? glms_vec3_sub(torque, vec3_across(torque, pin_of(s, at))) : torque;
}

static Vec3 tip_motion(const Solving *s, const float *freedom, float damping, Vec3 force)
{
    Vec3 motion = glms_vec3_scale(force, damping * s->length * s->length);
    for (int at = 0; at < s->tip; at++) {
        Vec3 moved = glms_vec3_cross(rotation_from_force(s, at, force),
                                     work_chain_span(s->limb, at, s->tip));
        motion = glms_vec3_add(motion, glms_vec3_scale(moved, freedom[at]));
    }
    return motion;
}

/* A joint that runs into its limit is asked for less in the next step. */
static void closing_step(const Solving *s, float *freedom, float damping)
{
    float unit = 1 / (s->length * s->length);
    Affine response = {.x = tip_motion(s, freedom, damping, VEC3(unit, 0, 0)),
                       .y = tip_motion(s, freedom, damping, VEC3(0, unit, 0)),
                       .z = tip_motion(s, freedom, damping, VEC3(0, 0, unit))};
    Vec3 force = glms_vec3_scale(affine_local_vector(&response, gap_of(s)), unit);
    for (int at = 0; at < s->tip; at++) {
        Vec3 half = glms_vec3_scale(rotation_from_force(s, at, force), freedom[at] / 2);
        work_chain_rotate(s->limb, at, (Quat){{half.x, half.y, half.z, 1}});
        freedom[at] = hold_in_limit(s, at) ? freedom[at] / 4 : MIN(freedom[at] * 2, 1);
    }
    work_chain_refresh(s->limb, 0, s->limb->count);
}

/* Returns whether it is closed, or as good as. */
static bool close_gap(const Solving *s)
{
    size_t size = sizeof(Transform) * (size_t)s->limb->count;
    Transform *best = arena_copy(s->scratch, s->limb->local, size);
    float *freedom = ARENA_TAKE(s->scratch, float, s->tip);
    for (int at = 0; at < s->tip; at++)
        freedom[at] = 1;
    int crawls = 0;
    float gap = glms_vec3_norm(gap_of(s)), damping = 0.01f;
    for (int step = 0; step < MAX_CLOSING_STEPS && gap > CLOSED * s->length && damping < 1e3f;
         step++) {
        closing_step(s, freedom, damping);
        float left = glms_vec3_norm(gap_of(s));
        if (left < gap - STALLED * s->length) {
            if (gap - left < CRAWL * gap && ++crawls == MAX_CRAWLS)
                break;
            gap = left;
            damping = MAX(damping / 4, 1e-6f);
            memcpy(best, s->limb->local, size);
            continue;
        }
        damping *= 4;
        memcpy(s->limb->local, best, size);
        work_chain_refresh(s->limb, 0, s->limb->count);
    }
    return gap <= 20 * CLOSED * s->length;
}

/* One of a series of poses that are spread over what the joints can do. */
static void restart_pose(const Solving *s, int attempt)
{
    for (int at = 0; at < s->tip; at++) {
        /* Steps of the golden ratio leave no large gap, however few are taken. */
        double part = fmod(0.5 + 0.6180339887 * attempt * (at + 1), 1);
        Quat *rotation = &s->limb->local[at].rotation;
        if (is_hinge(s, at)) {
            const JointLimit *limit = &s->chain->limits[at];
            double angle = limit->min + part * (limit->max - limit->min);
            *rotation = quat_mul(limit->rest, quick_rotation(limit->axis, angle));
        } else if (s->chain->limits && s->chain->limits[at].kind == LIMIT_CONE) {
            *rotation = s->chain->limits[at].rest;
        } else if (at > 0) {
            *rotation = quat_mul(quick_rotation(s->chain->folds[at], (part - 0.25) * 2), *rotation);
        }
    }
    work_chain_refresh(s->limb, 0, s->limb->count);
}

/* Limits, and a chain that has folded flat, can be trapped short of a target that is within reach.
 * Unless another start does reach it, the nearest to the animated pose is kept. */
static void try_other_starts(const Solving *s)
{
    bool all_cones = s->chain->limits;
    for (int at = 0; all_cones && at < s->tip; at++)
        all_cones = s->chain->limits[at].kind == LIMIT_CONE;
    if (glms_vec3_distance(s->goal, work_chain_position(s->limb, 0)) > s->length)
        return;
    size_t size = sizeof(Transform) * (size_t)s->limb->count;
    const Transform *trapped = arena_copy(s->scratch, s->limb->local, size);
    for (int attempt = 0; attempt < (all_cones ? 1 : FRESH_STARTS); attempt++) {
        restart_pose(s, attempt);
        if (close_gap(s))
            return;
        memcpy(s->limb->local, trapped, size);
    }
}

/* Swings the whole chain about the line to its tip, so that it bulges toward `side`. A chain that
 * is nearly straight hardly has a bulge, and is swung less. */
static void face_pole(const Solving *s, Vec3 side)
{
    Vec3 line = vec3_unit(work_chain_span(s->limb, 0, s->tip)), bulge = VEC3(0, 0, 0);
    for (int at = 1; at < s->tip; at++)
        bulge = glms_vec3_add(bulge, vec3_across(work_chain_span(s->limb, 0, at), line));
    double share = MIN(glms_vec3_norm(bulge) / (CLEAR_BULGE * s->length), 1);
    work_chain_rotate(s->limb, 0, quick_rotation(line, share * angle_about(bulge, side, line)));
    bool is_held = hold_in_limit(s, 0);
    work_chain_refresh(s->limb, 0, s->limb->count);
    if (is_held)
        close_gap(s);
}

static void solve(const IkChain *chain, IkWorkChain *limb, const IkRequest *request,
                  void (*pass)(const Solving *), Arena *scratch)
{
    Vec3 goal = request->point;
    Solving s = {chain,  limb, limb->count - 1, goal, 0, ARENA_TAKE(scratch, Vec3, limb->count),
                 scratch};
    for (int at = 0; at < s.tip; at++) {
        s.length += glms_vec3_norm(work_chain_span(limb, at, at + 1));
        s.points[at + 1] = goal;
        hold_in_limit(&s, at);
    }
    if (s.length == 0)
        return;
    if (!chain->limits && glms_vec3_distance(goal, work_chain_position(limb, 0)) >= s.length) {
        follow_points(&s);
        return;
    }
    work_chain_refresh(limb, 0, limb->count);
    for (int i = 0; i < chain->iterations && glms_vec3_norm(gap_of(&s)) > CLOSED * s.length; i++) {
        float gap = glms_vec3_norm(gap_of(&s));
        bend_if_straight(&s);
        pass(&s);
        if (fabsf(gap - glms_vec3_norm(gap_of(&s))) < CRAWL * gap)
            break;
    }
    if (!close_gap(&s))
        try_other_starts(&s);
    if (glms_vec3_norm2(request->bend) > 0)
        face_pole(&s, request->bend);
}

void solve_ccd(const IkChain *chain, IkWorkChain *limb, const IkRequest *request, Arena *scratch)
{
    solve(chain, limb, request, ccd_pass, scratch);
}

void solve_fabrik(const IkChain *chain, IkWorkChain *limb, const IkRequest *request, Arena *scratch)
{
    solve(chain, limb, request, fabrik_pass, scratch);
}
