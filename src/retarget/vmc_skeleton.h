/* A humanoid's bones as a program that drives a VRM expects them: each relative to its parent in
 * that VRM, which need not be its parent here. "Marionette" is VMC's word for such a program. */
#pragma once
#include "pose/skeleton.h"
#include "retarget/humanoid.h"

/* Axes that a joint carries. */
typedef struct {
    int joint; /* -1 for model space */
    Transform offset;
} CarriedFrame;

typedef struct {
    HumanBone bone;
    CarriedFrame frame, parent;
    Vec3 unit; /* metres in one unit along each of the parent's axes */
} VmcBone;

typedef struct {
    const VmcBone *bones;
    int bone_count;
    Quat facing;        /* from +X left, +Y up and +Z forward to model space */
    bool is_vrm;        /* the receiver has the same file, and so its expressions */
    const bool *groups; /* that the bones and the scalars need */
} VmcSkeleton;

/* Right-handed, and facing +Z. `joints` are in model space, which has the character's `scale`. */
Placement vmc_skeleton_bone(const VmcBone *bone, const Transform *joints, float scale);

/* Where the actor is, and the direction that its body faces. */
Placement vmc_skeleton_root(const VmcSkeleton *vmc_skeleton, Placement actor);
