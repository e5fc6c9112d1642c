/* The joints, morphs and curves of a character that a subscription asks for. */
#pragma once
#include "world/poses.h"

typedef struct {
    const Skeleton *skeleton; /* the character's own, or one that has only what is asked for */
    const int *sources;       /* for the latter, each joint's index in the character's */
    const bool *groups;       /* of the character's skeleton: those to evaluate */
    bool clips;               /* the skeleton is that of stream/clip_curves.h */
} JointSubset;

/* Of the named `joints` that the character has and their ancestors, or for NULL of all. `scalars`
 * keeps morphs and curves. The result lives in `arena`, and refers to the character. */
JointSubset joint_subset_build(Arena *arena, const Character *character, const Names *joints,
                               bool scalars);

/* The actor's local pose, laid out for the subset's skeleton, in `scratch`. */
const Row *joint_subset_pose(const JointSubset *subset, const Actor *actor, Arena *scratch);
