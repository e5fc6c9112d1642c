#include "derive/palette_layout.h"

#include "base/memory.h"
#include "derive/skins.h"

static void cover_mesh(const Mesh *mesh, Extent *extents)
{
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        for (int i = mesh->first_influence[vertex]; i < mesh->first_influence[vertex + 1]; i++) {
            Extent *extent = &extents[mesh->influences[i].joint];
            extent->low = glms_vec3_minv(extent->low, mesh->positions[vertex]);
            extent->high = glms_vec3_maxv(extent->high, mesh->positions[vertex]);
        }
    }
}

static const Extent *measure_extents(Arena *arena, const Model *model, const PaletteLayout *layout)
{
    Extent *extents = ARENA_TAKE(arena, Extent, layout->slot_count);
    for (int slot = 0; slot < layout->slot_count; slot++)
        extents[slot] = (Extent){glms_vec3_fill(INFINITY), glms_vec3_fill(-INFINITY)};
    for (int i = 0; i < model->mesh_count; i++)
        cover_mesh(&model->meshes[i], extents + layout->first_slots[i]);
    return extents;
}

PaletteLayout palette_layout_build(Arena *arena, const Model *model, const Skeleton *skeleton,
                                   float scale)
{
    Skin *skins = ARENA_TAKE(arena, Skin, model->mesh_count);
    int *first_slots = ARENA_TAKE(arena, int, model->mesh_count);
    const int **slots_of_skins = ARENA_NEW(arena, const int *, model->skin_count);
    PaletteLayout layout = {skeleton, scale, skins, .first_slots = first_slots};
    for (int i = 0; i < model->mesh_count; i++) {
        int skin = model->meshes[i].skin;
        if (skin >= 0 && slots_of_skins[skin]) {
            first_slots[i] = *slots_of_skins[skin];
            continue;
        }
        if (skin >= 0)
            slots_of_skins[skin] = &first_slots[i];
        first_slots[i] = layout.slot_count;
        skins[layout.skin_count] = model_bind_mesh(arena, model, &model->meshes[i], skeleton);
        layout.slot_count += skins[layout.skin_count++].joint_count;
    }
    layout.extents = measure_extents(arena, model, &layout);
    return layout;
}

const SkinMatrix *palette_layout_fill(const PaletteLayout *layout, const Row *pose, Arena *arena)
{
    Transform root = TRANSFORM_IDENTITY;
    root.scale = glms_vec3_fill(layout->scale);
    const SkinMatrix *joints = skin_joint_matrices(arena, layout->skeleton, pose, root);
    SkinMatrix *palette = ARENA_TAKE(arena, SkinMatrix, layout->slot_count), *next = palette;
    for (int i = 0; i < layout->skin_count; next += layout->skins[i++].joint_count)
        skin_palette(&layout->skins[i], joints, next);
    return palette;
}

/* The length of an affine map's result is greatest at a corner. */
static float furthest_corner(const float *matrix, Extent extent)
{
    float furthest = 0;
    for (int corner = 0; corner < 8; corner++) {
        Vec3 moved = VEC3(matrix[12], matrix[13], matrix[14]);
        for (int axis = 0; axis < 3; axis++) {
            float along = corner >> axis & 1 ? extent.high.raw[axis] : extent.low.raw[axis];
            for (int row = 0; row < 3; row++)
                moved.raw[row] += matrix[4 * axis + row] * along;
        }
        furthest = MAX(furthest, glms_vec3_norm2(moved));
    }
    return sqrtf(furthest);
}

/* A vertex is a weighted mean of what its slots make of it, and so is its error. */
float palette_layout_error(const PaletteLayout *layout, const SkinMatrix *wanted,
                           const SkinMatrix *from, const SkinMatrix *to, float t)
{
    float worst = 0;
    for (int slot = 0; slot < layout->slot_count; slot++) {
        Extent extent = layout->extents[slot];
        if (extent.low.x > extent.high.x)
            continue;
        SkinMatrix gap;
        for (int i = 0; i < COUNT_OF(gap.raw); i++)
            gap.raw[i] =
                from[slot].raw[i] + (to[slot].raw[i] - from[slot].raw[i]) * t - wanted[slot].raw[i];
        worst = fmaxf(worst, furthest_corner(gap.raw, extent));
    }
    return worst;
}
