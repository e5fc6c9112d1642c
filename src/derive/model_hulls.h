/* A rough hull of the mesh that each node of a model moves, so that soles can be put on the
 * floor. */
#pragma once
#include "model/model.h"
#include "retarget/soles.h"

/* A hull for each node, in `arena`. The file is read again for its meshes; all the hulls are empty
 * if that fails, as it does for compressed ones. */
const Hull *model_hulls(Arena *arena, const Model *model);
