/* Maps each joint of one avatar to the joints of another that rotate it. A rotation is measured
 * from the T-pose, in body space, so it means the same on both. */
#pragma once
#include "retarget/avatar.h"

typedef struct {
    int from;    /* a joint of the source, or -1 if nothing rotates this one */
    int toward;  /* another, or -1 */
    float share; /* of the way to the other's rotation */
    /* For a bone of a limb, its direction in the T-pose; else zero. It points from `from` to
     * `toward` whatever lies between those, and `share` is of the latter's twist. */
    Vec3 along;
} JointMapping;

/* Whether clips can go from one to the other: both are humanoids, or they share a chain of the
 * user's own. The error names the missing parts, and calls the avatars by `names`. */
bool joint_map_check(const Avatar *source, const Avatar *target, const char *const names[2],
                     Error *err);

/* A mapping for each joint of the target. */
const JointMapping *joint_map_build(Arena *arena, const Avatar *source, const Avatar *target);

/* `placed` is the source's joints in its body space. */
Quat mapping_turn(const JointMapping *mapping, const Avatar *source, const Transform *placed);

/* The length of a chain at rest. */
float joint_map_chain_length(const Avatar *avatar, AvatarChain chain);
