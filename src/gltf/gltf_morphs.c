/* Morph targets. Each node that shows a mesh has weights of its own, so each gets its own morphs.
 */
#include "gltf/gltf.h"

#include <string.h>

#include "model/model_tree.h"

/* A name is copied for every node that shares its mesh. */
enum { MAX_MORPH_NAME_LENGTH = 1024 };

typedef struct {
    int count;
    const cJSON *names; /* an array, or NULL */
    float *weights;
} MeshMorphs;

typedef struct {
    const char *names[MAX_SCALARS];
    float weights[MAX_SCALARS];
    int count;
} Morphs;

/* `extras` may hold anything, so what is not a list of names is no error. */
static const cJSON *target_names(const cJSON *object)
{
    const cJSON *names = json_member(json_member(object, "extras"), "targetNames");
    return cJSON_IsArray(names) ? names : NULL;
}

static bool check_attributes(const Gltf *gltf, const cJSON *attributes, Error *err)
{
    const cJSON *attribute;
    int accessor;
    cJSON_ArrayForEach (attribute, attributes) {
        if (!value_index(attribute, &gltf->json.accessors, &accessor, err))
            return FAIL_IN(err, "%.100s: ", attribute->string);
    }
    return true;
}

static bool read_primitive(Gltf *gltf, const cJSON *object, MeshMorphs *mesh, Error *err)
{
    const cJSON *attributes;
    ObjectList targets;
    int indices;
    if (!field_object(object, "attributes", OPTIONAL, &attributes, err) ||
        !field_index(object, "indices", OPTIONAL, &gltf->json.accessors, &indices, err) ||
        !field_list(&gltf->scratch, object, "targets", OPTIONAL, &targets, err))
        return false;
    if (!check_attributes(gltf, attributes, err))
        return FAIL_IN(err, "attributes.");
    for (int i = 0; i < targets.count; i++) {
        if (!check_attributes(gltf, targets.items[i], err))
            return FAIL_IN(err, "targets[%d].", i);
    }
    if (targets.count && mesh->count && targets.count != mesh->count)
        return FAIL(err, "targets: has %d, but an earlier primitive has %d", targets.count,
                    mesh->count);
    mesh->count = MAX(mesh->count, targets.count);
    if (!mesh->names)
        mesh->names = target_names(object);
    return true;
}

static bool read_mesh(Gltf *gltf, const cJSON *object, MeshMorphs *mesh, Error *err)
{
    ObjectList primitives;
    if (!field_list(&gltf->scratch, object, "primitives", OPTIONAL, &primitives, err))
        return false;
    mesh->names = target_names(object);
    for (int i = 0; i < primitives.count; i++) {
        if (!read_primitive(gltf, primitives.items[i], mesh, err))
            return FAIL_IN(err, "primitives[%d].", i);
    }
    mesh->weights = ARENA_NEW(&gltf->scratch, float, mesh->count);
    return !mesh->count || field_floats(object, "weights", mesh->count, mesh->weights, err);
}

static bool add_morphs(Gltf *gltf, const MeshMorphs *mesh, Morphs *morphs, Error *err)
{
    if (mesh->count > MAX_SCALARS - morphs->count)
        return FAIL(err, "mesh: the model has more than %d morphs", MAX_SCALARS);
    const cJSON *item = mesh->names ? mesh->names->child : NULL;
    for (int i = 0; i < mesh->count; i++, item = item ? item->next : NULL) {
        const char *name = cJSON_GetStringValue(item);
        if (name && strlen(name) > MAX_MORPH_NAME_LENGTH)
            return FAIL(err, "mesh: its targetNames[%d] is longer than %d bytes", i,
                        MAX_MORPH_NAME_LENGTH);
        morphs->names[morphs->count] =
            name && *name ? name : arena_format(&gltf->scratch, "morph%d", i);
        morphs->weights[morphs->count++] = mesh->weights[i];
    }
    return true;
}

static bool read_node_morphs(Gltf *gltf, int index, const MeshMorphs *meshes, Morphs *morphs,
                             Error *err)
{
    const cJSON *object = gltf->json.nodes.items[index];
    ModelNode *node = &gltf->nodes[index];
    int mesh = -1;
    if (!field_index(object, "mesh", OPTIONAL, &gltf->json.meshes, &mesh, err))
        return false;
    node->first_morph = morphs->count;
    node->morph_count = mesh < 0 ? 0 : meshes[mesh].count;
    return !node->morph_count || (add_morphs(gltf, &meshes[mesh], morphs, err) &&
                                  field_floats(object, "weights", node->morph_count,
                                               morphs->weights + node->first_morph, err));
}

bool gltf_read_morphs(Gltf *gltf, Error *err)
{
    MeshMorphs *meshes = ARENA_NEW(&gltf->scratch, MeshMorphs, gltf->json.meshes.count);
    for (int i = 0; i < gltf->json.meshes.count; i++) {
        if (!read_mesh(gltf, gltf->json.meshes.items[i], &meshes[i], err))
            return FAIL_IN(err, "meshes[%d].", i);
    }
    Morphs *morphs = ARENA_NEW(&gltf->scratch, Morphs, 1);
    for (int i = 0; i < gltf->json.nodes.count; i++) {
        if (!read_node_morphs(gltf, i, meshes, morphs, err))
            return FAIL_IN(err, "nodes[%d].", i);
    }
    Model *model = gltf->model;
    model->morph_weights =
        arena_copy(&model->arena, morphs->weights, sizeof(float) * (size_t)morphs->count);
    model_name_morphs(model, morphs->names, morphs->count);
    return true;
}
