/* What a character keeps of its model's skins and meshes. The vertices are not among it: few
 * clients want them, so they are read when one does. */
#pragma once
#include "pose/mesh.h"

/* A morph target that a script derives, which the model's file therefore lacks. */
typedef struct {
    int node;         /* whose mesh it moves */
    int copy;         /* the model's node that holds the sculpted copy, or -1 for another file's */
    int vertex_count; /* of that mesh */
    MorphTarget target;
} DerivedMorph;

typedef struct {
    const Skin *skins;
    const char *skin_problem; /* why the model's skins could not be read, or NULL */
    const DerivedMorph *sculpts;
    int skin_count, sculpt_count;
} SkinSet;
