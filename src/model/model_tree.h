/* Completes a Model that a reader has filled: orders its nodes, makes names unique and chooses the
 * root joint. Call these in the order given. */
#pragma once
#include "model/model.h"

/* Sets `depth_first` from the nodes' parents. Returns -1, or a node that is its own ancestor. */
int model_order_nodes(Model *model, int node_count);

/* Sets `morph_names` from the file's. A name that an earlier morph has gets "#<node index>". */
void model_name_morphs(Model *model, const char *const *names, int count);

/* Sets `node_names`. Of nodes that share a name, a skin joint keeps it, else an animated node, else
 * an ancestor of either, else the first. The others get "#<node index>". */
void model_name_nodes(Model *model, int node_count);

void model_choose_root_joint(Model *model);

/* Of a complete model at rest, in the file's units: the longest side of the box around its skin
 * joints. With no skin the box is around its meshes and animated nodes, and with the joints on one
 * spot around its meshes. If it needs meshes and has none, it is around all its nodes. */
float model_span(const Model *model);
