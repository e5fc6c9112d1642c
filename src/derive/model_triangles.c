#include "derive/model_triangles.h"

#include "base/memory.h"

/* Matrices keep the shear that a turned child of a stretched node has. Index -1 is the scene. */
static const SkinMatrix *node_matrices(Arena *arena, const Model *model, Vec3 scale)
{
    SkinMatrix *matrices = ARENA_TAKE(arena, SkinMatrix, model->node_names.count + 1) + 1;
    matrices[-1] = skin_matrix_of((Transform){VEC3(0, 0, 0), QUAT_IDENTITY, scale});
    for (int i = 0; i < model->node_names.count; i++) {
        int node = model->depth_first[i];
        SkinMatrix local = skin_matrix_of(model->nodes[node].rest);
        matrices[node] = skin_matrix_mul(&matrices[model->nodes[node].parent], &local);
    }
    return matrices;
}

static Vec3 matrix_apply(const SkinMatrix *matrix, Vec3 point)
{
    const float *m = matrix->raw;
    Vec3 moved;
    for (int row = 0; row < 3; row++)
        moved.raw[row] = (float)((double)m[row] * point.x + (double)m[4 + row] * point.y +
                                 (double)m[8 + row] * point.z + m[12 + row]);
    return moved;
}

static const Vec3 *rest_vertices(Arena *arena, const Model *model, const Mesh *mesh,
                                 const SkinMatrix *matrices)
{
    Vec3 *vertices = arena_copy(arena, mesh->positions, sizeof(Vec3) * (size_t)mesh->vertex_count);
    for (const MorphTarget *target = mesh->targets; target < mesh->targets + mesh->target_count;
         target++) {
        for (const MorphDelta *delta = target->deltas; delta < target->deltas + target->delta_count;
             delta++)
            vertices[delta->vertex] = glms_vec3_muladds(
                delta->position, model->morph_weights[target->morph], vertices[delta->vertex]);
    }
    const SkinMatrix *palette = &matrices[mesh->node];
    if (mesh->skin >= 0) {
        SkinMatrix *joints = ARENA_TAKE(arena, SkinMatrix, model->skins[mesh->skin].joint_count);
        skin_palette(&model->skins[mesh->skin], matrices, joints);
        palette = joints;
    }
    for (int v = 0; v < mesh->vertex_count; v++) {
        Vec3 sum = {0};
        for (int i = mesh->first_influence[v]; i < mesh->first_influence[v + 1]; i++)
            sum = glms_vec3_muladds(matrix_apply(&palette[mesh->influences[i].joint], vertices[v]),
                                    mesh->influences[i].weight, sum);
        vertices[v] = sum;
    }
    return vertices;
}

static bool mirrors(const SkinMatrix *matrix)
{
    const float *m = matrix->raw;
    double determinant = 0;
    for (int i = 0, j = 1, k = 2; i < 3; j = k, k = i++)
        determinant += m[i] * ((double)m[4 + j] * m[8 + k] - (double)m[4 + k] * m[8 + j]);
    return determinant < 0;
}

Vec3 *model_rest_triangles(const Model *model, const bool *chosen, Vec3 scale, int *count)
{
    size_t corner_count = 0;
    for (int i = 0; i < model->mesh_count; i++)
        corner_count += chosen[model->meshes[i].node] ? (size_t)model->meshes[i].corner_count : 0;
    *count = (int)(corner_count / 3);
    Vec3 *corners = memory_new(sizeof(Vec3) * corner_count), *next = corners;
    Arena scratch = {0};
    const SkinMatrix *matrices = node_matrices(&scratch, model, scale);
    for (int i = 0; i < model->mesh_count; i++) {
        const Mesh *mesh = &model->meshes[i];
        if (!chosen[mesh->node] || !mesh->corner_count)
            continue;
        ArenaMark mark = arena_mark(&scratch);
        const Vec3 *vertices = rest_vertices(&scratch, model, mesh, matrices);
        /* As in glTF, a mirrored face keeps its front. */
        int second = mirrors(&matrices[mesh->node]) ? 2 : 1;
        for (int corner = 0; corner < mesh->corner_count; corner += 3) {
            *next++ = vertices[mesh->corners[corner]];
            *next++ = vertices[mesh->corners[corner + second]];
            *next++ = vertices[mesh->corners[corner + 3 - second]];
        }
        arena_rewind(&scratch, mark);
    }
    arena_free(&scratch);
    return corners;
}
