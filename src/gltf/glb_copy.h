/* Copies a model as a GLB, without its own animations or the data that only they use. Nodes,
 * meshes, skins and extensions keep their indexes, so whatever understood the original understands
 * the copy. */
#pragma once
#include "model/model.h"

typedef struct {
    const char *generator; /* NULL for animd's name and version */
    /* If it is not NULL, meshes and images go to `meshes`, a file that the GLB calls this. */
    const char *meshes_name;
    Buffer *meshes;
    const ModelAnimation *animations; /* to write instead; they must target the model */
    int animation_count;
} GlbChanges;

bool glb_copy(Buffer *out, const Model *model, const GlbChanges *changes, Error *err);
