#include "retarget/mirror.h"

#include <string.h>

#include "base/memory.h"

/* Two joints are images of each other if they are within this part of their bones' length. */
static const float SAME_PLACE = 0.05f;

static Vec3 reflect(Vec3 v)
{
    return VEC3(-v.x, v.y, v.z);
}

static Quat reflect_turn(Quat q)
{
    return (Quat){{q.x, -q.y, -q.z, q.w}};
}

static void pair(int *twins, int a, int b)
{
    if (a >= 0 && b >= 0 && twins[a] < 0 && twins[b] < 0) {
        twins[a] = b;
        twins[b] = a;
    }
}

static void pair_by_name(int *twins, const JointLabel *labels, int count)
{
    for (int left = 0; left < count; left++) {
        for (int right = 0; right < count && labels[left].side == SIDE_LEFT; right++) {
            if (labels[right].side == SIDE_RIGHT &&
                strcmp(labels[left].stem, labels[right].stem) == 0)
                pair(twins, left, right);
        }
    }
}

static int *unpaired(Arena *arena, int count)
{
    int *twins = ARENA_TAKE(arena, int, count);
    for (int i = 0; i < count; i++)
        twins[i] = -1;
    return twins;
}

Names mirror_names(Arena *arena, const Names *names)
{
    JointLabel *labels = ARENA_NEW(arena, JointLabel, names->count);
    for (int i = 0; i < names->count; i++)
        labels[i] = label_read(arena, names->items[i]);
    int *twins = unpaired(arena, names->count);
    pair_by_name(twins, labels, names->count);
    const char **images = ARENA_NEW(arena, const char *, names->count);
    for (int i = 0; i < names->count; i++)
        images[i] = names->items[twins[i] < 0 ? i : twins[i]];
    return names_build(arena, images, names->count);
}

static Vec3 bone_of(const Avatar *avatar, int joint)
{
    int parent = avatar->skeleton->parents[joint];
    Vec3 at = avatar->t_pose[joint].position;
    return parent < 0 ? at : glms_vec3_sub(at, avatar->t_pose[parent].position);
}

/* Such as the strips of a cape, which are only numbered. What hangs from the middle and has no
 * image is its own. */
static void pair_by_place(int *twins, const Avatar *avatar)
{
    const int *parents = avatar->skeleton->parents, count = avatar->skeleton->joint_count;
    for (int joint = 0; joint < count; joint++) {
        int parent = parents[joint], other_parent = parent < 0 ? -1 : twins[parent];
        if (parent >= 0 && other_parent < 0)
            continue;
        Vec3 image = reflect(bone_of(avatar, joint));
        for (int other = joint; other < count && twins[joint] < 0; other++) {
            if (parents[other] == other_parent &&
                glms_vec3_distance(bone_of(avatar, other), image) <=
                    SAME_PLACE * glms_vec3_norm(image))
                pair(twins, joint, other);
        }
        if (other_parent == parent)
            pair(twins, joint, joint);
    }
}

static Quat frame_between(Quat twin, Quat own)
{
    return quat_mul(quat_inverse(reflect_turn(twin)), own);
}

Mirror mirror_plan(Arena *arena, const Avatar *avatar)
{
    int count = avatar->skeleton->joint_count, *twins = unpaired(arena, count);
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++)
        pair(twins, avatar->bones[bone], avatar->bones[human_bone_opposite(bone)]);
    pair_by_name(twins, avatar->labels, count);
    pair_by_place(twins, avatar);
    Quat *frames = ARENA_NEW(arena, Quat, count);
    for (int joint = 0; joint < count; joint++) {
        if (twins[joint] >= 0)
            frames[joint] = frame_between(avatar->t_pose[twins[joint]].rotation,
                                          avatar->t_pose[joint].rotation);
    }
    return (Mirror){avatar, twins, frames, ARENA_NEW(arena, Transform, count),
                    ARENA_NEW(arena, Quat, count)};
}

static float ratio(float a, float b)
{
    return b == 0 ? 1 : a / b;
}

/* The joint is as far from its rest as its twin is from its own. */
static Vec3 mirrored_position(const Mirror *mirror, const Row *pose, int joint)
{
    const Row *rest = mirror->avatar->standing_pose;
    int twin = mirror->twins[joint];
    Transform from = avatar_parent(mirror->avatar, mirror->avatar->t_pose, twin),
              to = avatar_parent(mirror->avatar, mirror->avatar->t_pose, joint);
    Vec3 moved = glms_vec3_sub(pose_joint(pose, twin).position, pose_joint(rest, twin).position);
    moved = quat_rotate(from.rotation, glms_vec3_mul(moved, from.scale));
    moved = quat_rotate(quat_inverse(to.rotation), reflect(moved));
    Vec3 position = pose_joint(rest, joint).position;
    for (int axis = 0; axis < 3; axis++)
        position.raw[axis] += moved.raw[axis] * ratio(1, to.scale.raw[axis]);
    return position;
}

/* Each axis is stretched as the twin's axis that lies along it. */
static Vec3 mirrored_scale(const Mirror *mirror, const Row *pose, int joint)
{
    Vec3 stretch =
        avatar_stretch(mirror->avatar, pose, mirror->twins[joint], mirror->frames[joint]);
    return glms_vec3_mul(pose_joint(mirror->avatar->skeleton->rest, joint).scale, stretch);
}

void mirror_pose(const Mirror *mirror, const Row *pose, Row *result)
{
    const Skeleton *skeleton = mirror->avatar->skeleton;
    avatar_place(mirror->avatar, pose, mirror->placed);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint], twin = mirror->twins[joint];
        Quat above = parent < 0 ? quat_inverse(mirror->avatar->facing) : mirror->turned[parent];
        Transform local = pose_joint(pose, joint);
        if (twin >= 0) {
            Quat wanted =
                quat_mul(reflect_turn(mirror->placed[twin].rotation), mirror->frames[joint]);
            local = (Transform){mirrored_position(mirror, pose, joint),
                                quat_normalize(quat_mul(quat_inverse(above), wanted)),
                                mirrored_scale(mirror, pose, joint)};
        }
        mirror->turned[joint] = quat_mul(above, local.rotation);
        pose_set_joint(result, joint, local);
    }
}
