#include "derive/skins.h"

static int joint_of_node(const Model *model, const Skeleton *skeleton, int node)
{
    return names_find(&skeleton->joints, model->node_names.items[node]);
}

Skin model_bind_skin(Arena *arena, const Model *model, int skin, const Skeleton *skeleton)
{
    const Skin *source = &model->skins[skin];
    int *joints = ARENA_TAKE(arena, int, source->joint_count);
    for (int i = 0; i < source->joint_count; i++)
        joints[i] = joint_of_node(model, skeleton, source->joints[i]);
    return (Skin){
        arena_text(arena, source->name), source->joint_count, joints,
        arena_copy(arena, source->inverse_binds, sizeof(SkinMatrix) * (size_t)source->joint_count)};
}

Skin model_bind_mesh(Arena *arena, const Model *model, const Mesh *mesh, const Skeleton *skeleton)
{
    if (mesh->skin >= 0)
        return model_bind_skin(arena, model, mesh->skin, skeleton);
    SkinMatrix offset = skin_matrix_of(TRANSFORM_IDENTITY);
    int joint = -1;
    for (int node = mesh->node; node >= 0 && (joint = joint_of_node(model, skeleton, node)) < 0;
         node = model->nodes[node].parent) {
        SkinMatrix local = skin_matrix_of(model->nodes[node].rest);
        offset = skin_matrix_mul(&local, &offset);
    }
    return (Skin){arena_text(arena, model->node_names.items[mesh->node]), 1,
                  arena_copy(arena, &joint, sizeof joint),
                  arena_copy(arena, &offset, sizeof offset)};
}

const Mesh *model_find_mesh(const Model *model, int node)
{
    for (int i = 0; i < model->mesh_count; i++) {
        if (model->meshes[i].node == node)
            return &model->meshes[i];
    }
    return NULL;
}
