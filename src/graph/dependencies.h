/* Finds, at load, which values the weights of each state depend on, so that they can be cached. */
#pragma once
#include "graph/graph.h"

/* One for each state, in `arena`. */
const StateDependencies *dependencies_find(Arena *arena, const Layer *layer);
