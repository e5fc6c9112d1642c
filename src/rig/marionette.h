/* A humanoid's bones as a program that drives a VRM expects them: each relative to its parent in
 * that VRM, which need not be its parent here. "Marionette" is VMC's word for such a program. */
#pragma once
#include "pose/skeleton.h"
#include "rig/human.h"

/* Axes that a joint carries. */
typedef struct {
    int joint; /* -1 for model space */
    Transform offset;
} CarriedFrame;

typedef struct {
    HumanBone bone;
    CarriedFrame frame, parent;
    Vec3 unit; /* metres in one unit along each of the parent's axes */
} MarionetteBone;

typedef struct {
    const MarionetteBone *bones;
    int bone_count;
    Quat facing;        /* from +X left, +Y up and +Z forward to model space */
    bool is_vrm;        /* the receiver has the same file, and so its expressions */
    const bool *groups; /* that the bones and the scalars need */
} Marionette;

/* Right-handed, and facing +Z. `joints` are in model space, which has the character's `scale`. */
Placement marionette_bone(const MarionetteBone *bone, const Transform *joints, float scale);

/* Where the actor is, and the way that its body faces. */
Placement marionette_root(const Marionette *marionette, Placement actor);
