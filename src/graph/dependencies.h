/* Studies a layer's states once, at load. */
#pragma once
#include "graph/graph.h"

/* One for each state, in `arena`. */
const StateDependencies *dependencies_find(Arena *arena, const Layer *layer);
