/* Raises or lowers a hand or a foot by bending its limb. */
#pragma once
#include "retarget/body_pose.h"

/* `upper` is the limb's upper bone, and the body is in its own space. The end keeps its rotation,
 * and goes as far as it can. The result is continuous in the pose and in `lift`. */
void limb_lift(BodyPose body, int upper, float lift);
