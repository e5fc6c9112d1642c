#include "rig/constraints.h"

#include <assert.h>

#include "math/rotations.h"
#include "rig/affine.h"

/* In the parent's space, so that the axis points at the source under uneven scale too. */
static Quat aim(const NodeConstraint *constraint, Quat rest, const PoseContext *context)
{
    Affine parent = joint_affine(context, context->skeleton->parents[constraint->target]);
    Vec3 source = affine_local_point(&parent, joint_affine(context, constraint->source).origin);
    Vec3 to = glms_vec3_sub(source, pose_joint(context->pose, constraint->target).position);
    return quat_mul(quat_arc(quat_rotate(rest, constraint->axis), to), rest);
}

static Quat full_rotation(const NodeConstraint *constraint, Quat rest, const PoseContext *context)
{
    if (constraint->kind == CONSTRAIN_AIM)
        return aim(constraint, rest, context);
    Quat source = pose_rotation(context->pose, constraint->source);
    Quat from_rest = quat_inverse(pose_rotation(context->skeleton->rest, constraint->source));
    if (constraint->kind == CONSTRAIN_ROTATION)
        return quat_mul(rest, quat_mul(from_rest, source));
    return quat_mul(quat_twist(quat_mul(source, from_rest), quat_rotate(rest, constraint->axis)),
                    rest);
}

void constraints_apply(NodeConstraints constraints, const PoseContext *context)
{
    for (int i = 0; i < constraints.count; i++) {
        const NodeConstraint *constraint = &constraints.items[i];
        Quat rest = pose_rotation(context->skeleton->rest, constraint->target);
        Quat rotation = quat_normalize(full_rotation(constraint, rest, context));
        if (constraint->weight < 1)
            rotation = quat_slerp(rest, rotation, constraint->weight);
        pose_set_rotation(context->pose, constraint->target, rotation);
    }
}

static void apply(const PoseStage *stage, const void *state, const PoseContext *context)
{
    (void)state;
    constraints_apply(*(const NodeConstraints *)stage->part, context);
}

const StageKind constraints_stage = {"constraints", .apply = apply, .keeps_lengths = true};

void constraints_make_stage(const NodeConstraints *constraints, const Skeleton *skeleton,
                            bool after_physics, PoseStage *stage)
{
    static const StageKind late = {"constraints", .apply = apply, .after_physics = true,
                                   .keeps_lengths = true};
    stage->kind = after_physics ? &late : &constraints_stage;
    stage->part = constraints;
    for (int i = 0; i < constraints->count; i++) {
        assert(constraints->items[i].source != constraints->items[i].target);
        stage_read_joint(skeleton, stage, constraints->items[i].source);
        stage_write_joint(skeleton, stage, constraints->items[i].target);
    }
}
