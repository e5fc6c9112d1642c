#include "rig/ik_chain.h"

#include "math/exact.h"
#include "rig/angles.h"

/* The sine of the least bend that shows which way a joint folds at rest. */
static const float CLEAR_FOLD = 0.005f;

/* Twist bones ease back within this of half a turn, where a roll changes sides. */
static const double ROLL_EASING = PI / 4;

/* An animated limb moves faster than a body, so its singularities count as this much nearer. */
static const double LIMB_LEAD = PI / 6;

/* A straight elbow bends this many times slower than a body rotates. */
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
    Vec3 root = joint_affine(rest, chain->joints[0]).origin;
    Vec3 tip = joint_affine(rest, chain->joints[chain->count - 1]).origin;
    for (int i = 1; i < chain->count; i++) {
        Affine parent = joint_affine(rest, chain->joints[i - 1]);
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

bool ik_chain_is_wanted(const IkChain *chain, WantedJoints wanted)
{
    bool any = false;
    for (int i = 0; !any && i < chain->count; i++)
        any = joint_is_wanted(wanted, chain->joints[i]);
    for (int i = 0; !any && i < chain->twist_count; i++)
        any = joint_is_wanted(wanted, chain->twists[i].joint);
    return any;
}

static void roll_bone(const TwistBone *bone, Vec3 model_axis, double radians,
                      const PoseContext *context)
{
    Affine parent = joint_affine(context, context->skeleton->parents[bone->joint]);
    Quat before = pose_rotation(context->pose, bone->joint);
    Quat roll = quick_rotation(affine_local_axis(&parent, model_axis), radians);
    Quat after = quat_normalize(quat_mul(roll, before));
    pose_set_rotation(context->pose, bone->joint, after);
    if (bone->held < 0)
        return;
    Quat back = quat_mul(quat_inverse(after), before);
    Transform child = pose_joint(context->pose, bone->held);
    child.position = quat_rotate(back, child.position);
    child.rotation = quat_normalize(quat_mul(back, child.rotation));
    pose_set_joint(context->pose, bone->held, child);
}

/* Spreads the roll that solving has put into the root and the tip along the bones next to them. */
static void share_twist(const IkChain *chain, int count, Quat root_was, Quat tip_was,
                        const PoseContext *context)
{
    IkWorkChain limb = work_chain_load(context, chain->joints, count);
    int tip = count - 1;
    Vec3 upper = work_chain_span(&limb, 0, chain->elbows[0]);
    Vec3 lower = work_chain_span(&limb, chain->elbows[chain->elbow_count - 1], tip);
    double upper_roll =
        twist_of(quat_mul(limb.local[0].rotation, quat_inverse(root_was)), vec3_unit(upper));
    double lower_roll = twist_of(quat_mul(limb.local[tip].rotation, quat_inverse(tip_was)),
                                 affine_local_axis(&limb.above[tip], lower));
    for (const TwistBone *bone = chain->twists; bone < chain->twists + chain->twist_count; bone++) {
        double roll = bone->is_upper ? upper_roll : lower_roll;
        roll *= bone->share * MIN((PI - fabs(roll)) / ROLL_EASING, 1);
        if (fabs(roll) > 1e-6)
            roll_bone(bone, affine_axis(&limb.base, bone->is_upper ? upper : lower), roll, context);
    }
}

/* The request for the joint above a socket that puts the socket where it is wanted. */
static IkRequest request_for_holder(const IkChain *chain, IkRequest request,
                                    const PoseContext *context)
{
    int holder = chain->joints[chain->count - 2];
    Transform socket = pose_joint(context->pose, chain->joints[chain->count - 1]);
    Affine frame = joint_affine(context, holder);
    request.rotation = quat_mul(request.rotation, quat_inverse(socket.rotation));
    Quat change = quat_mul(request.rotation, quat_inverse(model_space_rotation(context, holder)));
    request.point =
        glms_vec3_sub(request.point, quat_rotate(change, affine_vector(&frame, socket.position)));
    return request;
}

static void rotate_tip(IkWorkChain *limb, Quat rotation, const PoseContext *context)
{
    Quat parent = model_space_rotation(context, context->skeleton->parents[limb->joints[0]]);
    for (int i = 0; i < limb->count - 1; i++)
        parent = quat_mul(parent, limb->local[i].rotation);
    limb->local[limb->count - 1].rotation =
        quat_normalize(quat_mul(quat_inverse(parent), rotation));
}

static bool rotates_tip(const IkRequest *request)
{
    return quat_dot(request->rotation, request->rotation) > 0;
}

/* A socket that must rotate is left out, and the joint that holds it is the tip. */
static int solved_count(const IkChain *chain, const IkRequest *request)
{
    return chain->count - (rotates_tip(request) && chain->ends_in_socket);
}

/* Leaves the limb as it is at full weight. Returns the goal, in its space. */
static Vec3 solve_limb(const IkChain *chain, IkWorkChain *limb, const IkRequest *request,
                       const PoseContext *context)
{
    IkRequest own =
        limb->count < chain->count ? request_for_holder(chain, *request, context) : *request;
    own.point = affine_local_point(&limb->base, own.point);
    own.bend = affine_local_vector(&limb->base, own.bend);
    chain->solve(chain, limb, &own, context->scratch);
    if (rotates_tip(request))
        rotate_tip(limb, own.rotation, context);
    work_chain_store(limb, context, own.weight);
    return own.point;
}

void ik_chain_apply_deltas(const IkChain *chain, const IkRequest *request, const JointDelta *deltas,
                           const PoseContext *context)
{
    int count = solved_count(chain, request);
    Quat root_was = pose_rotation(context->pose, chain->joints[0]);
    Quat tip_was = pose_rotation(context->pose, chain->joints[count - 1]);
    if (deltas) {
        deltas_apply(deltas, chain->joints, count, context);
    } else {
        IkWorkChain limb = work_chain_load(context, chain->joints, count);
        solve_limb(chain, &limb, request, context);
    }
    if (chain->twist_count)
        share_twist(chain, count, root_was, tip_was, context);
}

void ik_chain_apply(const IkChain *chain, const IkRequest *request, const PoseContext *context)
{
    if (request->weight > 0)
        ik_chain_apply_deltas(chain, request, NULL, context);
}

/* Two bones are singular where the target is opposite to the animated limb or at its root, where a
 * joint rotates by half a turn, and where the animated elbow is straight. */
static double two_bone_margin(const IkChain *chain, const IkWorkChain *animated,
                              const IkWorkChain *solved, Vec3 to_goal, double extension)
{
    int elbow = chain->elbows[0], tip = animated->count - 1;
    double bend =
        quick_angle(work_chain_span(animated, 0, elbow), work_chain_span(animated, elbow, tip));
    double furthest = quick_angle(work_chain_span(animated, 0, tip), to_goal);
    for (int i = 0; i <= tip; i++)
        furthest = MAX(furthest,
                       quick_angle_apart(solved->local[i].rotation, animated->local[i].rotation));
    return MIN(MIN(PI - furthest - LIMB_LEAD, PI * extension), ELBOW_SLOWNESS * bend);
}

static float length_of(const IkChain *chain, const IkWorkChain *limb)
{
    if (chain->elbow_count)
        return two_bone_length(chain, limb);
    float length = 0;
    for (int i = 1; i < limb->count; i++)
        length += glms_vec3_norm(work_chain_span(limb, i - 1, i));
    return length;
}

/* CCD and FABRIK may be singular anywhere. */
IkSolution ik_chain_solve(const IkChain *chain, const IkRequest *request,
                          const PoseContext *context)
{
    IkWorkChain limb = work_chain_load(context, chain->joints, solved_count(chain, request)),
                animated = limb;
    size_t count = (size_t)limb.count;
    animated.local = arena_copy(context->scratch, limb.local, sizeof(Transform) * count);
    animated.above = arena_copy(context->scratch, limb.above, sizeof(Affine) * (count + 1));
    Vec3 to_goal = glms_vec3_sub(solve_limb(chain, &limb, request, context),
                                 work_chain_position(&animated, 0));
    double extension = MIN(glms_vec3_norm(to_goal) / MAX(length_of(chain, &animated), 1e-9f), 1);
    return (IkSolution){
        chain->elbow_count ? two_bone_margin(chain, &animated, &limb, to_goal, extension) : 0,
        2 * quick_atan2(sqrt(1 - extension * extension), extension)};
}
