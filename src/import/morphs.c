/* Morph targets, which are written sparse, so that their size is that of what they move. */
#include <string.h>

#include "base/json_write.h"
#include "import/scene.h"

/* Collada stores every vertex of every target, so nothing is lost by letting assimp read them. */
static MeshMorphs morphs_from_assimp(Arena *arena, const SourceMesh *mesh)
{
    BlendShape *shapes = ARENA_NEW(arena, BlendShape, mesh->mNumAnimMeshes);
    for (unsigned i = 0; i < mesh->mNumAnimMeshes; i++) {
        const struct aiAnimMesh *source = mesh->mAnimMeshes[i];
        bool fits = source->mVertices && source->mNumVertices == mesh->mNumVertices;
        int count = fits ? (int)mesh->mNumVertices : 0, *points = ARENA_TAKE(arena, int, count);
        Vec3 *offsets = ARENA_TAKE(arena, Vec3, count);
        BlendShape *shape = &shapes[i];
        *shape = (BlendShape){source->mName.data, source->mName.data, points, .offsets = offsets};
        for (int vertex = 0; vertex < count; vertex++) {
            const struct aiVector3D *to = &source->mVertices[vertex],
                                    *from = &mesh->mVertices[vertex];
            points[shape->count] = vertex;
            offsets[shape->count] = VEC3(to->x - from->x, to->y - from->y, to->z - from->z);
            shape->count += !glms_vec3_eq(offsets[shape->count], 0);
        }
    }
    return (MeshMorphs){.shapes = {shapes, (int)mesh->mNumAnimMeshes, (int)mesh->mNumVertices}};
}

/* See FbxShapes.numbered. Its meshes come in the same order as the real ones. */
static bool morphs_from_fbx(const Scene *scene, unsigned index, MeshMorphs *morphs, Error *err)
{
    const SourceMesh *mesh = scene->source->mMeshes[index];
    const SourceMesh *numbered =
        index < scene->unfolded->mNumMeshes ? scene->unfolded->mMeshes[index] : NULL;
    bool fits = numbered && numbered->mNumVertices == mesh->mNumVertices;
    float object = fits ? numbered->mVertices[0].y : -1;
    fits = object >= 0 && object < (float)scene->fbx.objects.count;
    if (fits)
        *morphs = (MeshMorphs){scene->fbx.of_object[(int)object], .numbered = numbered};
    for (unsigned i = 0; fits && morphs->shapes.count && i < mesh->mNumVertices; i++)
        fits = numbered->mVertices[i].x >= 0 &&
               numbered->mVertices[i].x < (float)morphs->shapes.point_count;
    return fits || FAIL(err, "mesh '%.200s': its blend shapes cannot be matched to its vertices",
                        mesh->mName.data);
}

/* The morphs of a node's mesh that has the most. */
static const BlendShapes *max_shapes(const Scene *scene, int node)
{
    static const BlendShapes none = {0};
    const SourceNode *source = scene->origins.items[node].source;
    const BlendShapes *most = &none;
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        if (scene_mesh(scene, node, i) &&
            scene->morphs[source->mMeshes[i]].shapes.count > most->count)
            most = &scene->morphs[source->mMeshes[i]].shapes;
    }
    return most;
}

bool scene_read_morphs(Scene *scene, Error *err)
{
    Arena *arena = &scene->model.arena;
    scene->morphs = ARENA_NEW(arena, MeshMorphs, scene->source->mNumMeshes);
    for (unsigned i = 0; i < scene->source->mNumMeshes; i++) {
        const SourceMesh *mesh = scene->source->mMeshes[i];
        if (!scene_has_triangles(mesh))
            continue;
        if (!scene->fbx.of_object)
            scene->morphs[i] = morphs_from_assimp(arena, mesh);
        else if (!morphs_from_fbx(scene, i, &scene->morphs[i], err))
            return false;
    }
    int total = 0;
    for (int index = 0; index < scene->nodes.count; index++) {
        const BlendShapes *shapes = max_shapes(scene, index);
        ModelNode *node = &scene->nodes.items[index];
        scene->origins.items[index].shapes = shapes->items;
        node->first_morph = total;
        node->morph_count = shapes->count;
        if ((total += node->morph_count) > MAX_SCALARS)
            return FAIL(err, "has more than %d blend shapes", MAX_SCALARS);
    }
    scene->model.morph_weights = ARENA_NEW(arena, float, total);
    return true;
}

/* assimp calls a morph "CHANNEL.SHAPE", and the two are mostly the same. */
static const char *morph_name(const char *name)
{
    size_t half = strlen(name) / 2;
    bool doubled =
        strlen(name) % 2 && name[half] == '.' && strncmp(name, name + half + 1, half) == 0;
    return doubled ? name + half + 1 : name;
}

/* They are assimp's names: a channel's, or the shape's where materials split the mesh. */
void morphs_write_names(const Scene *scene, int node, Buffer *out)
{
    const SceneNode *origin = &scene->origins.items[node];
    json_open_array(out, "targetNames");
    for (int i = 0; i < scene->nodes.items[node].morph_count; i++) {
        const BlendShape *shape = &origin->shapes[i];
        json_text(out, NULL,
                  morph_name(origin->source->mNumMeshes > 1 ? shape->name : shape->channel_name));
    }
    json_close_array(out);
}

/* For each control point, a list of the vertices that were made from it. */
typedef struct {
    int *first, *next; /* a vertex plus one, or 0 at the end */
} PointVertices;

static PointVertices list_vertices(Arena *arena, const MeshMorphs *morphs, int vertex_count)
{
    PointVertices lists = {ARENA_NEW(arena, int, morphs->shapes.point_count),
                           ARENA_TAKE(arena, int, vertex_count)};
    for (int vertex = 0; morphs->shapes.count && vertex < vertex_count; vertex++) {
        int point = morphs->numbered ? (int)morphs->numbered->mVertices[vertex].x : vertex;
        lists.next[vertex] = lists.first[point];
        lists.first[point] = vertex + 1;
    }
    return lists;
}

static int compare_vertices(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

typedef struct {
    PointVertices lists;
    Transform frame;
    /* Scratch, with room for every vertex. `sums` and `is_moved` are zero between targets. */
    Vec3 *sums, *offsets;
    bool *is_moved;
    uint32_t *moved;
} TargetWriter;

/* Returns how many vertices the shape moves. A file may list a point twice. */
static size_t gather_offsets(const TargetWriter *writer, const BlendShape *shape)
{
    size_t count = 0;
    for (int i = 0; i < shape->count; i++) {
        for (int at = writer->lists.first[shape->points[i]]; at; at = writer->lists.next[at - 1]) {
            int vertex = at - 1;
            if (!writer->is_moved[vertex])
                writer->moved[count++] = (uint32_t)vertex;
            writer->is_moved[vertex] = true;
            writer->sums[vertex] = glms_vec3_add(writer->sums[vertex], shape->offsets[i]);
        }
    }
    qsort(writer->moved, count, sizeof *writer->moved, compare_vertices);
    for (size_t i = 0; i < count; i++) {
        uint32_t vertex = writer->moved[i];
        writer->offsets[i] = quat_rotate(writer->frame.rotation,
                                         glms_vec3_mul(writer->sums[vertex], writer->frame.scale));
        writer->sums[vertex] = VEC3(0, 0, 0);
        writer->is_moved[vertex] = false;
    }
    return count;
}

void morphs_write_targets(Scene *scene, int node, unsigned mesh_index, Buffer *out)
{
    const SourceMesh *mesh = scene->source->mMeshes[mesh_index];
    const MeshMorphs *morphs = &scene->morphs[mesh_index];
    Arena scratch = {0};
    int size = (int)mesh->mNumVertices, still = -1;
    TargetWriter writer = {
        list_vertices(&scratch, morphs, size), scene_mesh_frame(scene, node, mesh),
        ARENA_NEW(&scratch, Vec3, size),       ARENA_TAKE(&scratch, Vec3, size),
        ARENA_NEW(&scratch, bool, size),       ARENA_TAKE(&scratch, uint32_t, size)};
    writer.frame.scale = glms_vec3_scale(writer.frame.scale, scene->origins.items[node].unit);
    Buffer targets = {0};
    for (int i = 0; i < scene->nodes.items[node].morph_count; i++) {
        size_t count =
            i < morphs->shapes.count ? gather_offsets(&writer, &morphs->shapes.items[i]) : 0;
        int accessor = count || still < 0
                           ? glb_add_sparse_offsets(&scene->glb, (size_t)size, writer.moved,
                                                    writer.offsets->raw, count)
                           : still;
        still = count ? still : accessor;
        json_open_object(&targets, NULL);
        json_integer(&targets, "POSITION", accessor);
        json_close_object(&targets);
    }
    glb_write_list(out, "targets", &targets);
    buffer_free(&targets);
    arena_free(&scratch);
}
