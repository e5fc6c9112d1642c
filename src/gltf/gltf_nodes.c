/* Nodes, their hierarchy, and the skins and scenes that refer to them. */
#include "gltf/gltf.h"

#include "math/decompose.h"
#include "model/model_tree.h"

static bool read_matrix(const cJSON *object, Transform *rest, Error *err)
{
    float matrix[16];
    if (!field_floats(object, "matrix", COUNT_OF(matrix), matrix, err))
        return false;
    if (fabsf(matrix[3]) + fabsf(matrix[7]) + fabsf(matrix[11]) + fabsf(matrix[15] - 1) > 1e-4f)
        return FAIL(err, "matrix: its last row must be 0, 0, 0, 1; glTF lists column after column");
    *rest = transform_from_matrix(matrix);
    return true;
}

static bool read_transform(const cJSON *object, Transform *rest, Error *err)
{
    *rest = TRANSFORM_IDENTITY;
    if (json_member(object, "matrix"))
        return read_matrix(object, rest, err);
    if (!field_floats(object, "translation", 3, rest->position.raw, err) ||
        !field_floats(object, "rotation", 4, rest->rotation.raw, err) ||
        !field_floats(object, "scale", 3, rest->scale.raw, err))
        return false;
    if (quat_dot(rest->rotation, rest->rotation) == 0)
        return FAIL(err, "rotation: has length 0; no rotation is [0, 0, 0, 1]");
    rest->rotation = quat_normalize(rest->rotation);
    return true;
}

/* Reads an array of node indices into the scratch arena. */
static bool read_node_list(Gltf *gltf, const cJSON *object, const char *key, Presence presence,
                           int **nodes, int *count, Error *err)
{
    const cJSON *array, *item;
    if (!field_array(object, key, presence, &array, err))
        return false;
    *nodes = ARENA_TAKE(&gltf->scratch, int, cJSON_GetArraySize(array));
    *count = 0;
    cJSON_ArrayForEach (item, array) {
        if (!value_index(item, &gltf->json.nodes, *nodes + *count, err))
            return FAIL_IN(err, "%s[%d]: ", key, *count);
        (*count)++;
    }
    return true;
}

static bool adopt_children(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    int *children, count;
    if (!read_node_list(gltf, object, "children", OPTIONAL, &children, &count, err))
        return false;
    for (int i = 0; i < count; i++) {
        ModelNode *child = &gltf->nodes[children[i]];
        if (child->parent >= 0)
            return FAIL(err, "children[%d]: nodes[%d] is already a child of nodes[%d]", i,
                        children[i], child->parent);
        child->parent = index;
    }
    return true;
}

static bool read_node(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    ModelNode *node = &gltf->nodes[index];
    const char *name = "";
    int skin;
    if (!field_text(object, "name", OPTIONAL, &name, err) ||
        !field_index(object, "skin", OPTIONAL, &gltf->json.skins, &skin, err))
        return false;
    Arena *arena = &gltf->model->arena;
    node->file_name = *name ? arena_text(arena, name) : arena_format(arena, "node%d", index);
    node->has_mesh = json_member(object, "mesh") != NULL;
    return read_transform(object, &node->rest, err) && adopt_children(gltf, object, index, err);
}

static bool read_skin(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    (void)index;
    int *joints, count, root, matrices = -1;
    if (!read_node_list(gltf, object, "joints", REQUIRED, &joints, &count, err) ||
        !field_index(object, "skeleton", OPTIONAL, &gltf->json.nodes, &root, err) ||
        !field_index(object, "inverseBindMatrices", OPTIONAL, &gltf->json.accessors, &matrices,
                     err))
        return false;
    const GltfAccessor *accessor = matrices < 0 ? NULL : &gltf->accessors[matrices];
    if (accessor && (accessor->width != 16 || accessor->dense.count < (size_t)count))
        return FAIL(err,
                    "inverseBindMatrices: accessors[%d] must hold a MAT4 for each of the %d joints",
                    matrices, count);
    for (int i = 0; i < count; i++)
        gltf->nodes[joints[i]].is_skin_joint = true;
    return true;
}

/* Every node is read, whichever scene it is in, so a scene is only checked. */
static bool check_scene(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    (void)index;
    int *roots, count;
    return read_node_list(gltf, object, "nodes", OPTIONAL, &roots, &count, err);
}

static bool order_nodes(Gltf *gltf, Error *err)
{
    int looped = model_order_nodes(gltf->model, gltf->json.nodes.count);
    return looped < 0 || FAIL(err, "nodes[%d].children: the node is its own ancestor", looped);
}

bool gltf_read_nodes(Gltf *gltf, Error *err)
{
    gltf->nodes = ARENA_NEW(&gltf->model->arena, ModelNode, gltf->json.nodes.count);
    gltf->model->nodes = gltf->nodes;
    for (int i = 0; i < gltf->json.nodes.count; i++)
        gltf->nodes[i].parent = -1;
    int scene;
    return gltf_read_each(gltf, &gltf->json.nodes, read_node, err) && order_nodes(gltf, err) &&
           gltf_read_each(gltf, &gltf->json.skins, read_skin, err) &&
           gltf_read_each(gltf, &gltf->json.scenes, check_scene, err) &&
           field_index(gltf->root, "scene", OPTIONAL, &gltf->json.scenes, &scene, err);
}
