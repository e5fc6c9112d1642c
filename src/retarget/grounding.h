/* Puts a retargeted body's feet on the floor when the source's are, and keeps its joints from going
 * further under the floor than the source's. */
#pragma once
#include "retarget/body_pose.h"
#include "retarget/pelvis_retarget.h"

/* For each foot, the radians that it is rotated toward flat to clear the floor, and then back to
 * reach it, which are negative. */
enum { ANKLE_RAISE = 0, ANKLE_DROP = 2, ANKLE_ANGLES = 4 };

/* The foot that is stood on sets the body's height, so its leg points as the source's does. Another
 * foot or a hand that would go under the floor is lifted by its ankle, knee or elbow. All is in
 * body space, and `spare` is working space for the target's joints.
 *
 * `angles` are lower bounds on entry. They are set to what the pose needed beyond a raise's bound,
 * and to the drops. */
void grounding_apply(const PelvisRetarget *pelvis_retarget, const Transform *source,
                     BodyPose target, Transform *spare, float angles[ANKLE_ANGLES]);
