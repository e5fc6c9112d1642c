/* The triangles of one mesh, for cloth. */
#include "gltf/gltf.h"

enum { MODE_TRIANGLES = 4, MAX_VERTICES = 1 << 16, MAX_CORNERS = 1 << 19 };

typedef struct {
    LIST(Vec3) vertices;
    LIST(int) corners;
} TriangleList;

static bool add_primitive(Gltf *gltf, const cJSON *primitive, TriangleList *triangles, Error *err)
{
    const GltfAccessor *positions, *indices;
    size_t mode = MODE_TRIANGLES;
    if (!field_size(primitive, "mode", OPTIONAL, 0, &mode, err) ||
        !gltf_decode_primitive(gltf, primitive, &positions, &indices, err))
        return false;
    if (mode != MODE_TRIANGLES)
        return FAIL(err, "mode: cloth needs a list of triangles, which is 4, not %zu", mode);
    size_t count = positions->dense.count,
           corners = (indices ? indices : positions)->dense.count / 3 * 3;
    if (triangles->vertices.count + count > MAX_VERTICES ||
        triangles->corners.count + corners > MAX_CORNERS)
        return FAIL(err, "attributes: the mesh is too large for cloth");
    for (size_t i = 0; i < corners; i++) {
        float vertex = indices ? indices->floats[i] : (float)i;
        if (!(vertex >= 0 && vertex < (float)count))
            return FAIL(err, "indices: number %zu is %g, but there are %zu vertices", i, vertex,
                        count);
        LIST_PUSH(triangles->corners, triangles->vertices.count + (int)vertex);
    }
    for (const float *at = positions->floats; at < positions->floats + 3 * count; at += 3)
        LIST_PUSH(triangles->vertices, VEC3(at[0], at[1], at[2]));
    return true;
}

static bool add_mesh(Gltf *gltf, int mesh, TriangleList *triangles, Error *err)
{
    ObjectList primitives;
    if (!field_list(&gltf->scratch, gltf->json.meshes.items[mesh], "primitives", REQUIRED,
                    &primitives, err))
        return FAIL_IN(err, "meshes[%d].", mesh);
    for (int i = 0; i < primitives.count; i++) {
        if (!add_primitive(gltf, primitives.items[i], triangles, err))
            return FAIL_IN(err, "meshes[%d].primitives[%d].", mesh, i);
    }
    return true;
}

/* A skinned mesh's vertices are where they were bound, whatever its node's transform. */
static bool unbind(Gltf *gltf, int skin, int joint_node, TriangleList *triangles, Error *err)
{
    const cJSON *object = gltf->json.skins.items[skin],
                *joint = json_member(object, "joints")->child;
    size_t position = 0;
    for (; joint && joint->valuedouble != joint_node; joint = joint->next)
        position++;
    const GltfAccessor *matrices;
    if (!joint)
        return FAIL(
            err, "the mesh is skinned, so `joint` must name one of its skin's joints to carry it");
    if (!gltf_decode_member(gltf, object, "inverseBindMatrices", OPTIONAL, 16, &matrices, err))
        return FAIL_IN(err, "skins[%d].", skin);
    if (matrices && position >= matrices->dense.count)
        return FAIL(err, "skins[%d].inverseBindMatrices: has fewer than there are joints", skin);
    for (int i = 0; matrices && i < triangles->vertices.count; i++) {
        const float *m = matrices->floats + 16 * position;
        Vec3 v = triangles->vertices.items[i];
        for (int axis = 0; axis < 3; axis++)
            triangles->vertices.items[i].raw[axis] =
                m[axis] * v.x + m[4 + axis] * v.y + m[8 + axis] * v.z + m[12 + axis];
    }
    return true;
}

static bool read_triangles(Gltf *gltf, const ModelMesh *wanted, TriangleList *triangles, Error *err)
{
    if (wanted->node >= gltf->json.nodes.count)
        return FAIL(err, "has changed while it was being read");
    const cJSON *node = gltf->json.nodes.items[wanted->node];
    int mesh, skin = -1;
    if (!field_index(node, "mesh", REQUIRED, &gltf->json.meshes, &mesh, err) ||
        !field_index(node, "skin", OPTIONAL, &gltf->json.skins, &skin, err))
        return FAIL_IN(err, "nodes[%d].", wanted->node);
    if (skin < 0 && wanted->frame != wanted->node)
        return FAIL(err, "the mesh is not skinned, so its own node carries it; leave out `joint`");
    return add_mesh(gltf, mesh, triangles, err) &&
           (skin < 0 || unbind(gltf, skin, wanted->frame, triangles, err));
}

bool gltf_read_cloth(Gltf *gltf, Error *err)
{
    ModelMesh *mesh = gltf->model->mesh;
    TriangleList triangles = {0};
    bool done = read_triangles(gltf, mesh, &triangles, err);
    mesh->vertices = arena_copy(&gltf->model->arena, triangles.vertices.items,
                                sizeof(Vec3) * (size_t)triangles.vertices.count);
    mesh->corners = arena_copy(&gltf->model->arena, triangles.corners.items,
                               sizeof(int) * (size_t)triangles.corners.count);
    mesh->vertex_count = triangles.vertices.count;
    mesh->corner_count = triangles.corners.count;
    free(triangles.vertices.items);
    free(triangles.corners.items);
    return done;
}
