/* The triangles of a model at rest, as a renderer would show them. */
#pragma once
#include "model/model.h"

/* Three corners for each triangle of the nodes that `chosen` flags, in the scene's space times
 * `scale`. The model needs its meshes. Release the result with free(). */
Vec3 *model_rest_triangles(const Model *model, const bool *chosen, Vec3 scale, int *count);
