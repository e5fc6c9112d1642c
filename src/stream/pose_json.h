/* Poses as JSON. Replies and frames share this, so that they agree to the last digit. */
#pragma once
#include "world/poses.h"

/* `joints`: those that `wanted` flags, or for NULL all. */
void json_joints(Buffer *out, const Skeleton *skeleton, const Transform *transforms,
                 const bool *wanted);

/* `morphs`, and `curves` if the character has any. */
void json_scalars(Buffer *out, const Skeleton *skeleton, const Row *pose);

/* `position` and `rotation`, and `root_motion` unless it is off, or `travelled` is NULL. */
void json_placement_of(Buffer *out, const Placement *placement, const RootDelta *travelled);
void json_placement(Buffer *out, const Actor *actor);
