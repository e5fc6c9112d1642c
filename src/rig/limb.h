/* A line of joints, taken out of a pose to be solved. It is worked on in the space of its root's
 * parent, where scales further up cannot disturb it. */
#pragma once
#include "rig/affine.h"

typedef struct {
    const int *joints; /* from the root to the tip, each the parent of the next */
    int count;
    Transform *local;
    Affine *above; /* the frame of each joint's parent, and then the tip's own */
    Affine base;   /* the limb's space, in model space */
} Limb;

/* Lives in the posing's scratch memory. */
Limb limb_take(const PoseContext *posing, const int *joints, int count);

/* Blends the rotations into the pose. A limb that is not finite changes nothing. */
void limb_put_back(const Limb *limb, const PoseContext *posing, float weight);

static inline Vec3 limb_position(const Limb *limb, int at)
{
    return limb->above[at + 1].origin;
}

static inline Vec3 limb_span(const Limb *limb, int from, int to)
{
    return glms_vec3_sub(limb_position(limb, to), limb_position(limb, from));
}

/* Each turns one joint. Frames from there on are out of date until they have been refreshed. */
void limb_turn(Limb *limb, int at, Quat turn);
void limb_aim(Limb *limb, int at, Vec3 from, Vec3 to, Vec3 spare_axis);

/* Works out the frames of the joints from `first` up to `end`. */
void limb_refresh(Limb *limb, int first, int end);
