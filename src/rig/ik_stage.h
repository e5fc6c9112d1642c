/* The IK stage, which puts the tip of a chain on a target. */
#pragma once
#include "rig/ik_chain.h"
#include "rig/ik_target.h"

enum {
    IK_SOFTNESS = IK_COMMON_INPUTS,
    IK_ROTATION,
    IK_POLE = IK_ROTATION + 4,
};

/* What becomes of the tip's rotation. */
typedef enum { TIP_FOLLOWS, TIP_ANIMATED, TIP_GIVEN } TipRule;

typedef struct {
    IkChain chain;
    IkTarget target, pole;
    bool has_pole;
    TipRule tip_rule;
} IkStage;

/* `ik` must outlive the stage. */
void ik_make_stage(const IkStage *ik, const Skeleton *skeleton, PoseStage *stage);
