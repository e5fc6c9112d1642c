/* A VRM's bones are sent as its file has them, which is what VMC recommends. Any other model's are
 * sent as those of a VRM 0.x would be: with the body's own axes when it stands in a T. */
#include "derive/model_vmc_skeleton.h"

typedef struct {
    const Model *model;
    const Avatar *avatar;
    const Skeleton *skeleton;
    float scale;
} Source;

/* A bone that no clip moves and no skin uses is not in the skeleton. */
static CarriedFrame frame_of_node(const Source *source, int node)
{
    const Model *model = source->model;
    int carrier = node, joint = -1;
    while (carrier >= 0 &&
           (joint = names_find(&source->skeleton->joints, model->node_names.items[carrier])) < 0)
        carrier = model->nodes[carrier].parent;
    return (CarriedFrame){joint, model_rest_below(model, carrier, node)};
}

static CarriedFrame turned(CarriedFrame frame, Quat turn)
{
    frame.offset.rotation = quat_mul(frame.offset.rotation, turn);
    return frame;
}

static int node_of_bone(const Avatar *avatar, int bone)
{
    return bone < 0 ? -1 : avatar->skeleton->nodes[avatar->bones[bone]];
}

static CarriedFrame normalised_frame(const Source *source, int bone)
{
    const Avatar *avatar = source->avatar;
    Quat turn =
        bone < 0 ? avatar->facing : quat_inverse(avatar->t_pose[avatar->bones[bone]].rotation);
    return turned(frame_of_node(source, node_of_bone(avatar, bone)), turn);
}

static VmcBone normalised_bone(const Source *source, int bone)
{
    return (VmcBone){bone, normalised_frame(source, bone),
                     normalised_frame(source, avatar_bone_above(source->avatar, bone)),
                     VEC3(1, 1, 1)};
}

/* The receiver holds the nodes between two bones at rest, so what moves them here is folded into
 * the lower bone. */
static VmcBone original_bone(const Source *source, int bone, Quat facing)
{
    const Model *model = source->model;
    int node = node_of_bone(source->avatar, bone), parent = model->nodes[node].parent;
    int above = node_of_bone(source->avatar, avatar_bone_above(source->avatar, bone));
    CarriedFrame parent_frame = frame_of_node(source, above);
    parent_frame.offset =
        transform_mul(parent_frame.offset, model_rest_below(model, above, parent));
    Vec3 unit = glms_vec3_scale(model_rest_below(model, -1, parent).scale, source->scale);
    for (int axis = 0; axis < 3; axis++)
        unit.raw[axis] = unit.raw[axis] == 0 ? 1 : unit.raw[axis];
    return (VmcBone){bone, turned(frame_of_node(source, node), facing),
                     turned(parent_frame, facing), unit};
}

static const bool *groups_of(Arena *arena, const VmcSkeleton *vmc_skeleton,
                             const Skeleton *skeleton)
{
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    groups[skeleton->group_count] = true;
    for (int i = 0; i < vmc_skeleton->bone_count; i++) {
        if (vmc_skeleton->bones[i].frame.joint >= 0)
            skeleton_want_joint(skeleton, groups, vmc_skeleton->bones[i].frame.joint);
    }
    return groups;
}

const VmcSkeleton *model_vmc_skeleton(Arena *arena, const Model *model, const Avatar *avatar,
                                      const Skeleton *skeleton, float scale)
{
    if (!avatar_is_humanoid(avatar))
        return NULL;
    const Source source = {model, avatar, skeleton, scale};
    VmcBone *bones = ARENA_NEW(arena, VmcBone, HUMAN_BONE_COUNT);
    VmcSkeleton *result = ARENA_NEW(arena, VmcSkeleton, 1);
    *result = (VmcSkeleton){bones, .facing = avatar->facing,
                            .is_vrm = model->vrm && model->vrm->kind != VRM_ANIMATION};
    if (result->is_vrm)
        result->facing = model->vrm->kind == VRM_AVATAR_0 ? (Quat){{0, 1, 0, 0}} : QUAT_IDENTITY;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar->bones[bone] >= 0)
            bones[result->bone_count++] = result->is_vrm
                                              ? original_bone(&source, bone, result->facing)
                                              : normalised_bone(&source, bone);
    }
    result->groups = groups_of(arena, result, skeleton);
    return result;
}
