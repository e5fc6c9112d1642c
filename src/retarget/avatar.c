#include "retarget/avatar.h"

#include <string.h>

#include "base/memory.h"
#include "retarget/hierarchy.h"

int avatar_find_chain(const Avatar *avatar, const char *name)
{
    for (int i = 0; i < avatar->chain_count; i++) {
        if (avatar->chains[i].count > 0 && strcmp(avatar->chains[i].name, name) == 0)
            return i;
    }
    return -1;
}

int avatar_bone_above(const Avatar *avatar, int bone)
{
    do
        bone = human_bone_parent(bone);
    while (bone >= 0 && avatar->bones[bone] < 0);
    return bone;
}

bool avatar_is_detached(const Avatar *avatar, int bone)
{
    int above = avatar_bone_above(avatar, bone);
    return avatar->bones[bone] >= 0 && above >= 0 &&
           !hierarchy_is_within(avatar->skeleton, avatar->bones[bone], avatar->bones[above]);
}

bool avatar_is_humanoid(const Avatar *avatar)
{
    for (int part = 0; part < BODY_PART_COUNT; part++) {
        if (avatar->chains[part].count == 0 && !avatar->waived[part])
            return false;
    }
    return true;
}

bool avatar_is_biped(const Avatar *avatar)
{
    const AvatarChain *parts = avatar->chains;
    return avatar->bones[BONE_HIPS] >= 0 && avatar_bone_above(avatar, BONE_JAW) != BONE_HIPS &&
           parts[PART_LEFT_LEG].count && parts[PART_RIGHT_LEG].count &&
           (parts[PART_LEFT_ARM].count || parts[PART_RIGHT_ARM].count);
}

/* The joints from a part's main bone to its first and last, as far as they hang together. */
Transform avatar_parent(const Avatar *avatar, const Transform *placed, int joint)
{
    int parent = avatar->skeleton->parents[joint];
    if (parent >= 0)
        return placed[parent];
    return (Transform){VEC3(0, 0, 0), quat_inverse(avatar->facing), VEC3(1, 1, 1)};
}

Vec3 avatar_stretch(const Avatar *avatar, const Row *pose, int joint, Quat frame)
{
    Vec3 now = pose_joint(pose, joint).scale,
         usual = pose_joint(avatar->skeleton->rest, joint).scale;
    Vec3 stretch = VEC3(1, 1, 1);
    for (int axis = 0; axis < 3; axis++) {
        Vec3 along = quat_rotate(frame, VEC3(axis == 0, axis == 1, axis == 2));
        for (int i = 0; i < 3; i++) {
            if (usual.raw[i] != 0)
                stretch.raw[axis] += along.raw[i] * along.raw[i] * (now.raw[i] / usual.raw[i] - 1);
        }
    }
    return stretch;
}

void avatar_place(const Avatar *avatar, const Row *pose, Transform *placed)
{
    hierarchy_place(avatar->skeleton, pose, quat_inverse(avatar->facing), placed);
}
