/* Measures and rotates the bones of a humanoid whose joint transforms are all in one space. */
#pragma once
#include "math/exact.h"
#include "retarget/avatar.h"

#define DEGREES(angle) ((angle)*PI / 180)

#define BODY_LEFT VEC3(1, 0, 0)
#define BODY_UP VEC3(0, 1, 0)
#define BODY_DOWN VEC3(0, -1, 0)
#define BODY_FORWARD VEC3(0, 0, 1)

typedef struct {
    const Avatar *avatar; /* these functions read only its skeleton, labels and bones */
    Transform *placed;
} BodyPose;

/* Places the local `pose` under `origin`, in `arena`. */
BodyPose body_pose(Arena *arena, const Avatar *avatar, const Row *pose, Quat origin);

static inline Vec3 body_outward(int side)
{
    return VEC3(side == SIDE_LEFT ? 1 : -1, 0, 0);
}

/* The vector between two joints, or two bones. Zero if either is missing. */
Vec3 body_offset(BodyPose body, int from_joint, int to_joint);
Vec3 body_span(BodyPose body, int from_bone, int to_bone);

/* From the right one of a pair of bones to the left one, and the point between them. */
Vec3 body_width(BodyPose body, int left_bone);
Vec3 body_middle(BodyPose body, int left_bone);

/* Where a bone of a limb points: to the next bone, or to its joint's children if there is none. */
Vec3 body_direction(BodyPose body, int bone);

/* From the head to its end site, or zero. */
Vec3 body_head_direction(BodyPose body);

/* From the root of the last finger that a hand has to that of its index finger, or zero. */
Vec3 body_knuckles(BodyPose body, int side);

/* The last bone of the trunk: the head, or without one the top of the torso. */
int body_top(const Avatar *avatar);

/* The ankle, or the knee of a leg that has no foot. Both need both legs. */
int body_leg_end(const Avatar *avatar);
float body_leg_length(BodyPose body);

/* Each moves a joint with all beyond it, attached or not, and does nothing for a joint of -1. */
void body_move(BodyPose body, int joint, Vec3 position, Quat turn);
void body_rotate(BodyPose body, int joint, Quat turn);

/* Rotates it about `axis`, so that what `from` has across that points toward `to`. */
void body_roll(BodyPose body, int joint, Vec3 axis, Vec3 from, Vec3 to);
