/* Characters and params, as the library's host sees them. */
#pragma once
#include <animd/sim.h>

#include "character/definition.h"

/* One for each character, in `arena`. They point into the definition. */
const AnimdSimRig *rigs_build(Arena *arena, const WorldDefinition *definition);

/* `value` is its first cell, or its default. */
AnimdSimParam rig_param(const Graph *graph, int param, const double *value);
