#include "rig/rate_limit.h"

#include <string.h>

#include "math/exact.h"
#include "rig/affine.h"
#include "rig/angles.h"

/* In radians a second: what a snap is slowed to, and how fast a still body may start to rotate. */
static const double CATCH_UP_SPEED = 2 * PI, BODY_SPEED = 3 * PI;

/* Within this of a singularity, a solution can move at more than MAX_GAIN times its target. */
static const double NEAR_SINGULAR = PI / 6, MAX_GAIN = 3, CATCH_UP_GAIN = 1.5;

/* Inputs that move by this many radians in a tick have jumped, and explain half a turn. */
static const double JUMP = 0.4;

const StateField JOINT_DELTA_FIELDS[] = {STATE_MEMORY("animated", JointDelta, animated),
                                         STATE_FIELD_AS(ROLE_OPTIONAL, "turn", JointDelta, turn),
                                         {0}};

typedef struct {
    const LimitedSolver *solver;
    const PoseStage *stage;
    void *state;
    PoseContext context;
    JointDelta *deltas; /* this tick's; the solver's are the last tick's */
} Solving;

/* From the pose as it is. */
static IkSolution solve_into(const Solving *s, JointDelta *deltas)
{
    IkSolution solution = s->solver->solve(s->stage, s->state, &s->context);
    for (int i = 0; i < s->solver->count; i++) {
        Quat solved = pose_rotation(s->context.pose, s->solver->joints[i]);
        Quat turn = quat_mul(solved, quat_inverse(deltas[i].animated));
        deltas[i].turn = quat_align(turn, QUAT_IDENTITY);
    }
    return solution;
}

/* Since the last tick. */
static double animated_motion(const Solving *s)
{
    double motion = 0;
    for (int i = 0; i < s->solver->count; i++)
        motion += quick_angle_apart(s->deltas[i].animated, s->solver->deltas[i].animated);
    return motion;
}

/* From the last tick's rotations. All the joints' angles count as one vector. */
static double step_to(const LimitedSolver *solver, const JointDelta *deltas)
{
    double squares = 0;
    for (int i = 0; i < solver->count; i++) {
        double angle = quick_angle_apart(deltas[i].turn, solver->deltas[i].turn);
        squares += angle * angle;
    }
    return sqrt(squares);
}

static void shorten_step(const Solving *s, double length)
{
    const LimitedSolver *solver = s->solver;
    Vec3 *paths = ARENA_TAKE(s->context.scratch, Vec3, solver->count);
    double squares = 0;
    for (int i = 0; i < solver->count; i++) {
        Quat from = solver->deltas[i].turn, to = s->deltas[i].turn;
        to = solver->never_wraps ? to : quat_align(to, from);
        paths[i] = quat_to_rotation_vector(quat_mul(to, quat_inverse(from)));
        squares += glms_vec3_norm2(paths[i]);
    }
    for (int i = 0; i < solver->count; i++) {
        Vec3 step = glms_vec3_scale(paths[i], (float)(length / sqrt(squares)));
        Quat turn = quat_mul(quat_from_rotation_vector(step), solver->deltas[i].turn);
        s->deltas[i].turn = quat_align(quat_normalize(turn), QUAT_IDENTITY);
    }
}

/* Solves again from the lagging pose, so that the tip is on its target while the shape catches up.
 */
static void solve_while_lagging(const Solving *s, double max_step)
{
    size_t size = sizeof(JointDelta) * (size_t)s->solver->count;
    JointDelta *reaching = arena_copy(s->context.scratch, s->deltas, size);
    for (int i = 0; i < s->solver->count; i++)
        pose_set_rotation(s->context.pose, s->solver->joints[i],
                          quat_normalize(quat_mul(s->deltas[i].turn, s->deltas[i].animated)));
    solve_into(s, reaching);
    if (step_to(s->solver, reaching) <= max_step)
        memcpy(s->deltas, reaching, size);
}

/* `jump` is the inputs' motion in units of JUMP. Returns whether the rotations lag behind the
 * solution. */
static bool limit_step(const Solving *s, double motion, double jump, float seconds)
{
    double base = CATCH_UP_SPEED * seconds + PI * jump * jump * jump * jump;
    double max_step = base + MAX_GAIN * motion, catch_up = base + CATCH_UP_GAIN * motion;
    if (step_to(s->solver, s->deltas) <= (s->solver->limit->is_lagging > 0 ? catch_up : max_step))
        return false;
    shorten_step(s, catch_up);
    if (s->solver->is_redundant && ((const IkGoal *)s->state)->weight == 1 && seconds > 0)
        solve_while_lagging(s, max_step + catch_up);
    return true;
}

static void solve(const LimitedSolver *solver, const PoseStage *stage, void *state, double change,
                  double goal_motion, const LatchContext *latching)
{
    PoseContext context = latching->pose_before(latching->owner, stage);
    Solving s = {solver, stage, state, context,
                 ARENA_TAKE(context.scratch, JointDelta, solver->count)};
    int root = solver->joints[0], above = context.skeleton->parents[root];
    Affine frame = joint_affine(&context, root);
    Vec3 origin = frame.origin;
    joint_affine_descend(&context, root, solver->joints[solver->count - 1], &frame);
    RateLimit limit = {.target = quat_rotate(quat_inverse(model_space_rotation(&context, above)),
                                             glms_vec3_sub(((IkGoal *)state)->point, origin))};
    float span = glms_vec3_distance(origin, frame.origin);
    limit.distance = MAX(MAX(glms_vec3_norm(limit.target), span / 2), 1e-6f);
    for (int i = 0; i < solver->count; i++)
        s.deltas[i].animated = quat_normalize(pose_rotation(context.pose, solver->joints[i]));
    IkSolution solution = solve_into(&s, s.deltas);
    limit.fold = (float)solution.fold;

    const RateLimit *last = solver->limit;
    double target_motion =
        glms_vec3_distance(limit.target, last->target) / MAX(limit.distance, last->distance);
    /* A reload shows its change at once, and leaves a catch-up as it is. */
    if (deltas_are_solved(solver->deltas) && (latching->seconds > 0 || last->is_lagging > 0)) {
        /* Only the target's own motion is magnified much. */
        double motion =
            ((IkGoal *)state)->weight * (target_motion + fabsf(limit.fold - last->fold) / 2) +
            (change + animated_motion(&s)) / 2;
        limit.is_lagging = limit_step(&s, motion, (change + goal_motion) / JUMP, latching->seconds);
    }
    /* What has moved fast since the last solution may go on so. */
    if (limit.is_lagging == 0)
        limit.margin = (float)(solution.margin - NEAR_SINGULAR - 2 * target_motion);
    *solver->limit = limit;
    memcpy(solver->deltas, s.deltas, sizeof(JointDelta) * (size_t)solver->count);
}

void rate_limit_latch(const LimitedSolver *solver, const PoseStage *stage, void *state, IkGoal last,
                      double change, const LatchContext *latching)
{
    const IkGoal *goal = state;
    RateLimit *limit = solver->limit;
    bool was_solved = deltas_are_solved(solver->deltas);
    if (goal->weight == 0) {
        *limit = (RateLimit){.margin = 0};
    } else {
        float goal_motion =
            glms_vec3_distance(goal->point, last.point) / MAX(limit->distance, 1e-6f);
        limit->margin -= (float)(BODY_SPEED * latching->seconds + change) + goal_motion;
        if (!(limit->margin > 0) || (was_solved && latching->seconds == 0)) {
            change += PI * fabsf(goal->weight - last.weight);
            solve(solver, stage, state, change, goal_motion, latching);
            return;
        }
    }
    if (was_solved)
        memset(solver->deltas, 0, sizeof(JointDelta) * (size_t)solver->count);
}

void deltas_apply(const JointDelta *deltas, const int *joints, int count,
                  const PoseContext *context)
{
    for (int i = 0; i < count; i++) {
        Quat turned = quat_mul(deltas[i].turn, pose_rotation(context->pose, joints[i]));
        pose_set_rotation(context->pose, joints[i], quat_normalize(turned));
    }
}
