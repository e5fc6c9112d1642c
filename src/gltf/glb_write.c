/* The nodes, skin and stand-in meshes of a GLB. */
#include "gltf/glb_write.h"

#include "base/json_write.h"
#include "base/memory.h"
#include "pose/skin.h"

enum { MODE_POINTS = 0 };

static void write_transform(Buffer *out, Transform rest)
{
    if (!glms_vec3_eq(rest.position, 0))
        json_floats(out, "translation", rest.position.raw, 3);
    if (rest.rotation.x != 0 || rest.rotation.y != 0 || rest.rotation.z != 0)
        json_floats(out, "rotation", rest.rotation.raw, 4);
    if (!glms_vec3_eq(rest.scale, 1))
        json_floats(out, "scale", rest.scale.raw, 3);
}

static void write_scene(Buffer *out, const Buffer *roots)
{
    json_integer(out, "scene", 0);
    json_open_array(out, "scenes");
    json_open_object(out, NULL);
    glb_write_list(out, "nodes", roots);
    json_close_object(out);
    json_close_array(out);
}

void glb_write_nodes(GlbBuilder *glb, const Model *model, const Buffer *additions)
{
    int count = model->node_names.count;
    Buffer nodes = {0}, *children = memory_new(sizeof *children * (size_t)(count + 1));
    for (int node = 0; node < count; node++)
        json_integer(&children[model->nodes[node].parent + 1], NULL, node);
    for (int node = 0; node < count; node++) {
        json_open_object(&nodes, NULL);
        json_text(&nodes, "name", model->nodes[node].file_name);
        glb_write_list(&nodes, "children", &children[node + 1]);
        write_transform(&nodes, model->nodes[node].rest);
        if (additions && additions[node].size)
            json_verbatim(&nodes, NULL, buffer_bytes(&additions[node]));
        json_close_object(&nodes);
    }
    write_scene(&glb->json, &children[0]);
    glb_write_list(&glb->json, "nodes", &nodes);
    for (int i = 0; i <= count; i++)
        buffer_free(&children[i]);
    free(children);
    buffer_free(&nodes);
}

static void write_point_mesh(Buffer *out, const Model *model, const ModelNode *node, int point)
{
    json_open_object(out, NULL);
    json_open_array(out, "primitives");
    json_open_object(out, NULL);
    json_integer(out, "mode", MODE_POINTS);
    json_open_object(out, "attributes");
    json_integer(out, "POSITION", point);
    json_close_object(out);
    json_open_array(out, "targets");
    for (int i = 0; i < node->morph_count; i++) {
        json_open_object(out, NULL);
        json_integer(out, "POSITION", point);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
    json_close_array(out);
    json_floats(out, "weights", model->morph_weights + node->first_morph, node->morph_count);
    json_open_object(out, "extras");
    json_open_array(out, "targetNames");
    for (int i = 0; i < node->morph_count; i++)
        json_text(out, NULL, model->morph_names.items[node->first_morph + i]);
    json_close_array(out);
    json_close_object(out);
    json_close_object(out);
}

static void write_point_meshes(GlbBuilder *glb, const Model *model, Buffer *additions)
{
    if (!model->morph_names.count)
        return;
    int point = glb_add_accessor(glb, GLB_POSITIONS, GLB_FLOAT, 3, 1, (const float[3]){0});
    json_open_array(&glb->json, "meshes");
    for (int node = 0, mesh = 0; node < model->node_names.count; node++) {
        if (!model->nodes[node].morph_count)
            continue;
        write_point_mesh(&glb->json, model, &model->nodes[node], point);
        json_integer(&additions[node], "mesh", mesh++);
    }
    json_close_array(&glb->json);
}

static SkinMatrix inverse_of(Transform transform)
{
    Transform shrink = TRANSFORM_IDENTITY, back = TRANSFORM_IDENTITY;
    for (int axis = 0; axis < 3; axis++)
        shrink.scale.raw[axis] = transform.scale.raw[axis] != 0 ? 1 / transform.scale.raw[axis] : 1;
    back.rotation = quat_inverse(transform.rotation);
    back.position = quat_rotate(back.rotation, glms_vec3_negate(transform.position));
    SkinMatrix outer = skin_matrix_of(shrink), inner = skin_matrix_of(back);
    return skin_matrix_mul(&outer, &inner);
}

static void write_skin(GlbBuilder *glb, Buffer *out, const Skin *skin)
{
    json_open_object(out, NULL);
    json_open_array(out, "joints");
    for (int i = 0; i < skin->joint_count; i++)
        json_integer(out, NULL, skin->joints[i]);
    json_close_array(out);
    json_integer(out, "inverseBindMatrices",
                 glb_add_accessor(glb, GLB_PLAIN, GLB_FLOAT, 16, (size_t)skin->joint_count,
                                  skin->inverse_binds));
    json_close_object(out);
}

/* A model's own skins hold its bind pose. Without any, it is bound at rest, and since the joints of
 * a skin must share a root, each tree has its own. */
static void write_skins(GlbBuilder *glb, const Model *model, Arena *scratch)
{
    int count = model->skin_count ? 0 : model->node_names.count;
    SkinMatrix *inverses = ARENA_TAKE(scratch, SkinMatrix, count);
    SkinMatrix *binds = ARENA_TAKE(scratch, SkinMatrix, count);
    int *joints = ARENA_TAKE(scratch, int, count);
    Skin skin = {.joints = joints, .inverse_binds = binds};
    Buffer skins = {0};
    for (int i = 0; i < model->skin_count; i++)
        write_skin(glb, &skins, &model->skins[i]);
    for (int i = 0; i < count; i++) {
        int index = model->depth_first[i];
        const ModelNode *node = &model->nodes[index];
        SkinMatrix own = inverse_of(node->rest);
        inverses[index] = node->parent < 0 ? own : skin_matrix_mul(&own, &inverses[node->parent]);
        if (node->is_skin_joint) {
            joints[skin.joint_count] = index;
            binds[skin.joint_count++] = inverses[index];
        }
        if (skin.joint_count &&
            (i + 1 == count || model->nodes[model->depth_first[i + 1]].parent < 0)) {
            write_skin(glb, &skins, &skin);
            skin.joint_count = 0;
        }
    }
    glb_write_list(&glb->json, "skins", &skins);
    buffer_free(&skins);
}

void glb_write(Buffer *out, const Model *model, const ModelAnimation *animations, int count)
{
    Arena scratch = {0};
    GlbBuilder glb = glb_begin();
    Buffer *additions = ARENA_NEW(&scratch, Buffer, model->node_names.count);
    write_point_meshes(&glb, model, additions);
    glb_write_nodes(&glb, model, additions);
    write_skins(&glb, model, &scratch);
    glb_write_animations(&glb, model, animations, count);
    glb_finish(&glb, out);
    for (int node = 0; node < model->node_names.count; node++)
        buffer_free(&additions[node]);
    arena_free(&scratch);
}
