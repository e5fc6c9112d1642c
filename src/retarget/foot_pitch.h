/* Raises or lowers the sole of a foot whose heel is off the floor, by rotating its ankle. */
#pragma once
#include "retarget/body_pose.h"
#include "retarget/soles.h"

typedef struct {
    BodyPose body; /* in its own space */
    const Soles *soles;
    int side;
    Transform *spare; /* working space for the body's joints */
} PitchedFoot;

/* How far the sole can go up, and down. 0 for a foot that is flat. */
float foot_pitch_room(const PitchedFoot *foot);
float foot_pitch_reach(const PitchedFoot *foot);

/* Rotates it toward flat by at most `angle`. */
void foot_pitch_flatten(const PitchedFoot *foot, float angle);

/* Both go as far as they can, and return the angle that they took. It is continuous in the pose and
 * in `distance`. */
float foot_pitch_raise(const PitchedFoot *foot, float distance);
float foot_pitch_lower(const PitchedFoot *foot, float distance, float limit);
