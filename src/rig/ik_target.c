#include "rig/ik_target.h"

/* Further than this only a target's direction matters, and its square might not fit a float. */
static const float FARTHEST = 1e6f;

bool ik_target_find(const IkTarget *aim, const PoseStage *stage, const LatchContext *latching,
                    Placement *found)
{
    const double *inputs = latching->inputs + aim->first_input;
    *found = (Placement){inputs_vector(inputs + TARGET_POINT), QUAT_IDENTITY};
    if (aim->joint.name) {
        Placement joint;
        if (!latching->find_joint(latching->owner, stage, &aim->joint, inputs[TARGET_ACTOR],
                                  &joint))
            return false;
        *found = placement_compose(joint, *found);
    }
    if (aim->joint.name || !aim->in_model_space)
        *found = placement_within(latching->placement, *found);
    float distance = glms_vec3_norm(found->position);
    if (distance > FARTHEST)
        found->position = glms_vec3_scale(found->position, FARTHEST / distance);
    return true;
}

IkGoal goal_latch(const IkTarget *aim, const PoseStage *stage, const LatchContext *latching,
                  Quat *rotation)
{
    float weight = (float)CLAMP(latching->inputs[IK_WEIGHT], 0, 1);
    Placement found;
    if (weight == 0 || !ik_target_find(aim, stage, latching, &found))
        return (IkGoal){.weight = 0};
    if (rotation)
        *rotation = found.rotation;
    return (IkGoal){found.position, weight};
}

/* A far target is only a direction, so it may move further. */
bool goal_has_jumped(const void *last, const void *state, float limit)
{
    const IkGoal *was = last, *is = state;
    float distance = MIN(glms_vec3_norm(was->point), glms_vec3_norm(is->point));
    float moved = glms_vec3_distance(was->point, is->point) / MAX(distance, 1);
    return fabsf(is->weight - was->weight) > limit ||
           moved * MIN(is->weight, was->weight) > 2 * limit;
}
