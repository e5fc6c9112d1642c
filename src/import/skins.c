/* Imports skins. assimp lists each bone's vertices, and glTF each vertex's bones. */
#include "base/json_write.h"
#include "import/scene.h"

/* As many as renderers take. */
enum { INFLUENCES = 4 };

static int add_joint(const Scene *scene, int mesh_node, int node, const struct aiBone *bone,
                     SceneSkin *skin)
{
    for (int joint = 0; joint < skin->nodes.count; joint++) {
        if (skin->nodes.items[joint] == node)
            return joint;
    }
    const struct aiMatrix4x4 *m = &bone->mOffsetMatrix;
    const float columns[4][3] = {
        {m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}};
    float unit = scene->origins.items[node].unit, mesh_unit = scene->origins.items[mesh_node].unit;
    for (int column = 0; column < 4; column++) {
        for (int row = 0; row < 3; row++)
            LIST_PUSH(skin->inverse_binds,
                      columns[column][row] * (column < 3 ? unit / mesh_unit : unit));
        LIST_PUSH(skin->inverse_binds, column < 3 ? 0.0f : 1.0f);
    }
    LIST_PUSH(skin->nodes, node);
    return skin->nodes.count - 1;
}

/* It takes the place of the lightest, unless its joint is there already. */
static void add_influence(uint16_t *joints, float *weights, int joint, float weight)
{
    int lightest = 0;
    for (int i = 0; i < INFLUENCES; i++) {
        if (weights[i] > 0 && joints[i] == joint)
            return;
        lightest = weights[i] < weights[lightest] ? i : lightest;
    }
    if (weight > weights[lightest]) {
        joints[lightest] = (uint16_t)joint;
        weights[lightest] = weight;
    }
}

/* A vertex that no bone moves goes with the first. */
static void normalize(float *weights)
{
    float sum = 0;
    for (int i = 0; i < INFLUENCES; i++)
        sum += weights[i];
    for (int i = 0; i < INFLUENCES; i++)
        weights[i] = sum > 0 ? weights[i] / sum : (float)(i == 0);
}

bool skin_write_weights(Scene *scene, int node, const SourceMesh *mesh, SceneSkin *skin,
                        Buffer *out, Error *err)
{
    size_t count = mesh->mNumVertices;
    uint16_t *joints = ARENA_NEW(&scene->model.arena, uint16_t, count * INFLUENCES);
    float *weights = ARENA_NEW(&scene->model.arena, float, count *INFLUENCES);
    for (unsigned i = 0; i < mesh->mNumBones; i++) {
        const struct aiBone *bone = mesh->mBones[i];
        int target = names_require(&scene->model.node_names, "bone", bone->mName.data, err);
        if (target < 0)
            return false;
        int joint = add_joint(scene, node, target, bone, skin);
        for (unsigned j = 0; bone->mWeights && j < bone->mNumWeights; j++) {
            size_t vertex = bone->mWeights[j].mVertexId;
            if (vertex >= count)
                return FAIL(err, "bone '%.200s' moves a vertex that is not there",
                            bone->mName.data);
            add_influence(joints + INFLUENCES * vertex, weights + INFLUENCES * vertex, joint,
                          bone->mWeights[j].mWeight);
        }
    }
    for (size_t vertex = 0; vertex < count; vertex++)
        normalize(weights + INFLUENCES * vertex);
    GlbBuilder *glb = &scene->glb;
    json_integer(out, "JOINTS_0", glb_add_accessor(glb, GLB_ATTRIBUTE, GLB_U16, 4, count, joints));
    json_integer(out, "WEIGHTS_0",
                 glb_add_accessor(glb, GLB_ATTRIBUTE, GLB_FLOAT, 4, count, weights));
    return true;
}

void skin_write(Scene *scene, SceneSkin *skin, Buffer *out)
{
    if (!skin->nodes.count)
        return;
    json_open_object(out, NULL);
    json_open_array(out, "joints");
    for (int i = 0; i < skin->nodes.count; i++)
        json_integer(out, NULL, skin->nodes.items[i]);
    json_close_array(out);
    if (skin->inverse_binds.count)
        json_integer(out, "inverseBindMatrices",
                     glb_add_accessor(&scene->glb, GLB_PLAIN, GLB_FLOAT, 16,
                                      (size_t)skin->nodes.count, skin->inverse_binds.items));
    json_close_object(out);
    free(skin->nodes.items);
    free(skin->inverse_binds.items);
}
