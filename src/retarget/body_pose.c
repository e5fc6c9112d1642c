#include "retarget/body_pose.h"

#include <assert.h>

#include "math/exact.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"

BodyPose body_pose(Arena *arena, const Avatar *avatar, const Row *pose, Quat origin)
{
    BodyPose body = {avatar, ARENA_TAKE(arena, Transform, avatar->skeleton->joint_count)};
    hierarchy_place(avatar->skeleton, pose, origin, body.placed);
    return body;
}

Vec3 body_offset(BodyPose body, int from_joint, int to_joint)
{
    if (from_joint < 0 || to_joint < 0)
        return VEC3(0, 0, 0);
    return glms_vec3_sub(body.placed[to_joint].position, body.placed[from_joint].position);
}

Vec3 body_span(BodyPose body, int from_bone, int to_bone)
{
    return body_offset(body, body.avatar->bones[from_bone], body.avatar->bones[to_bone]);
}

Vec3 body_width(BodyPose body, int left_bone)
{
    return body_span(body, bone_on(SIDE_RIGHT, left_bone), left_bone);
}

Vec3 body_middle(BodyPose body, int left_bone)
{
    int left = body.avatar->bones[left_bone];
    int right = body.avatar->bones[bone_on(SIDE_RIGHT, left_bone)];
    assert(left >= 0 && right >= 0);
    return glms_vec3_center(body.placed[left].position, body.placed[right].position);
}

Vec3 body_direction(BodyPose body, int bone)
{
    const int *bones = body.avatar->bones;
    const Skeleton *skeleton = body.avatar->skeleton;
    Vec3 sum = VEC3(0, 0, 0);
    if (bones[bone] < 0)
        return sum;
    if (bone + 1 < HUMAN_BONE_COUNT && human_bone_parent(bone + 1) == bone && bones[bone + 1] >= 0)
        return body_span(body, bone, bone + 1);
    int end = hierarchy_subtree_end(skeleton, bones[bone]);
    for (int child = bones[bone] + 1; child < end; child++) {
        if (skeleton->parents[child] == bones[bone])
            sum = glms_vec3_add(sum, body_offset(body, bones[bone], child));
    }
    return sum;
}

Vec3 body_head_direction(BodyPose body)
{
    const Avatar *avatar = body.avatar;
    int head = avatar->bones[BONE_HEAD];
    int end = head < 0 ? 0 : hierarchy_subtree_end(avatar->skeleton, head);
    for (int child = head + 1; child < end; child++) {
        if (avatar->labels[child].role == ROLE_HEAD && avatar->labels[child].is_helper)
            return body_offset(body, head, child);
    }
    return VEC3(0, 0, 0);
}

Vec3 body_knuckles(BodyPose body, int side)
{
    int last = FINGERS - 1;
    while (last > 1 && body.avatar->bones[finger_bone(side, last, 0)] < 0)
        last--;
    return body_span(body, finger_bone(side, last, 0), finger_bone(side, 1, 0));
}

int body_top(const Avatar *avatar)
{
    return avatar_bone_above(avatar, BONE_JAW);
}

int body_leg_end(const Avatar *avatar)
{
    bool has_feet =
        avatar->bones[BONE_FOOT] >= 0 && avatar->bones[bone_on(SIDE_RIGHT, BONE_FOOT)] >= 0;
    return has_feet ? BONE_FOOT : BONE_LOWER_LEG;
}

float body_leg_length(BodyPose body)
{
    return glms_vec3_norm(body_span(body, BONE_UPPER_LEG, BONE_LOWER_LEG)) +
           glms_vec3_norm(body_span(body, BONE_LOWER_LEG, BONE_FOOT));
}

static void move_subtree(BodyPose body, int top, Vec3 pivot, Placement move)
{
    int end = hierarchy_subtree_end(body.avatar->skeleton, top);
    for (Transform *at = body.placed + top; at < body.placed + end; at++) {
        at->position = placement_apply(move, glms_vec3_sub(at->position, pivot));
        at->rotation = quat_normalize(quat_mul(move.rotation, at->rotation));
    }
}

void body_move(BodyPose body, int joint, Vec3 position, Quat turn)
{
    if (joint < 0)
        return;
    const Avatar *avatar = body.avatar;
    Vec3 pivot = body.placed[joint].position;
    move_subtree(body, joint, pivot, (Placement){position, turn});
    int end = hierarchy_subtree_end(avatar->skeleton, joint);
    bool moved[HUMAN_BONE_COUNT];
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        int own = avatar->bones[bone], above = avatar_bone_above(avatar, bone);
        moved[bone] = own >= joint && own < end;
        if (moved[bone] || above < 0 || !moved[above])
            continue;
        moved[bone] = true;
        if (avatar_is_detached(avatar, bone))
            move_subtree(body, own, pivot, (Placement){position, turn});
    }
}

void body_rotate(BodyPose body, int joint, Quat turn)
{
    if (joint >= 0)
        body_move(body, joint, body.placed[joint].position, turn);
}

void body_roll(BodyPose body, int joint, Vec3 axis, Vec3 from, Vec3 to)
{
    float sine = glms_vec3_dot(glms_vec3_cross(from, to), axis);
    float cosine = glms_vec3_dot(vec3_across(from, axis), to);
    if (sine != 0 || cosine != 0)
        body_rotate(body, joint, quat_about(axis, exact_atan2(sine, cosine)));
}
