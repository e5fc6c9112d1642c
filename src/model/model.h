/* What animd reads from a model file, whatever its format: nodes, morphs and animations. */
#pragma once
#include "base/buffer.h"
#include "io/file_source.h"
#include "model/vrm.h"
#include "pose/keyframes.h"
#include "pose/mesh.h"
#include "rig/constraints.h"

/* Far beyond any real length or time, and small enough that products of two stay finite. */
#define MAX_MODEL_NUMBER 1e15

typedef struct {
    const char *file_name; /* the file's own, or node<index> */
    int parent;            /* -1 for a root; parents may come after their children */
    Transform rest;
    bool is_skin_joint, is_animated, has_mesh; /* is_animated: its transform, by any clip */
    int first_morph, morph_count;
    Vec3 mesh_min, mesh_max; /* the box around its mesh, in its own space */
} ModelNode;

typedef struct {
    const char *name; /* NULL if it has none */
    float duration;
    /* Their targets are nodes, or for CHANNEL_SCALARS the first of the model's morphs. */
    const Channel *channels;
    int channel_count;
    /* The targets of channels that are no part of a pose, such as a material's colour. */
    const char *const *left_out;
    int left_out_count;
} ModelAnimation;

/* The triangles of one node's mesh. */
typedef struct {
    int node;
    int frame; /* the node in whose space they are: a joint of its skin, or else itself */
    const Vec3 *vertices;
    const int *corners; /* three for each triangle */
    int vertex_count, corner_count;
} ModelMesh;

typedef struct {
    Arena arena;
    ModelMesh *mesh;                /* only from model_load_mesh */
    const struct ModelLines *lines; /* only from strands_read */
    bool wants_meshes;
    const Mesh *meshes; /* only from model_load_meshes */
    const Skin *skins;
    int mesh_count, skin_count;
    const char *skin_problem; /* why there are no skins, which animation can do without; or NULL */
    const ModelNode *nodes;
    const int *depth_first;     /* every node, each followed by its descendants */
    Names node_names;           /* one per node, all different */
    Names morph_names;          /* all different */
    const float *morph_weights; /* at rest */
    const ModelAnimation *animations;
    int animation_count, added_count; /* those that were added follow the file's own */
    float spare_error;        /* what a pack's bound leaves for clip_quantize; otherwise 0 */
    int root_joint;           /* the topmost skin joint, else the topmost animated node, else -1 */
    FileAccess access;        /* that it was read through, and that must outlive it */
    const char *const *files; /* every file that was read, the model's own first */
    int file_count;
    const char *const *references; /* the buffer and image files that it names, relative to it */
    int reference_count;
    NodeConstraints constraints;
    const Vrm *vrm; /* NULL if it has no VRM extension */
    Bytes as_glb;   /* for a file that is not glTF: what a renderer gets, with the same nodes */
} Model;

void model_free(Model *model);

/* Returns whether any clip has channels that are left out, and if so words that in `warning`. */
bool model_warn_of_left_out(const Model *model, Error *warning);

/* Puts a clip after the model's own, and returns its index. */
int model_add_animation(Model *model, ModelAnimation clip);

/* Adds to `chosen`, a flag for each node, all the ancestors of those in it. */
void model_choose_ancestors(const Model *model, int node_count, bool *chosen);

/* The rest transform from `ancestor` down to `node`, or from the scene if it is not one. The
 * identity if `node` is -1. */
Transform model_rest_below(const Model *model, int ancestor, int node);

/* What a skeleton needs beyond the file's skin joints and animated nodes. */
typedef struct {
    const int *nodes;
    int node_count;
    Names morphs; /* not in the file: they follow its own, and rest at 0 */
    const char *const *curve_names;
    int curve_count;
    const char *const *loose_joints; /* not in the file: they have no parent, and come last */
    int loose_count;
    /* Not in the file either. A parent is a node, or counting on from the last, an earlier socket.
     */
    const JointSpec *sockets;
    int socket_count;
} SkeletonExtras;

/* The skin joints, the animated, constrained and extra nodes and the constraints' sources, with all
 * their ancestors, and all the morphs. The result lives in `arena`, and does not refer to the
 * model. NULL if it is too large. */
const Skeleton *model_build_skeleton(Arena *arena, const Model *model, SkeletonExtras extras,
                                     Error *err);

/* The model's constraints, on the joints of a skeleton that was built from it. */
NodeConstraints model_joint_constraints(Arena *arena, const Model *model, const Skeleton *skeleton);

/* Bakes an animation for a skeleton built from this model. `curves` are more channels, whose
 * targets are the skeleton's scalars; keys past the animation's end do not lengthen it. */
const Clip *model_bake_clip(Arena *arena, const Model *model, int animation,
                            const Skeleton *skeleton, const Channel *curves, int curve_count,
                            Error *err);
