/* Every node's mesh, with its skin weights and morph targets. */
#include <limits.h>

#include "gltf/gltf.h"

enum { MODE_TRIANGLES = 4, MODE_STRIP = 5, MODE_FAN = 6, JOINTS_PER_SET = 4 };

/* For the whole model, beyond what the file's size accounts for. Nodes can share a mesh, and
 * targets an accessor, so that size bounds neither. */
enum { MAX_BYTES = 1 << 28, MAX_TARGET_VERTICES = 1 << 26 };

typedef struct {
    Gltf *gltf;
    uint64_t bytes, target_vertices;
    /* Of the mesh being read. */
    const Skin *skin;
    ObjectList primitives;
    LIST(Vec3) positions, normals;
    LIST(int) first_influence, corners, primitive_sizes;
    LIST(Influence) influences;
    LIST(MorphDelta) deltas;
} MeshReader;

#define KEEP(reader, list)                                                                         \
    arena_copy(&(reader)->gltf->model->arena, (list).items,                                        \
               sizeof *(list).items *(size_t)(list).count)

static bool spend(MeshReader *reader, uint64_t bytes, Error *err)
{
    reader->bytes += bytes;
    return reader->bytes <= MAX_BYTES + 2 * reader->gltf->bytes_read ||
           FAIL(err, "attributes: the model's meshes need more than %d MB", MAX_BYTES >> 20);
}

/* An optional attribute, with a value for each of `count` vertices. */
static bool read_attribute(Gltf *gltf, const cJSON *attributes, const char *key, int width,
                           int count, const float **values, Error *err)
{
    const GltfAccessor *accessor;
    if (!gltf_decode_member(gltf, attributes, key, OPTIONAL, width, &accessor, err))
        return false;
    *values = accessor ? accessor->floats : NULL;
    return !accessor || accessor->dense.count == (size_t)count ||
           FAIL(err, "%s: has %zu values for %d vertices", key, accessor->dense.count, count);
}

static Vec3 vector_at(const float *values, int index)
{
    return values ? VEC3(values[3 * index], values[3 * index + 1], values[3 * index + 2])
                  : VEC3(0, 0, 0);
}

typedef struct {
    const float *joints, *weights;
} InfluenceSet;

static bool add_vertex_influences(MeshReader *reader, const InfluenceSet *sets, int set_count,
                                  int vertex, Error *err)
{
    int first = reader->influences.count;
    float sum = 0;
    LIST_PUSH(reader->first_influence, first);
    for (int i = 0; i < set_count * JOINTS_PER_SET; i++) {
        int set = i / JOINTS_PER_SET, at = vertex * JOINTS_PER_SET + i % JOINTS_PER_SET;
        float joint = sets[set].joints[at], weight = sets[set].weights[at];
        if (weight <= 0)
            continue;
        if (joint < 0 || joint >= (float)reader->skin->joint_count)
            return FAIL(err, "JOINTS_%d: vertex %d names joint %g, but the skin has %d", set,
                        vertex, joint, reader->skin->joint_count);
        LIST_PUSH(reader->influences, (Influence){(int)joint, weight});
        sum += weight;
    }
    for (int i = first; i < reader->influences.count; i++)
        reader->influences.items[i].weight /= sum;
    if (reader->influences.count == first)
        LIST_PUSH(reader->influences, (Influence){0, 1});
    return true;
}

static bool read_influence_set(Gltf *gltf, const cJSON *attributes, int number, int count,
                               InfluenceSet *set, Error *err)
{
    const char *joints = arena_format(&gltf->scratch, "JOINTS_%d", number),
               *weights = arena_format(&gltf->scratch, "WEIGHTS_%d", number);
    return read_attribute(gltf, attributes, joints, JOINTS_PER_SET, count, &set->joints, err) &&
           read_attribute(gltf, attributes, weights, JOINTS_PER_SET, count, &set->weights, err) &&
           (!set->joints == !set->weights || FAIL(err, "%s: and %s go together", joints, weights));
}

static bool add_influences(MeshReader *reader, const cJSON *attributes, int count, Error *err)
{
    Gltf *gltf = reader->gltf;
    InfluenceSet *sets = ARENA_NEW(&gltf->scratch, InfluenceSet, cJSON_GetArraySize(attributes));
    int set_count = 0;
    for (; reader->skin; set_count++) {
        if (!read_influence_set(gltf, attributes, set_count, count, &sets[set_count], err))
            return FAIL_IN(err, "attributes.");
        if (!sets[set_count].joints)
            break;
    }
    if (!spend(reader, sizeof(Influence) * (uint64_t)count * MAX(set_count * JOINTS_PER_SET, 1),
               err))
        return false;
    for (int vertex = 0; vertex < count; vertex++) {
        if (!add_vertex_influences(reader, sets, set_count, vertex, err))
            return FAIL_IN(err, "attributes.");
    }
    return true;
}

/* Where among a primitive's indices a corner of its triangles is. */
static size_t corner_place(size_t mode, size_t triangle, size_t corner)
{
    if (mode == MODE_STRIP)
        return triangle + (triangle % 2 && corner ? 3 - corner : corner);
    if (mode == MODE_FAN)
        return corner == 2 ? 0 : triangle + 1 + corner;
    return 3 * triangle + corner;
}

static bool add_triangles(MeshReader *reader, const cJSON *primitive, int count, Error *err)
{
    const GltfAccessor *indices;
    size_t mode = MODE_TRIANGLES, triangles = 0;
    if (!field_size(primitive, "mode", OPTIONAL, 0, &mode, err) ||
        !gltf_decode_member(reader->gltf, primitive, "indices", OPTIONAL, 1, &indices, err))
        return false;
    size_t places = indices ? indices->dense.count : (size_t)count;
    if (mode == MODE_TRIANGLES)
        triangles = places / 3;
    else if (mode == MODE_STRIP || mode == MODE_FAN)
        triangles = MAX(places, 2) - 2;
    if (!spend(reader, sizeof(int) * 3 * (uint64_t)triangles, err))
        return false;
    for (size_t i = 0; i < 3 * triangles; i++) {
        size_t place = corner_place(mode, i / 3, i % 3);
        float vertex = indices ? indices->floats[place] : (float)place;
        if (vertex < 0 || vertex >= (float)count)
            return FAIL(err, "indices: number %zu is %g, but there are %d vertices", place, vertex,
                        count);
        LIST_PUSH(reader->corners, reader->positions.count + (int)vertex);
    }
    return true;
}

static bool add_primitive(MeshReader *reader, const cJSON *primitive, Error *err)
{
    Gltf *gltf = reader->gltf;
    const cJSON *attributes = json_member(primitive, "attributes");
    const GltfAccessor *positions;
    const float *normals;
    if (!gltf_check_extensions(gltf, primitive, err))
        return false;
    if (!gltf_decode_member(gltf, attributes, "POSITION", OPTIONAL, 3, &positions, err))
        return FAIL_IN(err, "attributes.");
    int count = positions ? (int)positions->dense.count : 0;
    LIST_PUSH(reader->primitive_sizes, count);
    if (!positions) /* glTF says to skip it */
        return spend(reader, sizeof(Mesh), err);
    if (!read_attribute(gltf, attributes, "NORMAL", 3, count, &normals, err))
        return FAIL_IN(err, "attributes.");
    if (!spend(reader, (2 * sizeof(Vec3) + sizeof(int)) * (uint64_t)count, err) ||
        !add_triangles(reader, primitive, count, err) ||
        !add_influences(reader, attributes, count, err))
        return false;
    for (int vertex = 0; vertex < count; vertex++) {
        LIST_PUSH(reader->positions, vector_at(positions->floats, vertex));
        LIST_PUSH(reader->normals, vector_at(normals, vertex));
    }
    return true;
}

/* The vertex of the value at `place`, or INT_MAX past the last. */
static int vertex_at(const GltfOffsets *offsets, int place)
{
    return place == offsets->count ? INT_MAX : offsets->vertices ? offsets->vertices[place] : place;
}

static bool add_deltas(MeshReader *reader, const cJSON *target, int first, int count, Error *err)
{
    Gltf *gltf = reader->gltf;
    Arena *arena = &gltf->model->arena;
    ArenaMark mark = arena_mark(arena);
    GltfOffsets positions, normals;
    if (!gltf_decode_offsets(gltf, target, "POSITION", count, arena, &positions, err) ||
        !gltf_decode_offsets(gltf, target, "NORMAL", count, arena, &normals, err))
        return false;
    reader->target_vertices += (size_t)MAX(MAX(positions.count, normals.count), 1);
    if (reader->target_vertices > MAX_TARGET_VERTICES + gltf->bytes_read)
        return FAIL(err, "POSITION: the model's targets have more than %d vertices in all",
                    MAX_TARGET_VERTICES);
    for (int p = 0, n = 0; p < positions.count || n < normals.count;) {
        int vertex = MIN(vertex_at(&positions, p), vertex_at(&normals, n));
        MorphDelta delta = {.vertex = first + vertex};
        if (vertex_at(&positions, p) == vertex)
            delta.position = vector_at(positions.values, p++);
        if (vertex_at(&normals, n) == vertex)
            delta.normal = vector_at(normals.values, n++);
        if (morph_delta_moves(delta))
            LIST_PUSH(reader->deltas, delta);
    }
    arena_rewind(arena, mark);
    return true;
}

/* `objects` has each primitive's next target, or NULL. */
static bool read_target(MeshReader *reader, int index, const cJSON **objects, MorphTarget *target,
                        Error *err)
{
    reader->deltas.count = 0;
    for (int i = 0, first = 0; i < reader->primitives.count; i++) {
        int count = reader->primitive_sizes.items[i], before = reader->deltas.count;
        if (objects[i] && count && !add_deltas(reader, objects[i], first, count, err))
            return FAIL_IN(err, "primitives[%d].targets[%d].", i, index);
        if (!spend(reader, sizeof(MorphDelta) * (size_t)(reader->deltas.count - before), err))
            return FAIL_IN(err, "primitives[%d].", i);
        objects[i] = objects[i] ? objects[i]->next : NULL;
        first += count;
    }
    target->deltas = KEEP(reader, reader->deltas);
    target->delta_count = reader->deltas.count;
    return true;
}

static bool read_vertices(MeshReader *reader, const cJSON *object, Mesh *mesh, Error *err)
{
    reader->positions.count = reader->normals.count = reader->first_influence.count = 0;
    reader->corners.count = reader->primitive_sizes.count = reader->influences.count = 0;
    if (!field_list(&reader->gltf->scratch, object, "primitives", OPTIONAL, &reader->primitives,
                    err))
        return false;
    for (int i = 0; i < reader->primitives.count; i++) {
        if (!add_primitive(reader, reader->primitives.items[i], err))
            return FAIL_IN(err, "primitives[%d].", i);
    }
    LIST_PUSH(reader->first_influence, reader->influences.count);
    mesh->vertex_count = reader->positions.count;
    mesh->positions = KEEP(reader, reader->positions);
    mesh->normals = KEEP(reader, reader->normals);
    mesh->first_influence = KEEP(reader, reader->first_influence);
    mesh->influences = KEEP(reader, reader->influences);
    mesh->corner_count = reader->corners.count;
    mesh->corners = KEEP(reader, reader->corners);
    mesh->primitive_count = reader->primitive_sizes.count;
    mesh->primitive_sizes = KEEP(reader, reader->primitive_sizes);
    return true;
}

static bool read_targets(MeshReader *reader, Mesh *mesh, Error *err)
{
    const ModelNode *node = &reader->gltf->nodes[mesh->node];
    MorphTarget *targets = ARENA_NEW(&reader->gltf->model->arena, MorphTarget, node->morph_count);
    mesh->targets = targets;
    mesh->target_count = node->morph_count;
    const cJSON **objects =
        ARENA_TAKE(&reader->gltf->scratch, const cJSON *, reader->primitives.count);
    for (int i = 0; i < reader->primitives.count; i++)
        objects[i] = cJSON_GetArrayItem(json_member(reader->primitives.items[i], "targets"), 0);
    for (int i = 0; i < node->morph_count; i++) {
        targets[i].morph = node->first_morph + i;
        if (!read_target(reader, i, objects, &targets[i], err))
            return false;
    }
    return true;
}

/* The node's indices have been checked. */
static bool read_mesh(MeshReader *reader, int node, Mesh *mesh, Error *err)
{
    Gltf *gltf = reader->gltf;
    const cJSON *object = gltf->json.nodes.items[node], *skin = json_member(object, "skin");
    int index = json_member(object, "mesh")->valueint;
    reader->skin = skin ? &gltf->model->skins[skin->valueint] : NULL;
    if (reader->skin && !reader->skin->joint_count)
        return FAIL(err, "skins[%d].joints: is empty", skin->valueint);
    *mesh = (Mesh){.node = node, .skin = skin ? skin->valueint : -1};
    return (read_vertices(reader, gltf->json.meshes.items[index], mesh, err) &&
            read_targets(reader, mesh, err)) ||
           FAIL_IN(err, "meshes[%d].", index);
}

bool gltf_read_meshes(Gltf *gltf, Error *err)
{
    Model *model = gltf->model;
    Mesh *meshes = ARENA_NEW(&model->arena, Mesh, gltf->json.nodes.count);
    model->meshes = meshes;
    MeshReader reader = {.gltf = gltf};
    bool done = true;
    for (int node = 0; done && node < gltf->json.nodes.count; node++) {
        if (gltf->nodes[node].has_mesh)
            done = read_mesh(&reader, node, &meshes[model->mesh_count++], err);
    }
    void *lists[] = {reader.positions.items, reader.normals.items,    reader.first_influence.items,
                     reader.corners.items,   reader.influences.items, reader.primitive_sizes.items,
                     reader.deltas.items};
    for (int i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    return done;
}
