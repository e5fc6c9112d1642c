/* Puts a retargeted body's feet on the floor when the source's are, and keeps its joints from going
 * further under the floor than the source's. */
#pragma once
#include "rig/body_pose.h"
#include "rig/carriage.h"

/* The foot that is stood on sets the body's height, so its leg points as the source's does. Another
 * foot or a hand that would go under the floor is lifted by its ankle, knee or elbow. All is in
 * body space, and `spare` is working space for the target's joints. Each foot is first turned
 * toward flat by its `ankle_angles`, which are then set to how much further it had to go. */
void footing_apply(const Carriage *carriage, const Transform *source, BodyPose target,
                   Transform *spare, float ankle_angles[2]);
