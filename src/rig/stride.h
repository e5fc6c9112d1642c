/* The `stride` stage: stride and orientation warping. It turns the legs and stretches their steps,
 * so that a gait which was made for one velocity fits another. */
#pragma once
#include "pose/clip.h"
#include "rig/leg.h"

enum { STRIDE_WEIGHT, STRIDE_VELOCITY, STRIDE_INPUTS = STRIDE_VELOCITY + 3 };

typedef struct {
    Leg *legs;
    int leg_count;
    int pelvis;
    const int *trunk; /* a line of joints from the pelvis up, which take back its turn */
    int trunk_count;
    bool has_velocity; /* among its inputs; otherwise it is measured */
    float max_stretch, max_angle, smooth;
    /* At rest, in model space. Set by stride_make_stage. */
    const Vec3 *hips;
    const Vec3 *toes; /* from their ankles */
    Vec3 centre;
    float length; /* of the shortest leg */
} Stride;

void stride_make_stage(Stride *stride, const PoseContext *rest, PoseStage *stage);

/* NULL if there is none. */
const Stride *stride_of_stages(const StageList *list);

/* Finds how far the ground passes under a looping clip's planted feet. So the clip may be in place,
 * or have had its root motion taken out. */
Gait gait_measure(const Stride *stride, const Clip *clip, const PoseContext *rest);
