/* Foot IK: the stage that moves feet from the flat floor of their clips onto the ground that is
 * there. */
#pragma once
#include "rig/feet_settings.h"

/* `feet` must outlive the stage. */
void feet_make_stage(Feet *feet, const PoseContext *rest, PoseStage *stage);

/* Makes the locks of the list's `feet` stages leave a gait's feet to its stride. */
void feet_follow_stride(const StageList *list, const PoseStage *stride);
