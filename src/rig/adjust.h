/* The stage that offsets joints' positions, rotations and scales by live values. */
#pragma once
#include "rig/stage_list.h"

enum {
    ADJUST_WEIGHT,
    ADJUST_POSITION,
    ADJUST_ROTATION = ADJUST_POSITION + 3,
    ADJUST_AXIS = ADJUST_ROTATION + 4,
    ADJUST_ANGLE = ADJUST_AXIS + 3,
    ADJUST_SCALE,
};

/* Whose axes the position and the rotation are along. */
typedef enum { AXES_OF_MODEL, AXES_OF_PARENT, AXES_OF_JOINT } AdjustAxes;

typedef struct {
    const int *joints;
    int count;
    AdjustAxes axes;
    float share; /* of the position and the rotation, that each joint takes */
} Adjustment;

/* `adjustment` must outlive the stage. */
void adjustment_make_stage(const Adjustment *adjustment, const Skeleton *skeleton,
                           PoseStage *stage);
