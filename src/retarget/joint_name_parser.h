/* Parses a joint's name into a role and a side, whichever tool's conventions it follows. */
#pragma once
#include "base/arena.h"
#include "retarget/humanoid.h"

/* Those of a limb go from the body outward. */
typedef enum {
    ROLE_NONE,
    ROLE_PELVIS,
    ROLE_SPINE,
    ROLE_NECK,
    ROLE_HEAD,
    ROLE_JAW,
    ROLE_EYE,
    ROLE_COLLAR,
    ROLE_SHOULDER, /* the collar bone to some, the upper arm to others */
    ROLE_UPPER_ARM,
    ROLE_ARM,
    ROLE_LOWER_ARM,
    ROLE_WRIST,
    ROLE_HAND,
    ROLE_HIP, /* the thigh, or a link to it */
    ROLE_UPPER_LEG,
    ROLE_LEG,
    ROLE_LOWER_LEG,
    ROLE_FOOT,
    ROLE_TOES,
    ROLE_PALM,
    ROLE_THUMB, /* and the four other fingers */
} JointRole;

typedef struct {
    JointRole role;
    BodySide side;
    bool is_helper;   /* a control, a twist bone, an end site or a place for a prop */
    bool deforms;     /* it has Rigify's "DEF" */
    const char *stem; /* the words without the side, so equal for a left and a right */
} JointLabel;

JointLabel label_read(Arena *arena, const char *name);
