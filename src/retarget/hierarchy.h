/* Ancestors, descendants and paths in a skeleton. A joint of -1 is the space above all roots. */
#pragma once
#include "pose/skeleton.h"

/* Whether `joint` is `top` or descends from it. */
bool hierarchy_is_within(const Skeleton *skeleton, int joint, int top);

int hierarchy_common_ancestor(const Skeleton *skeleton, int a, int b);

/* One past the last descendant. */
int hierarchy_subtree_end(const Skeleton *skeleton, int top);

typedef struct {
    int *joints;
    int count;
} JointPath;

/* From the child of `above` down to `tip`. Empty unless `tip` descends from `above`. */
JointPath hierarchy_path(Arena *arena, const Skeleton *skeleton, int above, int tip);

/* Fills in each joint's transform under `origin`. */
void hierarchy_place(const Skeleton *skeleton, const Row *pose, Quat origin, Transform *placed);

/* The local position that puts a child of `parent` at `point`. */
Vec3 hierarchy_local_point(Transform parent, Vec3 point);

/* The local transform, with `scale`, that puts a child of `parent` where `placed` is. */
Transform hierarchy_local(Transform parent, Transform placed, Vec3 scale);
