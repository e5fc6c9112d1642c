/* Line primitives as strands, in the scene's space. */
#include <string.h>

#include "gltf/gltf.h"
#include "model/strand_list.h"

enum { MODE_LINES = 1, MODE_LINE_LOOP, MODE_LINE_STRIP, MODE_TRIANGLES };

/* A primitive's vertices, in the order in which it draws them. */
typedef struct {
    Vec3 *vertices;
    int *indexes;
    int count;
} Drawn;

static Vec3 to_scene(const Gltf *gltf, int node, Vec3 point)
{
    for (; node >= 0; node = gltf->nodes[node].parent) {
        const Transform *rest = &gltf->nodes[node].rest;
        point = placement_apply((Placement){rest->position, rest->rotation},
                                glms_vec3_mul(point, rest->scale));
    }
    return point;
}

/* Without indices, an edge goes on from the one before if it starts where that ended. */
static int implied_index(const Drawn *drawn, int i)
{
    return i && i % 2 == 0 && glms_vec3_eqv(drawn->vertices[i], drawn->vertices[i - 1]) ? i - 1 : i;
}

static bool read_drawn(Gltf *gltf, const cJSON *primitive, int node, Drawn *drawn, Error *err)
{
    const GltfAccessor *positions, *indices;
    if (!gltf_decode_primitive(gltf, primitive, &positions, &indices, err))
        return false;
    size_t vertex_count = positions->dense.count,
           count = (indices ? indices : positions)->dense.count;
    if (MAX(vertex_count, count / 2) > MAX_STRAND_POINTS)
        return FAIL(err, "attributes: there are more than %d points", MAX_STRAND_POINTS);
    *drawn = (Drawn){memory_new(sizeof(Vec3) * vertex_count), memory_new(sizeof(int) * count),
                     (int)count};
    for (int i = 0; i < drawn->count; i++) {
        float index = indices ? indices->floats[i] : (float)i;
        if (!(index >= 0 && index < (float)vertex_count))
            return FAIL(err, "indices: number %d is %g, but there are %zu vertices", i, index,
                        vertex_count);
        const float *v = positions->floats + 3 * (size_t)index;
        drawn->vertices[(int)index] = to_scene(gltf, node, VEC3(v[0], v[1], v[2]));
        drawn->indexes[i] = indices ? (int)index : implied_index(drawn, i);
    }
    return true;
}

static bool add_drawn(StrandList *strands, const Drawn *drawn, size_t mode, Error *err)
{
    if (drawn->count < 2)
        return true;
    if (mode == MODE_LINES)
        return strands_add_edges(strands, drawn->vertices, (const Edge *)drawn->indexes,
                                 drawn->count / 2, err);
    bool added = true;
    for (int i = 0; added && i < drawn->count + (mode == MODE_LINE_LOOP); i++)
        added = strands_add(strands, drawn->vertices[drawn->indexes[i % drawn->count]],
                            i ? 0 : STRAND_ROOT, err);
    return added;
}

static bool add_primitive(Gltf *gltf, const cJSON *primitive, int node, Error *err)
{
    size_t mode = MODE_TRIANGLES;
    if (!field_size(primitive, "mode", OPTIONAL, 0, &mode, err))
        return false;
    if (mode < MODE_LINES || mode > MODE_LINE_STRIP)
        return true;
    Drawn drawn = {0};
    bool done =
        read_drawn(gltf, primitive, node, &drawn, err) &&
        (add_drawn(gltf->model->lines->strands, &drawn, mode, err) || FAIL_IN(err, "attributes: "));
    free(drawn.vertices);
    free(drawn.indexes);
    return done;
}

static bool add_node(Gltf *gltf, int node, Error *err)
{
    const cJSON *object = gltf->json.nodes.items[node];
    int mesh;
    ObjectList primitives;
    if (!field_index(object, "mesh", REQUIRED, &gltf->json.meshes, &mesh, err))
        return FAIL_IN(err, "nodes[%d].", node);
    if (!field_list(&gltf->scratch, gltf->json.meshes.items[mesh], "primitives", REQUIRED,
                    &primitives, err))
        return FAIL_IN(err, "meshes[%d].", mesh);
    /* A skinned mesh is where it was bound, whatever its node's transform. */
    int frame = json_member(object, "skin") ? -1 : node;
    for (int i = 0; i < primitives.count; i++) {
        if (!add_primitive(gltf, primitives.items[i], frame, err))
            return FAIL_IN(err, "meshes[%d].primitives[%d].", mesh, i);
    }
    return true;
}

bool gltf_read_lines(Gltf *gltf, Error *err)
{
    const char *wanted = gltf->model->lines->node;
    const char **names = ARENA_TAKE(&gltf->scratch, const char *, gltf->json.nodes.count);
    int count = 0;
    bool known = !wanted;
    for (int node = 0; node < gltf->json.nodes.count; node++) {
        if (!gltf->nodes[node].has_mesh)
            continue;
        names[count++] = gltf->nodes[node].file_name;
        if (wanted && strcmp(wanted, gltf->nodes[node].file_name) != 0)
            continue;
        known = true;
        if (!add_node(gltf, node, err))
            return false;
    }
    return known || names_report(names, count, "node with a mesh called", wanted, err);
}
