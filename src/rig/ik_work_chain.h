/* A working copy of an IK chain's joints, taken out of a pose to be solved. It is worked on in the
 * space of its root's parent, where scales further up cannot disturb it. */
#pragma once
#include "rig/affine.h"

typedef struct {
    const int *joints; /* from the root to the tip, each the parent of the next */
    int count;
    Transform *local;
    Affine *above; /* the frame of each joint's parent, and then the tip's own */
    Affine base;   /* the limb's space, in model space */
} IkWorkChain;

/* Lives in the context's scratch memory. */
IkWorkChain work_chain_load(const PoseContext *context, const int *joints, int count);

/* Blends the rotations into the pose. A limb that is not finite changes nothing. */
void work_chain_store(const IkWorkChain *limb, const PoseContext *context, float weight);

static inline Vec3 work_chain_position(const IkWorkChain *limb, int at)
{
    return limb->above[at + 1].origin;
}

static inline Vec3 work_chain_span(const IkWorkChain *limb, int from, int to)
{
    return glms_vec3_sub(work_chain_position(limb, to), work_chain_position(limb, from));
}

/* Each rotates one joint. Frames from there on are out of date until they have been refreshed. */
void work_chain_rotate(IkWorkChain *limb, int at, Quat turn);
void work_chain_aim(IkWorkChain *limb, int at, Vec3 from, Vec3 to, Vec3 spare_axis);

/* Works out the frames of the joints from `first` up to `end`. */
void work_chain_refresh(IkWorkChain *limb, int first, int end);
