/* What a subscription with `clips` is sent: a skeleton without joints, whose curves say which clips
 * an actor is playing. So every format, and every client's decoder, carries it. */
#pragma once
#include "world/world.h"

const Skeleton *clip_curves_skeleton(Arena *arena);

/* A pose of that skeleton, in `scratch`. */
const Row *clip_curves_pose(const Skeleton *skeleton, const Actor *actor, Arena *scratch);
