/* An FBX's blend shapes. The file lists only the points that each one moves, but assimp copies the
 * whole mesh for each. So they are read here, and assimp is given the file without them. */
#pragma once
#include "import/fbx_objects.h"
#include "pose/keyframes.h"

typedef struct {
    const char *name, *channel_name;
    const int *points; /* the control points that it moves */
    const Vec3 *offsets;
    int count;
    Channel weight; /* in the take last given to fbx_shapes_animate; without keys if it is still */
} BlendShape;

/* Those of one geometry. */
typedef struct {
    BlendShape *items;
    int count, point_count;
} BlendShapes;

typedef struct {
    FbxFile file;
    FbxObjects objects;
    BlendShapes *of_object; /* NULL if the file has none */
    /* Both lack the shapes. In the second a vertex is (its control point, its object, 0), which
     * shows where assimp has put each point. */
    Buffer stripped, numbered;
} FbxShapes;

/* `file` must have a zero byte after it. One that is malformed has no shapes, and is left for
 * assimp to find fault with. */
bool fbx_shapes_read(Arena *arena, Bytes file, FbxShapes *shapes, Error *err);

bool fbx_shapes_animate(Arena *arena, const FbxShapes *shapes, const char *take, Error *err);
