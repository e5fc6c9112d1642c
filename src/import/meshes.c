/* Each node's meshes become the primitives of one glTF mesh. */
#include "base/json_write.h"
#include "import/scene.h"

bool scene_has_triangles(const SourceMesh *mesh)
{
    for (unsigned face = 0; mesh->mVertices && face < mesh->mNumFaces; face++) {
        if (mesh->mFaces[face].mNumIndices == 3)
            return true;
    }
    return false;
}

const SourceMesh *scene_mesh(const Scene *scene, int node, unsigned i)
{
    unsigned index = scene->origins.items[node].source->mMeshes[i];
    const SourceMesh *mesh =
        index < scene->source->mNumMeshes ? scene->source->mMeshes[index] : NULL;
    return mesh && scene_has_triangles(mesh) ? mesh : NULL;
}

static bool has_mesh(const Scene *scene, int node)
{
    for (unsigned i = 0; i < scene->origins.items[node].source->mNumMeshes; i++) {
        if (scene_mesh(scene, node, i))
            return true;
    }
    return false;
}

Transform scene_mesh_frame(const Scene *scene, int node, const SourceMesh *mesh)
{
    return mesh->mNumBones ? TRANSFORM_IDENTITY : scene->origins.items[node].geometry;
}

typedef enum { POINTS, NORMALS } VectorKind;

static int add_vectors(Scene *scene, int node, const SourceMesh *mesh, VectorKind kind,
                       const struct aiVector3D *source)
{
    Transform frame = scene_mesh_frame(scene, node, mesh);
    Vec3 *vectors = memory_new(sizeof *vectors * mesh->mNumVertices);
    for (size_t i = 0; i < mesh->mNumVertices; i++) {
        Vec3 v = VEC3(source[i].x, source[i].y, source[i].z);
        v = quat_rotate(frame.rotation,
                        (kind == NORMALS ? glms_vec3_div : glms_vec3_mul)(v, frame.scale));
        if (kind == NORMALS)
            vectors[i] =
                isnormal(glms_vec3_norm(v)) ? glms_vec3_divs(v, glms_vec3_norm(v)) : VEC3(0, 1, 0);
        else
            vectors[i] =
                glms_vec3_scale(glms_vec3_add(v, frame.position), scene->origins.items[node].unit);
    }
    int accessor = glb_add_accessor(&scene->glb, kind == NORMALS ? GLB_ATTRIBUTE : GLB_POSITIONS,
                                    GLB_FLOAT, 3, mesh->mNumVertices, vectors);
    free(vectors);
    return accessor;
}

/* glTF's images start at the top. */
static int add_texture_coordinates(Scene *scene, const SourceMesh *mesh)
{
    const struct aiVector3D *source = mesh->mTextureCoords[0];
    float *pairs = memory_new(sizeof *pairs * 2 * mesh->mNumVertices);
    for (size_t i = 0; source && i < mesh->mNumVertices; i++) {
        pairs[2 * i] = source[i].x;
        pairs[2 * i + 1] = 1 - source[i].y;
    }
    int accessor =
        glb_add_accessor(&scene->glb, GLB_ATTRIBUTE, GLB_FLOAT, 2, mesh->mNumVertices, pairs);
    free(pairs);
    return accessor;
}

static bool write_indices(Scene *scene, const SourceMesh *mesh, Buffer *out, Error *err)
{
    Buffer corners = {0};
    bool fits = true;
    for (unsigned face = 0; face < mesh->mNumFaces; face++) {
        for (int i = 0; mesh->mFaces[face].mNumIndices == 3 && i < 3; i++) {
            fits &= mesh->mFaces[face].mIndices[i] < mesh->mNumVertices;
            buffer_add_u32(&corners, mesh->mFaces[face].mIndices[i]);
        }
    }
    json_integer(
        out, "indices",
        glb_add_accessor(&scene->glb, GLB_INDICES, GLB_U32, 1, corners.size / 4, corners.data));
    buffer_free(&corners);
    return fits || FAIL(err, "a face has a vertex that the mesh does not");
}

/* `skin` is NULL for a rigid node. */
static bool write_primitive(Scene *scene, int node, unsigned index, SceneSkin *skin, Buffer *out,
                            Error *err)
{
    const SourceMesh *mesh = scene->source->mMeshes[index];
    json_open_object(out, NULL);
    if (!write_indices(scene, mesh, out, err))
        return false;
    json_open_object(out, "attributes");
    json_integer(out, "POSITION", add_vectors(scene, node, mesh, POINTS, mesh->mVertices));
    if (mesh->mNormals)
        json_integer(out, "NORMAL", add_vectors(scene, node, mesh, NORMALS, mesh->mNormals));
    json_integer(out, "TEXCOORD_0", add_texture_coordinates(scene, mesh));
    if (skin && !skin_write_weights(scene, node, mesh, skin, out, err))
        return false;
    json_close_object(out);
    if (mesh->mMaterialIndex < scene->source->mNumMaterials)
        json_integer(out, "material", mesh->mMaterialIndex);
    morphs_write_targets(scene, node, index, out);
    json_close_object(out);
    return true;
}

static bool is_skinned(const Scene *scene, int node)
{
    for (unsigned i = 0; i < scene->origins.items[node].source->mNumMeshes; i++) {
        if (scene_mesh(scene, node, i) && scene_mesh(scene, node, i)->mNumBones)
            return true;
    }
    return false;
}

static bool write_mesh(Scene *scene, int node, SceneSkin *skin, Buffer *out, Error *err)
{
    json_open_object(out, NULL);
    json_open_array(out, "primitives");
    const SourceNode *source = scene->origins.items[node].source;
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        if (scene_mesh(scene, node, i) &&
            !write_primitive(scene, node, source->mMeshes[i], skin, out, err))
            return FAIL_IN(err, "mesh '%.200s': ", scene->nodes.items[node].file_name);
    }
    json_close_array(out);
    json_open_object(out, "extras");
    morphs_write_names(scene, node, out);
    json_close_object(out);
    json_close_object(out);
    return true;
}

/* glTF tells joints from other nodes only by their being in a skin. */
static void write_unbound_joints(Scene *scene, const bool *bound, Buffer *skins)
{
    SceneSkin rest = {0};
    for (int node = 0; node < scene->nodes.count; node++) {
        if (scene->nodes.items[node].is_skin_joint && !bound[node])
            LIST_PUSH(rest.nodes, node);
    }
    skin_write(scene, &rest, skins);
}

bool scene_write_meshes(Scene *scene, Error *err)
{
    Buffer meshes = {0}, skins = {0};
    bool *bound = ARENA_NEW(&scene->model.arena, bool, scene->nodes.count), done = true;
    for (int node = 0, mesh_count = 0, skin_count = 0; done && node < scene->nodes.count; node++) {
        if (!has_mesh(scene, node))
            continue;
        SceneSkin skin = {0};
        done = write_mesh(scene, node, is_skinned(scene, node) ? &skin : NULL, &meshes, err);
        json_integer(&scene->additions[node], "mesh", mesh_count++);
        if (skin.nodes.count)
            json_integer(&scene->additions[node], "skin", skin_count++);
        for (int i = 0; i < skin.nodes.count; i++)
            bound[skin.nodes.items[i]] = true;
        skin_write(scene, &skin, &skins);
    }
    write_unbound_joints(scene, bound, &skins);
    glb_write_list(&scene->glb.json, "meshes", &meshes);
    glb_write_list(&scene->glb.json, "skins", &skins);
    buffer_free(&meshes);
    buffer_free(&skins);
    return done;
}
