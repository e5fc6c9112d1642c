/* Writes skeletons and their animations as binary glTF. */
#pragma once
#include "gltf/glb_builder.h"
#include "model/model.h"

/* Adds to `out` a GLB of the model's nodes, under the same indexes, one skin of its skin joints,
 * and `animations`, which need not be its own but must target it. There are no meshes, apart from
 * a point on each node with morphs, since glTF cannot animate weights without one. */
void glb_write(Buffer *out, const Model *model, const ModelAnimation *animations, int count);

/* The parts of that, for a writer with meshes of its own. `additions` is NULL, or holds for each
 * node more members as JSON. The first writes the scene too. */
void glb_write_nodes(GlbBuilder *glb, const Model *model, const Buffer *additions);
void glb_write_animations(GlbBuilder *glb, const Model *model, const ModelAnimation *animations,
                          int count);

/* In the `extras` of an animation: what was left out of it when its file was converted. */
#define GLB_LEFT_OUT "animd_left_out"
