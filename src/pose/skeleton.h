/* A joint hierarchy, and the layout of its poses.
 *
 * A pose is an array of rows with joints in lanes: for each group of LANES joints, GROUP_ROWS rows
 * of components, and after the last group the scalars (morph weights, then curves). */
#pragma once
#include "base/names.h"
#include "math/geometry.h"
#include "math/simd.h"

enum { MAX_JOINTS = 4096, MAX_SCALARS = 4096 };
enum { ROW_POSITION = 0, ROW_ROTATION = 3, ROW_SCALE = 7, GROUP_ROWS = 10 };

typedef struct {
    int joint_count;
    /* Depth-first, so a parent comes before its children and a subtree is one run. */
    Names joints;
    const int *parents; /* -1 for a root */
    const int *nodes;   /* the index in the source file, or -1 */
    Names morphs, curves;
    int group_count, scalar_rows, row_count;
    const Row *rest;
    const Row *identity; /* the additive pose that changes nothing */
} Skeleton;

typedef struct {
    const char *name;
    int parent; /* an earlier joint, in depth-first order, or -1 */
    int node;
    Transform rest;
} JointSpec;

typedef struct {
    const JointSpec *joints;
    int joint_count;
    const char *const *morph_names;
    const float *morph_weights; /* at rest */
    int morph_count;
    const char *const *curve_names; /* curves rest at 0 */
    int curve_count;
} SkeletonSpec;

/* The result lives in `arena`. The counts must be within MAX_JOINTS and MAX_SCALARS. */
const Skeleton *skeleton_build(Arena *arena, const SkeletonSpec *spec);
const Skeleton *skeleton_copy(Arena *arena, const Skeleton *skeleton);

/* A *group* is LANES consecutive joints. A set of groups is a flag for each, then one more for all
 * the scalars; NULL means every one. Adds the group of `joint`, and those that any joint in the set
 * descends from. */
void skeleton_want_joint(const Skeleton *skeleton, bool *groups, int joint);

/* One past the last joint of the group that starts at `first`; or 0 if that is not in the set. */
static inline int skeleton_group_end(const Skeleton *skeleton, const bool *groups, int first)
{
    if (groups && !groups[(unsigned)first / LANES])
        return 0;
    return first + LANES < skeleton->joint_count ? first + LANES : skeleton->joint_count;
}

/* Visits the joints of a set of groups, in order. */
#define FOR_EACH_JOINT(joint, skeleton, groups)                                                    \
    for (int first_ = 0; first_ < (skeleton)->joint_count; first_ += LANES)                        \
        for (int(joint) = first_, end_ = skeleton_group_end(skeleton, groups, first_);             \
             (joint) < end_; (joint)++)

/* The same for all of `joints`, which has a flag for each, as a new set in `arena`. */
bool *skeleton_groups_of(Arena *arena, const Skeleton *skeleton, const bool *joints);

static inline size_t pose_size(const Skeleton *skeleton)
{
    return sizeof(Row) * (size_t)skeleton->row_count;
}

Row *pose_copy(Arena *arena, const Skeleton *skeleton, const Row *pose);

/* flush_tiny on every number. Exporters leave such as 1e-40 where they mean 0. */
void pose_flush(const Skeleton *skeleton, Row *pose);

/* A joint's float in a row of its group. Those of the next rows follow, LANES apart. */
static inline float *pose_lane(const Row *pose, int joint, int row)
{
    size_t place = (unsigned)joint;
    return (float *)(pose + place / LANES * GROUP_ROWS + row) + place % LANES;
}

static inline Quat pose_rotation(const Row *pose, int joint)
{
    const float *at = pose_lane(pose, joint, ROW_ROTATION);
    return (Quat){.all = {at[0], at[LANES], at[2 * LANES], at[3 * LANES]}};
}

static inline void pose_set_rotation(Row *pose, int joint, Quat rotation)
{
    float *at = pose_lane(pose, joint, ROW_ROTATION);
    at[0] = rotation.all[0];
    at[LANES] = rotation.all[1];
    at[2 * LANES] = rotation.all[2];
    at[3 * LANES] = rotation.all[3];
}

Transform pose_joint(const Row *pose, int joint);
void pose_set_joint(Row *pose, int joint, Transform transform);

/* `scalar` counts the morphs first, then the curves. */
float pose_scalar(const Skeleton *skeleton, const Row *pose, int scalar);
void pose_set_scalar(const Skeleton *skeleton, Row *pose, int scalar, float value);

/* The product of the local transforms down to `joint`; the identity for -1. */
Transform pose_walk_to(const Skeleton *skeleton, const Row *pose, int joint);

/* Copies into `to` what the two skeletons have under the same name, and leaves the rest. */
void pose_transfer(const Skeleton *from_skeleton, const Row *from, const Skeleton *to_skeleton,
                   Row *to);
