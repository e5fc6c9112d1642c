/* A leg of the `feet` and `stride` stages. */
#pragma once
#include "rig/ik_chain.h"

typedef struct {
    IkChain chain;
    int toe;          /* or the ankle again */
    bool has_ground;  /* among its inputs; otherwise the function knows it */
    bool has_planted; /* among its inputs; otherwise its height shows it */
    /* At rest, in metres. Set by leg_prepare. */
    float ankle_height, toe_height, length;
    Vec3 heel; /* the sole below the ankle, in the ankle's space */
} Leg;

/* Measures it, and adds its joints to the stage's sets. */
void leg_prepare(Leg *leg, const PoseContext *rest, PoseStage *stage);

/* A posed foot, in model space. Lifts are above the heights at rest. */
typedef struct {
    Vec3 ankle, heel, toe;
    float ankle_lift, toe_lift;
} PosedFoot;

PosedFoot leg_find_sole(const Leg *leg, const PoseContext *context);

static inline float sole_lift(const PosedFoot *sole)
{
    return MIN(sole->ankle_lift, sole->toe_lift);
}
