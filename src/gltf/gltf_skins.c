/* Skins' joints and inverse bind matrices. gltf_read_nodes has checked their indices and sizes. */
#include "gltf/gltf.h"

#include <string.h>

static bool read_inverse_binds(Gltf *gltf, const cJSON *object, int count, SkinMatrix *matrices,
                               Error *err)
{
    const GltfAccessor *accessor;
    if (!gltf_decode_member(gltf, object, "inverseBindMatrices", OPTIONAL, 16, &accessor, err))
        return false;
    for (int i = 0; i < count; i++) {
        matrices[i] = skin_matrix_of(TRANSFORM_IDENTITY);
        /* Exporters leave rounding errors in the last row, so that is not taken. */
        for (int column = 0; accessor && column < 4; column++)
            memcpy(matrices[i].raw + 4 * column, accessor->floats + 16 * i + 4 * column,
                   3 * sizeof(float));
    }
    return true;
}

static bool read_skin(Gltf *gltf, int index, Skin *skin, Error *err)
{
    Arena *arena = &gltf->model->arena;
    const cJSON *object = gltf->json.skins.items[index], *nodes = json_member(object, "joints");
    const char *name = cJSON_GetStringValue(json_member(object, "name"));
    int count = cJSON_GetArraySize(nodes), *joints = ARENA_TAKE(arena, int, count), *next = joints;
    for (const cJSON *node = nodes->child; node; node = node->next)
        *next++ = node->valueint;
    SkinMatrix *matrices = ARENA_TAKE(arena, SkinMatrix, count);
    *skin = (Skin){name && *name ? arena_text(arena, name) : arena_format(arena, "skin%d", index),
                   count, joints, matrices};
    return read_inverse_binds(gltf, object, count, matrices, err) ||
           FAIL_IN(err, "skins[%d].", index);
}

bool gltf_read_skins(Gltf *gltf, Error *err)
{
    Model *model = gltf->model;
    Skin *skins = ARENA_NEW(&model->arena, Skin, gltf->json.skins.count);
    for (int i = 0; i < gltf->json.skins.count; i++) {
        if (!read_skin(gltf, i, &skins[i], err)) {
            model->skin_problem = arena_text(&model->arena, err->message);
            return !model->wants_meshes;
        }
    }
    model->skins = skins;
    model->skin_count = gltf->json.skins.count;
    return true;
}
