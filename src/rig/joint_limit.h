/* Cone and hinge limits on a joint's rotation from its rest pose. */
#pragma once
#include "math/geometry.h"

typedef enum { LIMIT_NONE, LIMIT_CONE, LIMIT_HINGE } LimitKind;

typedef struct {
    LimitKind kind;
    Quat rest;
    Vec3 axis;       /* in the joint's own space: along a cone's bone, or a hinge's pin */
    float min, max;  /* radians about the axis */
    float max_swing; /* radians away from it */
} JointLimit;

/* Moves a local rotation to the nearest that is allowed. Returns whether it was out of range. */
bool joint_limit_apply(const JointLimit *limit, Quat *rotation);
