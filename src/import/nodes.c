/* Imports the node hierarchy, in metres with Y up. */
#include <string.h>

#include "import/scene.h"
#include "math/decompose.h"
#include "model/model_tree.h"

/* NULL if it is absent, or of another type. */
static const void *find_metadata(const struct aiMetadata *all, const char *key, aiMetadataType type)
{
    for (unsigned i = 0; all && i < all->mNumProperties; i++) {
        if (strcmp(all->mKeys[i].data, key) == 0 && all->mValues[i].mType == type)
            return all->mValues[i].mData;
    }
    return NULL;
}

static double setting(const Scene *scene, const char *key, double otherwise)
{
    const struct aiMetadata *all = scene->source->mMetaData;
    const int32_t *whole = find_metadata(all, key, AI_INT32);
    const float *single = find_metadata(all, key, AI_FLOAT);
    const double *wide = find_metadata(all, key, AI_DOUBLE);
    return whole ? *whole : single ? *single : wide ? *wide : otherwise;
}

Transform scene_transform_of(const SourceNode *node)
{
    const struct aiMatrix4x4 *m = &node->mTransformation;
    const float columns[16] = {m->a1, m->b1, m->c1, 0, m->a2, m->b2, m->c2, 0,
                               m->a3, m->b3, m->c3, 0, m->a4, m->b4, m->c4, 1};
    return transform_from_matrix(columns);
}

/* Some versions of assimp put an FBX's axes and unit into the root and some do not, so they are
 * taken from the file's settings. */
static bool read_fbx_root(const Scene *scene, Transform *root, float *unit, Error *err)
{
    static const char *const keys[][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    float columns[16] = {[15] = 1};
    bool used[3] = {0};
    for (int row = 0; row < 3; row++) {
        double axis = setting(scene, keys[row][0], row);
        if ((axis != 0 && axis != 1 && axis != 2) || used[(int)axis])
            return FAIL(err, "GlobalSettings.%s: %g is not an axis of its own", keys[row][0], axis);
        used[(int)axis] = true;
        columns[4 * (int)axis + row] = setting(scene, keys[row][1], 1) < 0 ? -1 : 1;
    }
    *root = transform_from_matrix(columns);
    *unit = (float)(setting(scene, "UnitScaleFactor", 1) / 100);
    return true;
}

static bool read_root(const Scene *scene, Transform *root, float *unit, Error *err)
{
    if (!scene->is_fbx) {
        *root = scene_transform_of(scene->source->mRootNode);
        *unit = fabsf(root->scale.x);
        root->scale = glms_vec3_divs(root->scale, *unit);
    } else if (!read_fbx_root(scene, root, unit, err)) {
        return false;
    }
    return (*unit > 1e-9f && *unit < 1e9f) || FAIL(err, "its unit cannot be %g metres", *unit);
}

Transform scene_mirror_fix(Vec3 scale)
{
    Transform fix = TRANSFORM_IDENTITY;
    bool mirrored = scale.x * scale.y * scale.z < 0;
    for (int axis = 0; axis < 3; axis++)
        fix.scale.raw[axis] = (scale.raw[axis] < 0) == mirrored ? 1 : -1;
    if (fix.scale.x * fix.scale.y * fix.scale.z < 0 || glms_vec3_eq(fix.scale, 1))
        return TRANSFORM_IDENTITY;
    fix.rotation = (Quat){{fix.scale.x > 0, fix.scale.y > 0, fix.scale.z > 0, 0}};
    return fix;
}

static bool is_skinned_leaf(const Scene *scene, const SourceNode *source)
{
    for (unsigned i = 0; !source->mNumChildren && i < source->mNumMeshes; i++) {
        unsigned mesh = source->mMeshes[i];
        if (mesh < scene->source->mNumMeshes && scene->source->mMeshes[mesh]->mNumBones)
            return true;
    }
    return false;
}

/* 3ds Max calls what one looks at "NAME.Target". */
static bool is_or_aims(const struct aiString *owner, const char *name)
{
    size_t length = strlen(owner->data);
    return strncmp(owner->data, name, length) == 0 &&
           (!name[length] || strcmp(name + length, ".Target") == 0);
}

/* A camera or a light, which is no part of a character. */
static bool is_camera_or_light(const Scene *scene, const SourceNode *node)
{
    bool found = false;
    for (unsigned i = 0; i < scene->source->mNumCameras; i++)
        found |= is_or_aims(&scene->source->mCameras[i]->mName, node->mName.data);
    for (unsigned i = 0; i < scene->source->mNumLights; i++)
        found |= is_or_aims(&scene->source->mLights[i]->mName, node->mName.data);
    return found && !node->mNumChildren && !node->mNumMeshes;
}

/* Blender writes metres under objects of scale 100 in a file of centimetres. The two are cancelled,
 * so that joints have a scale of 1. */
static void add_child(Scene *scene, int parent, const SourceNode *source)
{
    Pivots pivots = pivots_of(scene, source->mName.data);
    Transform rest = pivots.needed ? pivots_fold(&pivots, 0) : scene_transform_of(source);
    float outer = scene->origins.items[parent].unit;
    bool undoes_unit = parent == 0 && fabsf(fabsf(rest.scale.x) * outer - 1) < 1e-4f;
    float inner = undoes_unit ? 1 : outer;
    rest.position = glms_vec3_scale(rest.position, outer);
    rest.scale = glms_vec3_scale(rest.scale, outer / inner);
    rest = transform_mul(rest, scene_mirror_fix(rest.scale));
    /* Only its joints place a skinned mesh in glTF. */
    if (is_skinned_leaf(scene, source)) {
        parent = -1;
        rest = TRANSFORM_IDENTITY;
    }
    LIST_PUSH(scene->nodes, (ModelNode){source->mName.data, parent, .rest = rest});
    LIST_PUSH(scene->origins,
              (SceneNode){source, pivots.geometry, parent < 0 || is_camera_or_light(scene, source),
                          .unit = inner});
}

static Names list_bones(Scene *scene)
{
    LIST(const char *) all = {0};
    for (unsigned i = 0; i < scene->source->mNumMeshes; i++) {
        const SourceMesh *mesh = scene->source->mMeshes[i];
        for (unsigned bone = 0; bone < mesh->mNumBones; bone++)
            LIST_PUSH(all, mesh->mBones[bone]->mName.data);
    }
    Names names = names_build(&scene->model.arena, all.items, all.count);
    free(all.items);
    return names;
}

/* assimp knows a bone only by the mesh that it moves. Others are found by what they are not. */
static void mark_joints(Scene *scene)
{
    Names bones = list_bones(scene);
    for (int index = 1; index < scene->nodes.count; index++) {
        ModelNode *node = &scene->nodes.items[index];
        const SourceNode *source = scene->origins.items[index].source;
        if (scene->origins.items[index].is_kept_still)
            continue;
        const bool *is_null = find_metadata(source->mMetaData, "IsNull", AI_BOOL);
        bool is_bare = !source->mNumMeshes && !(is_null && *is_null);
        bool in_skeleton = scene->nodes.items[node->parent].is_skin_joint ||
                           (scene->is_fbx && !bones.count && source->mNumChildren);
        bool is_bone = names_find(&bones, node->file_name) >= 0 && !source->mNumMeshes;
        node->is_skin_joint = is_bone || (is_bare && in_skeleton);
    }
}

bool scene_read_nodes(Scene *scene, Error *err)
{
    const SourceNode *top = scene->source->mRootNode;
    Transform root;
    float unit;
    if (!read_root(scene, &root, &unit, err))
        return false;
    LIST_PUSH(scene->nodes, (ModelNode){top->mName.data, -1, .rest = root});
    LIST_PUSH(scene->origins, (SceneNode){top, TRANSFORM_IDENTITY, true, .unit = unit});
    for (int node = 0; node < scene->nodes.count; node++) {
        const SourceNode *source = scene->origins.items[node].source;
        for (unsigned i = 0; i < source->mNumChildren; i++) {
            if (strcmp(source->mChildren[i]->mName.data, COLLADA_MARKER) != 0)
                add_child(scene, node, source->mChildren[i]);
        }
    }
    mark_joints(scene);
    Model *model = &scene->model;
    model->nodes = scene->nodes.items;
    model_order_nodes(model, scene->nodes.count);
    model_name_nodes(model, scene->nodes.count);
    scene->additions = ARENA_NEW(&model->arena, Buffer, scene->nodes.count);
    return true;
}
