/* Morphing and skinning on the processor, for bakes and for clients that cannot do it. */
#pragma once
#include "pose/skin.h"

typedef struct {
    int vertex;
    Vec3 position, normal;
} MorphDelta;

/* Only the vertices that move, in rising order. */
typedef struct {
    int morph; /* the scalar of a pose that is its weight */
    int delta_count;
    const MorphDelta *deltas;
} MorphTarget;

typedef struct {
    int joint; /* a place in the skin's palette */
    float weight;
} Influence;

/* What one node shows: the vertices of its primitives, one primitive after another. */
typedef struct {
    int node;
    int skin; /* among the model's, or -1 for a rigid mesh */
    int vertex_count;
    const Vec3 *positions;
    const Vec3 *normals; /* zero where the file has none */
    /* Those of vertex `v` run from first_influence[v] to first_influence[v + 1], and add up to 1.
     * A rigid mesh has one each, of joint 0. */
    const int *first_influence;
    const Influence *influences;
    const int *corners; /* three for each triangle */
    int corner_count;
    const int *primitive_sizes; /* in vertices */
    int primitive_count;
    const MorphTarget *targets;
    int target_count;
} Mesh;

/* Morphs by the pose's weights, then skins by `palette`. Writes `vertex_count` positions, and as
 * many normals unless that is NULL. */
void mesh_deform(const Mesh *mesh, const Skeleton *skeleton, const Row *pose,
                 const SkinMatrix *palette, Vec3 *positions, Vec3 *normals);

/* The target that turns `base` into `sculpt`, which has as many vertices. It lives in `arena`. */
MorphTarget mesh_difference(Arena *arena, const Mesh *base, const Mesh *sculpt, int morph);

static inline bool morph_delta_moves(MorphDelta delta)
{
    return !glms_vec3_eq(delta.position, 0) || !glms_vec3_eq(delta.normal, 0);
}
