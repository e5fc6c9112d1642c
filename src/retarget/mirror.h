/* Swaps left and right in the poses of an avatar, whichever way its bones' axes point. */
#pragma once
#include "retarget/avatar.h"

typedef struct {
    const Avatar *avatar;
    const int *twins;   /* each joint's opposite, itself in the middle, or -1 to leave it alone */
    const Quat *frames; /* rotates the reflection of the twin's axes into the joint's own */
    Transform *placed;  /* working space */
    Quat *turned;
} Mirror;

Mirror mirror_plan(Arena *arena, const Avatar *avatar);
void mirror_pose(const Mirror *mirror, const Row *pose, Row *result);

/* For each name, the one that differs only in its side, as "blinkLeft" does; or else itself. */
Names mirror_names(Arena *arena, const Names *names);
