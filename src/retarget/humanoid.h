/* The bones and parts of a humanoid. The bones are those of VRM 1.0. */
#pragma once

enum { FINGERS = 5, FINGER_BONES = 3 };

/* Each bone comes after its parent. */
typedef enum {
    BONE_HIPS,
    BONE_SPINE,
    BONE_CHEST,
    BONE_UPPER_CHEST,
    BONE_NECK,
    BONE_HEAD,
    BONE_JAW,
    /* These are the left ones; bone_on gives those of either side. */
    BONE_EYE,
    BONE_UPPER_LEG,
    BONE_LOWER_LEG,
    BONE_FOOT,
    BONE_TOES,
    BONE_SHOULDER,
    BONE_UPPER_ARM,
    BONE_LOWER_ARM,
    BONE_HAND,
    BONE_FINGERS, /* from the thumb to the little finger, each from its base */
    BONES_PER_SIDE = BONE_FINGERS + FINGERS * FINGER_BONES - BONE_EYE,
    HUMAN_BONE_COUNT = BONE_EYE + 2 * BONES_PER_SIDE,
} HumanBone;

typedef enum { SIDE_LEFT, SIDE_RIGHT, SIDE_NONE } BodySide;

static inline int bone_on(int side, int left_bone)
{
    return left_bone + side * BONES_PER_SIDE;
}

static inline int finger_bone(int side, int finger, int segment)
{
    return bone_on(side, BONE_FINGERS + finger * FINGER_BONES + segment);
}

/* "left_upper_arm" and "leftUpperArm". */
const char *human_bone_name(int bone);
const char *human_bone_vrm_name(int bone);

/* -1 for the hips. A rig may lack the parent. */
int human_bone_parent(int bone);

/* The same bone on the other side, or itself. */
int human_bone_opposite(int bone);

/* The six parts of the body, then the fingers of the left hand and of the right. */
enum {
    PART_TORSO,
    PART_HEAD,
    PART_LEFT_ARM,
    PART_RIGHT_ARM,
    PART_LEFT_LEG,
    PART_RIGHT_LEG,
    BODY_PART_COUNT,
    HUMAN_PART_COUNT = BODY_PART_COUNT + 2 * FINGERS,
};

/* A part is the bones from `first` to `last`. */
typedef struct {
    const char *name;
    int first, last;
} HumanPart;

HumanPart human_part(int part);
