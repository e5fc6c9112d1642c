/* The view of a subscription with `clips`: no joints, and curves that say what an actor is playing.
 * So every format, and every client's decoder, carries it. */
#pragma once
#include "world/world.h"

const Skeleton *clip_view_skeleton(Arena *arena);

/* A pose of that skeleton, in `scratch`. */
const Row *clip_view_pose(const Skeleton *skeleton, const Actor *actor, Arena *scratch);
