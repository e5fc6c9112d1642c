#include "pose/mesh.h"

#include <assert.h>
#include <string.h>

static void add_target(const MorphTarget *target, float weight, Vec3 *positions, Vec3 *normals)
{
    for (int i = 0; i < target->delta_count; i++) {
        const MorphDelta *delta = &target->deltas[i];
        glm_vec3_muladds((float *)delta->position.raw, weight, positions[delta->vertex].raw);
        if (normals)
            glm_vec3_muladds((float *)delta->normal.raw, weight, normals[delta->vertex].raw);
    }
}

static SkinMatrix blend_influences(const Mesh *mesh, int vertex, const SkinMatrix *palette)
{
    SkinMatrix sum = {0};
    for (int i = mesh->first_influence[vertex]; i < mesh->first_influence[vertex + 1]; i++) {
        Influence influence = mesh->influences[i];
        for (int cell = 0; cell < 16; cell++)
            sum.raw[cell] += influence.weight * palette[influence.joint].raw[cell];
    }
    return sum;
}

static Vec3 combine(Vec3 x, Vec3 y, Vec3 z, Vec3 amounts)
{
    return glms_vec3_add(
        glms_vec3_add(glms_vec3_scale(x, amounts.x), glms_vec3_scale(y, amounts.y)),
        glms_vec3_scale(z, amounts.z));
}

/* By the cofactors, which keep a normal square to its surface under uneven scale. */
static Vec3 transform_normal(Vec3 x, Vec3 y, Vec3 z, Vec3 normal)
{
    Vec3 across = glms_vec3_cross(y, z);
    Vec3 turned = combine(across, glms_vec3_cross(z, x), glms_vec3_cross(x, y), normal);
    float length = glms_vec3_norm(turned);
    if (length == 0)
        return VEC3(0, 0, 0);
    return glms_vec3_divs(turned, glms_vec3_dot(x, across) < 0 ? -length : length);
}

void mesh_deform(const Mesh *mesh, const Skeleton *skeleton, const Row *pose,
                 const SkinMatrix *palette, Vec3 *positions, Vec3 *normals)
{
    memcpy(positions, mesh->positions, sizeof(Vec3) * (size_t)mesh->vertex_count);
    if (normals)
        memcpy(normals, mesh->normals, sizeof(Vec3) * (size_t)mesh->vertex_count);
    for (int i = 0; i < mesh->target_count; i++) {
        float weight = pose_scalar(skeleton, pose, mesh->targets[i].morph);
        if (weight != 0)
            add_target(&mesh->targets[i], weight, positions, normals);
    }
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        SkinMatrix matrix = blend_influences(mesh, vertex, palette);
        const float *m = matrix.raw;
        Vec3 x = VEC3(m[0], m[1], m[2]), y = VEC3(m[4], m[5], m[6]), z = VEC3(m[8], m[9], m[10]);
        positions[vertex] =
            glms_vec3_add(combine(x, y, z, positions[vertex]), VEC3(m[12], m[13], m[14]));
        if (normals)
            normals[vertex] = transform_normal(x, y, z, normals[vertex]);
    }
}

static MorphDelta difference_at(const Mesh *base, const Mesh *sculpt, int vertex)
{
    MorphDelta delta = {.vertex = vertex};
    delta.position = glms_vec3_sub(sculpt->positions[vertex], base->positions[vertex]);
    if (!glms_vec3_eq(base->normals[vertex], 0) && !glms_vec3_eq(sculpt->normals[vertex], 0))
        delta.normal = glms_vec3_sub(sculpt->normals[vertex], base->normals[vertex]);
    return delta;
}

MorphTarget mesh_difference(Arena *arena, const Mesh *base, const Mesh *sculpt, int morph)
{
    assert(base->vertex_count == sculpt->vertex_count);
    int count = 0;
    for (int vertex = 0; vertex < base->vertex_count; vertex++)
        count += morph_delta_moves(difference_at(base, sculpt, vertex));
    MorphDelta *deltas = ARENA_TAKE(arena, MorphDelta, count), *next = deltas;
    for (int vertex = 0; vertex < base->vertex_count; vertex++) {
        MorphDelta delta = difference_at(base, sculpt, vertex);
        if (morph_delta_moves(delta))
            *next++ = delta;
    }
    return (MorphTarget){morph, count, deltas};
}
