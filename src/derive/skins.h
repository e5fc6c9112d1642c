/* A model's skins and meshes, bound to a skeleton that was built from it. */
#pragma once
#include "model/model.h"

/* One of the model's skins, with the skeleton's joints in place of nodes. It lives in `arena`. */
Skin model_bind_skin(Arena *arena, const Model *model, int skin, const Skeleton *skeleton);

/* The skin that moves a mesh. A rigid mesh gets one of a single joint: the nearest at or above its
 * node that the skeleton has. */
Skin model_bind_mesh(Arena *arena, const Model *model, const Mesh *mesh, const Skeleton *skeleton);

/* The mesh that a node shows, or NULL. The model is from model_load_meshes. */
const Mesh *model_find_mesh(const Model *model, int node);
