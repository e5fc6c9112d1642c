/* Foot IK: the stage that moves feet from the flat floor of their clips onto the ground that is
 * there. */
#pragma once
#include "rig/feet_settings.h"

/* `feet` must outlive the stage. */
void feet_make_stage(Feet *feet, const PoseContext *rest, PoseStage *stage);
