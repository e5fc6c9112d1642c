/* Finds, at load, the joints whose rotations could ever be blended 180 degrees apart. Only those
 * can flip, so graph/flips.h looks at no others. The bounds affect speed, and never a pose. */
#pragma once
#include "graph/graph.h"
#include "pose/recipe.h"

/* Completes `layers`, the array that the graph points to, and their StateDependencies. */
void rotation_bounds_prepare(Arena *arena, const Graph *graph, Layer *layers,
                             const PoseLibrary *library, int clip_count);
