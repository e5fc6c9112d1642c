#include "derive/model_hulls.h"

#include "base/memory.h"

/* The directions are to the points of a cubic grid of this many a side. */
enum { GRID = 5, DIRECTIONS = GRID * GRID * GRID };

/* A skinned vertex lies between the places that its joints give it, so it counts for each that has
 * this much of it. */
static const float LEAST_WEIGHT = 0.15f;

typedef struct {
    Vec3 points[DIRECTIONS];
    float reaches[DIRECTIONS];
} Extremes;

static void include_point(Arena *scratch, Extremes **known, Vec3 point)
{
    bool first = *known == NULL;
    Extremes *extremes = *known = first ? ARENA_NEW(scratch, Extremes, 1) : *known;
    for (int x = -GRID / 2, i = 0; x <= GRID / 2; x++) {
        for (int y = -GRID / 2; y <= GRID / 2; y++) {
            for (int z = -GRID / 2; z <= GRID / 2; z++, i++) {
                float reach = glms_vec3_dot(point, VEC3((float)x, (float)y, (float)z));
                if (first || reach > extremes->reaches[i]) {
                    extremes->reaches[i] = reach;
                    extremes->points[i] = point;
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

static void include_mesh(Arena *scratch, const Model *model, const Mesh *mesh, Extremes **by_node)
{
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        if (mesh->skin < 0) {
            include_point(scratch, &by_node[mesh->node], mesh->positions[vertex]);
            continue;
        }
        const Skin *skin = &model->skins[mesh->skin];
        for (int i = mesh->first_influence[vertex]; i < mesh->first_influence[vertex + 1]; i++) {
            Influence influence = mesh->influences[i];
            int node = skin->joints[influence.joint];
            if (influence.weight >= LEAST_WEIGHT && node >= 0)
                include_point(
                    scratch, &by_node[node],
                    transformed(&skin->inverse_binds[influence.joint], mesh->positions[vertex]));
        }
    }
}

static Hull distinct_points(Arena *arena, const Extremes *extremes)
{
    Vec3 points[DIRECTIONS];
    int count = 0;
    for (int i = 0; i < DIRECTIONS; i++) {
        int same = 0;
        while (same < count && !glms_vec3_eqv(points[same], extremes->points[i]))
            same++;
        if (same == count)
            points[count++] = extremes->points[i];
    }
    return (Hull){arena_copy(arena, points, sizeof *points * (size_t)count), count};
}

const Hull *model_hulls(Arena *arena, const Model *model)
{
    int count = model->node_names.count;
    Hull *hulls = ARENA_NEW(arena, Hull, count);
    Error ignored;
    Model *whole = model_load_meshes(model->files[0], &ignored);
    if (whole && whole->node_names.count == count) {
        Extremes **by_node = ARENA_NEW(&whole->arena, Extremes *, count);
        for (int i = 0; i < whole->mesh_count; i++)
            include_mesh(&whole->arena, whole, &whole->meshes[i], by_node);
        for (int node = 0; node < count; node++) {
            if (by_node[node])
                hulls[node] = distinct_points(arena, by_node[node]);
        }
    }
    model_free(whole);
    return hulls;
}
