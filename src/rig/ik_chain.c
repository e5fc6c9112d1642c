#include "rig/ik_chain.h"

#include "math/exact.h"
#include "rig/angles.h"

/* The sine of the least bend that shows which way a joint folds at rest. */
static const float CLEAR_FOLD = 0.005f;

/* Twist bones ease back within this of half a turn, where a roll changes sides. */
static const double ROLL_EASING = PI / 4;

/* An animated limb moves faster than a body, so its singularities count as this much nearer. */
static const double LIMB_LEAD = PI / 6;

/* A straight elbow bends this many times slower than a body turns. */
static const double ELBOW_SLOWNESS = 8;

static Vec3 fold_at_rest(Vec3 upper, Vec3 lower, Vec3 forward)
{
    Vec3 fold = glms_vec3_cross(vec3_unit(upper), vec3_unit(lower));
    if (glms_vec3_norm(fold) > CLEAR_FOLD)
        return fold;
    Vec3 along = vec3_unit(glms_vec3_add(upper, lower));
    fold = glms_vec3_cross(along.y < -0.9f ? forward : glms_vec3_negate(forward), along);
    return glms_vec3_norm(fold) > 0.1f ? fold : glms_vec3_cross(VEC3(0, 1, 0), along);
}

void ik_chain_prepare(IkChain *chain, const PoseContext *rest, Vec3 forward)
{
    Vec3 *folds = ARENA_NEW(rest->scratch, Vec3, chain->count);
    Vec3 root = posing_frame(rest, chain->joints[0]).origin;
    Vec3 tip = posing_frame(rest, chain->joints[chain->count - 1]).origin;
    for (int i = 1; i < chain->count; i++) {
        Affine parent = posing_frame(rest, chain->joints[i - 1]);
        Vec3 at = affine_point(&parent, pose_joint(rest->pose, chain->joints[i]).position);
        Vec3 fold = fold_at_rest(glms_vec3_sub(at, root), glms_vec3_sub(tip, at), forward);
        folds[i] = affine_local_axis(&parent, fold);
    }
    chain->folds = folds;
}

void ik_chain_claim(const IkChain *chain, const Skeleton *skeleton, PoseStage *stage)
{
    for (int i = 0; i < chain->count; i++)
        stage_write_joint(skeleton, stage, chain->joints[i]);
    for (int i = 0; i < chain->twist_count; i++)
        stage_write_joint(skeleton, stage, chain->twists[i].joint);
}

static void roll_bone(const TwistBone *bone, Vec3 model_axis, double radians,
                      const PoseContext *posing)
{
    Affine parent = posing_frame(posing, posing->skeleton->parents[bone->joint]);
    Quat before = pose_rotation(posing->pose, bone->joint);
    Quat roll = quick_turn(affine_local_axis(&parent, model_axis), radians);
    Quat after = quat_normalize(quat_mul(roll, before));
    pose_set_rotation(posing->pose, bone->joint, after);
    if (bone->held < 0)
        return;
    Quat back = quat_mul(quat_inverse(after), before);
    Transform child = pose_joint(posing->pose, bone->held);
    child.position = quat_rotate(back, child.position);
    child.rotation = quat_normalize(quat_mul(back, child.rotation));
    pose_set_joint(posing->pose, bone->held, child);
}

/* Spreads the roll that solving has put into the root and the tip along the bones next to them. */
static void share_twist(const IkChain *chain, int count, Quat root_was, Quat tip_was,
                        const PoseContext *posing)
{
    Limb limb = limb_take(posing, chain->joints, count);
    int tip = count - 1;
    Vec3 upper = limb_span(&limb, 0, chain->elbows[0]);
    Vec3 lower = limb_span(&limb, chain->elbows[chain->elbow_count - 1], tip);
    double upper_roll =
        twist_of(quat_mul(limb.local[0].rotation, quat_inverse(root_was)), vec3_unit(upper));
    double lower_roll = twist_of(quat_mul(limb.local[tip].rotation, quat_inverse(tip_was)),
                                 affine_local_axis(&limb.above[tip], lower));
    for (const TwistBone *bone = chain->twists; bone < chain->twists + chain->twist_count; bone++) {
        double roll = bone->is_upper ? upper_roll : lower_roll;
        roll *= bone->share * MIN((PI - fabs(roll)) / ROLL_EASING, 1);
        if (fabs(roll) > 1e-6)
            roll_bone(bone, affine_axis(&limb.base, bone->is_upper ? upper : lower), roll, posing);
    }
}

/* What the joint above a socket must do for the socket to do as asked. */
static IkRequest reach_of_holder(const IkChain *chain, IkRequest reach, const PoseContext *posing)
{
    int holder = chain->joints[chain->count - 2];
    Transform socket = pose_joint(posing->pose, chain->joints[chain->count - 1]);
    Affine frame = posing_frame(posing, holder);
    reach.rotation = quat_mul(reach.rotation, quat_inverse(socket.rotation));
    Quat change = quat_mul(reach.rotation, quat_inverse(posing_rotation(posing, holder)));
    reach.point =
        glms_vec3_sub(reach.point, quat_rotate(change, affine_vector(&frame, socket.position)));
    return reach;
}

static void turn_tip(Limb *limb, Quat rotation, const PoseContext *posing)
{
    Quat parent = posing_rotation(posing, posing->skeleton->parents[limb->joints[0]]);
    for (int i = 0; i < limb->count - 1; i++)
        parent = quat_mul(parent, limb->local[i].rotation);
    limb->local[limb->count - 1].rotation =
        quat_normalize(quat_mul(quat_inverse(parent), rotation));
}

static bool turns_tip(const IkRequest *reach)
{
    return quat_dot(reach->rotation, reach->rotation) > 0;
}

/* A socket that must turn is left out, and the joint that holds it is the tip. */
static int solved_count(const IkChain *chain, const IkRequest *reach)
{
    return chain->count - (turns_tip(reach) && chain->ends_in_socket);
}

/* Leaves the limb as it is at full weight. Returns the goal, in its space. */
static Vec3 solve_limb(const IkChain *chain, Limb *limb, const IkRequest *reach,
                       const PoseContext *posing)
{
    IkRequest own = limb->count < chain->count ? reach_of_holder(chain, *reach, posing) : *reach;
    own.point = affine_local_point(&limb->base, own.point);
    own.bend = affine_local_vector(&limb->base, own.bend);
    chain->solve(chain, limb, &own, posing->scratch);
    if (turns_tip(reach))
        turn_tip(limb, own.rotation, posing);
    limb_put_back(limb, posing, own.weight);
    return own.point;
}

void ik_chain_turn(const IkChain *chain, const IkRequest *reach, const JointTurn *turns,
                   const PoseContext *posing)
{
    int count = solved_count(chain, reach);
    Quat root_was = pose_rotation(posing->pose, chain->joints[0]);
    Quat tip_was = pose_rotation(posing->pose, chain->joints[count - 1]);
    if (turns) {
        turns_apply(turns, chain->joints, count, posing);
    } else {
        Limb limb = limb_take(posing, chain->joints, count);
        solve_limb(chain, &limb, reach, posing);
    }
    if (chain->twist_count)
        share_twist(chain, count, root_was, tip_was, posing);
}

void ik_chain_reach(const IkChain *chain, const IkRequest *reach, const PoseContext *posing)
{
    if (reach->weight > 0)
        ik_chain_turn(chain, reach, NULL, posing);
}

/* Two bones are singular where the target is opposite to the animated limb or at its root, where a
 * joint turns by half a turn, and where the animated elbow is straight. */
static double two_bone_margin(const IkChain *chain, const Limb *animated, const Limb *solved,
                              Vec3 to_goal, double extension)
{
    int elbow = chain->elbows[0], tip = animated->count - 1;
    double bend = quick_angle(limb_span(animated, 0, elbow), limb_span(animated, elbow, tip));
    double furthest = quick_angle(limb_span(animated, 0, tip), to_goal);
    for (int i = 0; i <= tip; i++)
        furthest = MAX(furthest,
                       quick_angle_apart(solved->local[i].rotation, animated->local[i].rotation));
    return MIN(MIN(PI - furthest - LIMB_LEAD, PI * extension), ELBOW_SLOWNESS * bend);
}

static float length_of(const IkChain *chain, const Limb *limb)
{
    if (chain->elbow_count)
        return two_bone_length(chain, limb);
    float length = 0;
    for (int i = 1; i < limb->count; i++)
        length += glms_vec3_norm(limb_span(limb, i - 1, i));
    return length;
}

/* CCD and FABRIK may be singular anywhere. */
Solution ik_chain_solve(const IkChain *chain, const IkRequest *reach, const PoseContext *posing)
{
    Limb limb = limb_take(posing, chain->joints, solved_count(chain, reach)), animated = limb;
    size_t count = (size_t)limb.count;
    animated.local = arena_copy(posing->scratch, limb.local, sizeof(Transform) * count);
    animated.above = arena_copy(posing->scratch, limb.above, sizeof(Affine) * (count + 1));
    Vec3 to_goal =
        glms_vec3_sub(solve_limb(chain, &limb, reach, posing), limb_position(&animated, 0));
    double extension = MIN(glms_vec3_norm(to_goal) / MAX(length_of(chain, &animated), 1e-9f), 1);
    return (Solution){
        chain->elbow_count ? two_bone_margin(chain, &animated, &limb, to_goal, extension) : 0,
        2 * quick_atan2(sqrt(1 - extension * extension), extension)};
}
