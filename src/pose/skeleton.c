#include "pose/skeleton.h"

#include <assert.h>
#include <string.h>

static int rows_for(int count)
{
    return (count + LANES - 1) / LANES;
}

static Row *identity_pose(Arena *arena, const Skeleton *skeleton)
{
    Row *pose = arena_zeroed(arena, pose_size(skeleton));
    for (int joint = 0; joint < skeleton->group_count * LANES; joint++)
        pose_set_joint(pose, joint, TRANSFORM_IDENTITY);
    return pose;
}

void pose_flush(const Skeleton *skeleton, Row *pose)
{
    for (int row = 0; row < skeleton->row_count; row++) {
        for (int lane = 0; lane < LANES; lane++)
            pose[row].lane[lane] = flush_tiny(pose[row].lane[lane]);
    }
}

const Skeleton *skeleton_build(Arena *arena, const SkeletonSpec *spec)
{
    assert(spec->joint_count <= MAX_JOINTS);
    Skeleton *skeleton = ARENA_NEW(arena, Skeleton, 1);
    skeleton->joint_count = spec->joint_count;
    skeleton->group_count = rows_for(spec->joint_count);
    skeleton->scalar_rows = rows_for(spec->morph_count + spec->curve_count);
    skeleton->row_count = skeleton->group_count * GROUP_ROWS + skeleton->scalar_rows;

    const char **names = ARENA_NEW(arena, const char *, spec->joint_count);
    int *parents = ARENA_NEW(arena, int, spec->joint_count);
    int *nodes = ARENA_NEW(arena, int, spec->joint_count);
    Row *rest = identity_pose(arena, skeleton);
    for (int joint = 0; joint < spec->joint_count; joint++) {
        names[joint] = spec->joints[joint].name;
        parents[joint] = spec->joints[joint].parent;
        nodes[joint] = spec->joints[joint].node;
        pose_set_joint(rest, joint, spec->joints[joint].rest);
    }
    for (int morph = 0; morph < spec->morph_count; morph++)
        pose_set_scalar(skeleton, rest, morph, spec->morph_weights[morph]);
    pose_flush(skeleton, rest);

    skeleton->joints = names_build(arena, names, spec->joint_count);
    skeleton->morphs = names_build(arena, spec->morph_names, spec->morph_count);
    skeleton->curves = names_build(arena, spec->curve_names, spec->curve_count);
    skeleton->parents = parents;
    skeleton->nodes = nodes;
    skeleton->rest = rest;
    skeleton->identity = identity_pose(arena, skeleton);
    return skeleton;
}

const Skeleton *skeleton_copy(Arena *arena, const Skeleton *skeleton)
{
    Skeleton *copy = arena_copy(arena, skeleton, sizeof *skeleton);
    size_t size = sizeof(int) * (size_t)skeleton->joint_count;
    copy->parents = arena_copy(arena, skeleton->parents, size);
    copy->nodes = arena_copy(arena, skeleton->nodes, size);
    copy->rest = pose_copy(arena, skeleton, skeleton->rest);
    copy->identity = pose_copy(arena, skeleton, skeleton->identity);
    copy->joints = names_build(arena, skeleton->joints.items, skeleton->joints.count);
    copy->morphs = names_build(arena, skeleton->morphs.items, skeleton->morphs.count);
    copy->curves = names_build(arena, skeleton->curves.items, skeleton->curves.count);
    return copy;
}

static void add_ancestors(const Skeleton *skeleton, bool *groups)
{
    for (int first = (skeleton->group_count - 1) * LANES; first > 0; first -= LANES) {
        for (int joint = skeleton_group_end(skeleton, groups, first) - 1; joint >= first; joint--) {
            int parent = skeleton->parents[joint];
            if (parent >= 0 && parent < first)
                groups[parent / LANES] = true;
        }
    }
}

void skeleton_want_joint(const Skeleton *skeleton, bool *groups, int joint)
{
    groups[joint / LANES] = true;
    add_ancestors(skeleton, groups);
}

bool *skeleton_groups_of(Arena *arena, const Skeleton *skeleton, const bool *joints)
{
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    for (int first = 0; first < skeleton->joint_count; first += LANES)
        groups[first / LANES] = memchr(joints + first, true,
                                       (size_t)(skeleton_group_end(skeleton, NULL, first) - first));
    add_ancestors(skeleton, groups);
    return groups;
}

Row *pose_copy(Arena *arena, const Skeleton *skeleton, const Row *pose)
{
    return arena_copy(arena, pose, pose_size(skeleton));
}

static Vec3 read_vector(const float *at)
{
    return VEC3(at[0], at[LANES], at[2 * LANES]);
}

static void write_vector(float *at, Vec3 v)
{
    at[0] = v.x;
    at[LANES] = v.y;
    at[2 * LANES] = v.z;
}

Transform pose_joint(const Row *pose, int joint)
{
    return (Transform){read_vector(pose_lane(pose, joint, ROW_POSITION)),
                       pose_rotation(pose, joint), read_vector(pose_lane(pose, joint, ROW_SCALE))};
}

void pose_set_joint(Row *pose, int joint, Transform transform)
{
    write_vector(pose_lane(pose, joint, ROW_POSITION), transform.position);
    pose_set_rotation(pose, joint, transform.rotation);
    write_vector(pose_lane(pose, joint, ROW_SCALE), transform.scale);
}

float pose_scalar(const Skeleton *skeleton, const Row *pose, int scalar)
{
    return pose[skeleton->group_count * GROUP_ROWS + scalar / LANES].lane[scalar % LANES];
}

void pose_set_scalar(const Skeleton *skeleton, Row *pose, int scalar, float value)
{
    pose[skeleton->group_count * GROUP_ROWS + scalar / LANES].lane[scalar % LANES] = value;
}

Transform pose_walk_to(const Skeleton *skeleton, const Row *pose, int joint)
{
    if (joint < 0)
        return TRANSFORM_IDENTITY;
    return transform_mul(pose_walk_to(skeleton, pose, skeleton->parents[joint]),
                         pose_joint(pose, joint));
}

/* Where `to`'s scalar is in `from`, or -1. */
static int matching_scalar(const Skeleton *from, const Skeleton *to, int scalar)
{
    if (scalar < to->morphs.count)
        return names_find(&from->morphs, to->morphs.items[scalar]);
    int curve = names_find(&from->curves, to->curves.items[scalar - to->morphs.count]);
    return curve < 0 ? -1 : from->morphs.count + curve;
}

void pose_transfer(const Skeleton *from_skeleton, const Row *from, const Skeleton *to_skeleton,
                   Row *to)
{
    for (int joint = 0; joint < to_skeleton->joint_count; joint++) {
        int source = names_find(&from_skeleton->joints, to_skeleton->joints.items[joint]);
        if (source >= 0)
            pose_set_joint(to, joint, pose_joint(from, source));
    }
    int scalar_count = to_skeleton->morphs.count + to_skeleton->curves.count;
    for (int scalar = 0; scalar < scalar_count; scalar++) {
        int source = matching_scalar(from_skeleton, to_skeleton, scalar);
        if (source >= 0)
            pose_set_scalar(to_skeleton, to, scalar, pose_scalar(from_skeleton, from, source));
    }
}
