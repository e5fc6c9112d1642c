/* Extra rotations of the joints of a clip, such as those that keep a broad body's arms off its
 * chest.
 */
#pragma once
#include "pose/keyframes.h"
#include "retarget/avatar.h"

/* The rotations are about the body's axes as they are in the T-pose, carried along by the joint's
 * parent. They are interpolated between their times, and held outside them. */
typedef struct {
    const char *name; /* a bone of the avatar, or else a joint */
    const float *times;
    const Quat *turns;
    int key_count;
} JointOffset;

typedef struct {
    const Avatar *avatar;
    const Channel *channels;
    int count;
    const float *times; /* of all the keys, ascending */
    int time_count;
} JointOffsets;

bool corrections_plan(Arena *arena, const Avatar *avatar, const JointOffset *items, int count,
                      JointOffsets *plan, Error *err);
void corrections_apply(const JointOffsets *plan, float time, Row *pose);
