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
const PoseStage *stride_stage_of(const StageList *list);

/* What the stride does with a foot. It has none while no gait plays, or below its full weight. */
typedef enum { STEP_NONE, STEP_SWINGS, STEP_HELD } StepPhase;

/* From the stage's state, as of its last latch. */
StepPhase stride_step_phase(const void *memory, int leg);

/* Finds how far the ground passes under a looping clip's planted feet. So the clip may be in place,
 * or have had its root motion taken out. */
Gait gait_measure(const Stride *stride, const Clip *clip, const PoseContext *rest);
