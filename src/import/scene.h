/* animd-import turns a scene that assimp has read into a GLB. This is what its parts share. */
#pragma once
#include <assimp/scene.h>

#include "asset/glb_write.h"
#include "base/memory.h"

typedef struct aiNode SourceNode;
typedef struct aiMesh SourceMesh;

typedef struct {
    const SourceNode *source;
    Transform geometry; /* of its meshes alone */
    bool is_kept_still;
    float unit; /* what lengths in its own space are multiplied by */
} SceneNode;

typedef struct {
    const struct aiScene *source;
    bool is_fbx;
    /* An FBX read again, with a node for each piece of a transform. */
    const struct aiScene *unfolded;
    LIST(const SourceNode *) pieces;
    Names piece_names;
    Model model;
    LIST(ModelNode) nodes;
    LIST(SceneNode) origins; /* one for each node */
    GlbBuilder glb;
    Buffer *additions; /* more JSON members for each node */
} Scene;

/* The steps, in order. */
void pivots_index(Scene *scene);
bool scene_read_nodes(Scene *scene, Error *err);
void scene_read_morphs(Scene *scene);
bool scene_read_takes(Scene *scene, Error *err);
bool scene_write_meshes(Scene *scene, Error *err);
void scene_write_materials(Scene *scene);

Transform scene_transform_of(const SourceNode *node);

enum { MOST_PIECES = 16 };

typedef struct {
    const char *name;
    Transform rest;
    Channel channels[CHANNEL_SCALARS];
    int channel_count;
} Piece;

/* The pieces of a node's transform, from the inside out. */
typedef struct {
    bool needed; /* assimp does not fold them rightly */
    Piece pieces[MOST_PIECES];
    int count;
    Quat post_rotation; /* as it should be applied */
    Transform geometry;
} Pivots;

Pivots pivots_of(const Scene *scene, const char *name);
Transform pivots_fold(const Pivots *pivots, float time);

/* One matrix can have its minus signs on any axes, and blending two such forms would pass through
 * a scale of 0. This scale and half turn, applied inside `scale`, put them on all three or none. */
Transform scene_mirror_fix(Vec3 scale);

/* A node's `i`th mesh, or NULL if it has no triangles. */
const SourceMesh *scene_mesh(const Scene *scene, int node, unsigned i);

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
