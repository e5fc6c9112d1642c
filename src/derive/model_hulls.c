#include "derive/model_hulls.h"

#include "asset/model_file.h"
#include "base/memory.h"

/* The directions are to the points of a cubic grid of this many a side. */
enum { GRID = 5, DIRECTIONS = GRID * GRID * GRID };

/* Where a sole bends, its lowest vertex is one that two joints share. So a node's vertices are put
 * in bands by how much it has of them, from a half to all, and each band has its own extremes. */
enum { BANDS = 4 };

typedef struct {
    const Mesh *mesh;
    int index;
} Vertex;

typedef struct {
    Vertex vertices[DIRECTIONS];
    float reaches[DIRECTIONS];
} Extremes;

typedef LIST(VertexPart) VertexParts;

static void include_point(Arena *scratch, Extremes **known, Vertex vertex, Vec3 point)
{
    bool first = *known == NULL;
    Extremes *extremes = *known = first ? ARENA_NEW(scratch, Extremes, 1) : *known;
    for (int x = -GRID / 2, i = 0; x <= GRID / 2; x++) {
        for (int y = -GRID / 2; y <= GRID / 2; y++) {
            for (int z = -GRID / 2; z <= GRID / 2; z++, i++) {
                float reach = glms_vec3_dot(point, VEC3((float)x, (float)y, (float)z));
                if (first || reach > extremes->reaches[i]) {
                    extremes->reaches[i] = reach;
                    extremes->vertices[i] = vertex;
                }
            }
        }
    }
}

static Vec3 transformed(const SkinMatrix *matrix, Vec3 v)
{
    const float *m = matrix->raw;
    Vec3 result;
    for (int row = 0; row < 3; row++)
        result.raw[row] = m[row] * v.x + m[4 + row] * v.y + m[8 + row] * v.z + m[12 + row];
    return result;
}

static void add_parts(VertexParts *parts, const Model *model, Vertex vertex)
{
    const Mesh *mesh = vertex.mesh;
    int end = mesh->first_influence[vertex.index + 1];
    for (int i = mesh->first_influence[vertex.index]; i < end; i++) {
        Influence influence = mesh->influences[i];
        VertexPart part = {mesh->node, mesh->positions[vertex.index], influence.weight,
                           i + 1 == end};
        if (mesh->skin >= 0) {
            const Skin *skin = &model->skins[mesh->skin];
            part.joint = skin->joints[influence.joint];
            part.offset = transformed(&skin->inverse_binds[influence.joint], part.offset);
        }
        LIST_PUSH(*parts, part);
    }
}

static void include_mesh(Model *model, const Mesh *mesh, Extremes **bands, VertexParts *parts)
{
    for (Vertex vertex = {mesh, 0}; vertex.index < mesh->vertex_count; vertex.index++) {
        parts->count = 0;
        add_parts(parts, model, vertex);
        VertexPart most = {.joint = -1};
        for (int i = 0; i < parts->count; i++)
            most = parts->items[i].weight > most.weight ? parts->items[i] : most;
        int band = (int)(CLAMP(2 * most.weight - 1, 0, 0.99f) * BANDS);
        if (most.joint >= 0)
            include_point(&model->arena, &bands[most.joint * BANDS + band], vertex, most.offset);
    }
}

static void add_distinct(VertexParts *parts, const Model *model, const Extremes *extremes)
{
    for (int i = 0; extremes && i < DIRECTIONS; i++) {
        const Vertex *vertex = &extremes->vertices[i], *same = extremes->vertices;
        while (same->mesh != vertex->mesh || same->index != vertex->index)
            same++;
        if (same == vertex)
            add_parts(parts, model, *vertex);
    }
}

const Hull *model_hulls(Arena *arena, const Model *model)
{
    int count = model->node_names.count;
    Hull *hulls = ARENA_NEW(arena, Hull, count);
    Error ignored;
    Model *whole = model_load_meshes(model->access, model->files[0], &ignored);
    if (whole && whole->node_names.count == count) {
        Extremes **bands = ARENA_NEW(&whole->arena, Extremes *, (size_t)count * BANDS);
        VertexParts parts = {0};
        for (int i = 0; i < whole->mesh_count; i++)
            include_mesh(whole, &whole->meshes[i], bands, &parts);
        for (int node = 0; node < count; node++) {
            parts.count = 0;
            for (int band = 0; band < BANDS; band++)
                add_distinct(&parts, whole, bands[node * BANDS + band]);
            hulls[node] =
                (Hull){arena_copy(arena, parts.items, sizeof *parts.items * (size_t)parts.count),
                       parts.count};
        }
        free(parts.items);
    }
    model_free(whole);
    return hulls;
}
