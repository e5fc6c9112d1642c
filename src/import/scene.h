/* animd-import turns a scene that assimp has read into a GLB. This is what its parts share. */
#pragma once
#include <assimp/scene.h>

#include "base/memory.h"
#include "gltf/glb_write.h"
#include "import/collada_takes.h"
#include "import/fbx_shapes.h"

typedef struct aiNode SourceNode;
typedef struct aiMesh SourceMesh;

typedef struct {
    const SourceNode *source;
    Transform geometry; /* of its meshes alone */
    bool is_kept_still;
    float unit;               /* what lengths in its own space are multiplied by */
    const BlendShape *shapes; /* one for each of its morphs */
} SceneNode;

typedef struct {
    BlendShapes shapes;
    const SourceMesh *numbered; /* gives each vertex's control point; NULL if it is its own */
} MeshMorphs;

typedef struct {
    const struct aiScene *source;
    bool is_fbx;
    FbxShapes fbx;
    ColladaTakes collada;
    /* An FBX read again, with a node for each piece of a transform. */
    const struct aiScene *unfolded;
    LIST(const SourceNode *) pieces;
    Names piece_names;
    Model model;
    LIST(ModelNode) nodes;
    LIST(SceneNode) origins; /* one for each node */
    MeshMorphs *morphs;      /* for each of the source's meshes */
    GlbBuilder glb;
    Buffer *additions; /* more JSON members for each node */
} Scene;

/* The steps, in order. */
void pivots_index(Scene *scene);
bool scene_read_nodes(Scene *scene, Error *err);
bool scene_read_morphs(Scene *scene, Error *err);
bool scene_read_takes(Scene *scene, Error *err);
bool scene_write_meshes(Scene *scene, Error *err);
void scene_write_materials(Scene *scene);

Transform scene_transform_of(const SourceNode *node);

enum { MAX_PIECES = 16 };

typedef struct {
    const char *name;
    Transform rest;
    Channel channels[CHANNEL_SCALARS];
    int channel_count;
} Piece;

/* The pieces of a node's transform, from the inside out. */
typedef struct {
    bool needed; /* assimp does not fold them rightly */
    Piece pieces[MAX_PIECES];
    int count;
    Quat post_rotation; /* as it should be applied */
    Transform geometry;
} Pivots;

Pivots pivots_of(const Scene *scene, const char *name);
Transform pivots_fold(const Pivots *pivots, float time);

/* One matrix can have its minus signs on any axes, and blending two such forms would pass through
 * a scale of 0. This scale and 180-degree rotation, applied inside `scale`, put them on all three
 * or none. */
Transform scene_mirror_fix(Vec3 scale);

bool scene_has_triangles(const SourceMesh *mesh);

/* A node's `i`th mesh, or NULL if it has no triangles. */
const SourceMesh *scene_mesh(const Scene *scene, int node, unsigned i);

/* What is applied to a mesh's vertices. A skinned mesh has that in its bind matrices. */
Transform scene_mesh_frame(const Scene *scene, int node, const SourceMesh *mesh);

/* These write a primitive's `targets` and a mesh's `targetNames`. */
void morphs_write_targets(Scene *scene, int node, unsigned mesh_index, Buffer *out);
void morphs_write_names(const Scene *scene, int node, Buffer *out);

/* The joints that the meshes of one node are bound to. */
typedef struct {
    LIST(int) nodes;
    LIST(float) inverse_binds;
} SceneSkin;

/* Writes a primitive's JOINTS_0 and WEIGHTS_0 into `out`, and adds its bones to `skin`. */
bool skin_write_weights(Scene *scene, int node, const SourceMesh *mesh, SceneSkin *skin,
                        Buffer *out, Error *err);

/* Writes the skin into `out`, if it has joints, and releases it. */
void skin_write(Scene *scene, SceneSkin *skin, Buffer *out);
