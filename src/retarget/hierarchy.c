#include "retarget/hierarchy.h"

bool hierarchy_is_within(const Skeleton *skeleton, int joint, int top)
{
    while (joint > top)
        joint = skeleton->parents[joint];
    return joint == top;
}

int hierarchy_common_ancestor(const Skeleton *skeleton, int a, int b)
{
    while (a != b) {
        if (a > b)
            a = skeleton->parents[a];
        else
            b = skeleton->parents[b];
    }
    return a;
}

int hierarchy_subtree_end(const Skeleton *skeleton, int top)
{
    int end = top + 1;
    while (end < skeleton->joint_count && skeleton->parents[end] >= top)
        end++;
    return end;
}

JointPath hierarchy_path(Arena *arena, const Skeleton *skeleton, int above, int tip)
{
    int count = 0;
    if (hierarchy_is_within(skeleton, tip, above)) {
        for (int joint = tip; joint != above; joint = skeleton->parents[joint])
            count++;
    }
    int *joints = ARENA_NEW(arena, int, count);
    for (int i = count - 1; i >= 0; i--, tip = skeleton->parents[tip])
        joints[i] = tip;
    return (JointPath){joints, count};
}

void hierarchy_place(const Skeleton *skeleton, const Row *pose, Quat origin, Transform *placed)
{
    Transform top = {VEC3(0, 0, 0), origin, VEC3(1, 1, 1)};
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        placed[joint] = transform_mul(parent < 0 ? top : placed[parent], pose_joint(pose, joint));
    }
}

Vec3 hierarchy_local_point(Transform parent, Vec3 point)
{
    Vec3 local = quat_rotate(quat_inverse(parent.rotation), glms_vec3_sub(point, parent.position));
    for (int axis = 0; axis < 3; axis++)
        local.raw[axis] =
            parent.scale.raw[axis] == 0 ? 0 : local.raw[axis] / parent.scale.raw[axis];
    return local;
}

Transform hierarchy_local(Transform parent, Transform placed, Vec3 scale)
{
    return (Transform){hierarchy_local_point(parent, placed.position),
                       quat_normalize(quat_mul(quat_inverse(parent.rotation), placed.rotation)),
                       scale};
}
