/* Actors' poses, evaluated on demand. Asking for one changes nothing. `groups` is a set as in
 * pose/skeleton.h. */
#pragma once
#include "character/pose.h"
#include "pose/batch.h"
#include "world/world.h"

/* As the last tick left them, with the first `sets` of physics. They point into the actor. */
PoseInputs actor_pose_inputs(const Actor *actor, int sets);

/* The pose as the graph made it, and as physics then left it. Both live in `scratch`, and may be
 * asked for on several threads at once. */
Row *actor_animated_pose(const Actor *actor, const bool *groups, Arena *scratch);
Row *actor_local_pose(const Actor *actor, const bool *groups, Arena *scratch);

/* The same, with only the first `sets` of physics. */
Row *actor_pose_with(const Actor *actor, int sets, const bool *groups, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. World space is that of `placement`. */
Transform *actor_transforms(const Actor *actor, const Row *pose, const bool *groups, Space space,
                            Placement placement, Arena *scratch);

/* One joint in world space, and one morph or curve, as the last tick left them. Scripts read these,
 * so cosmetic physics is left out. */
Transform actor_joint(const Actor *actor, int joint);
float actor_scalar(const Actor *actor, int scalar);
