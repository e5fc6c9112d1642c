/* Which joints of one avatar turn each joint of another. A turn is measured from the T-pose, in
 * body space, so it means the same on both. */
#pragma once
#include "retarget/avatar.h"

typedef struct {
    int from;    /* a joint of the source, or -1 if nothing turns this one */
    int toward;  /* another, or -1 */
    float share; /* of the way to the other's turn */
    /* For a bone of a limb, its direction in the T-pose; else zero. It points from `from` to
     * `toward` whatever lies between those, and `share` is of the latter's twist. */
    Vec3 along;
} JointMapping;

/* Whether clips can go from one to the other: both are humanoids, or they share a chain of the
 * user's own. The error names the missing parts, and calls the avatars by `names`. */
bool links_check(const Avatar *source, const Avatar *target, const char *const names[2],
                 Error *err);

/* A link for each joint of the target. */
const JointMapping *links_build(Arena *arena, const Avatar *source, const Avatar *target);

/* `placed` is the source's joints in its body space. */
Quat link_turn(const JointMapping *link, const Avatar *source, const Transform *placed);

/* The length of a chain at rest. */
float links_chain_length(const Avatar *avatar, AvatarChain chain);
