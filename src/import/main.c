/* The helper that reads FBX and Collada for the daemon, so that assimp's size and faults stay out
 * of it. */
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "import/scene.h"
#include "import/xml.h"

static const char USAGE[] = "Usage: animd-import fbx|dae < FILE > OUT.glb\n"
                            "Turns FBX or Collada into GLB, in metres with Y up. animd runs it.\n";

enum { FREE_MIB = 512, BYTES_PER_BYTE = 200, FREE_SECONDS = 20, BYTES_PER_SECOND = 1 << 19 };

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = MIN(limit.rlim_cur, most);
    setrlimit(resource, &limit);
}

/* assimp believes the counts in a file, so what it may use is bounded in proportion to the size. */
static void limit_resources(size_t size)
{
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, FREE_SECONDS + size / BYTES_PER_SECOND);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    lower_limit(RLIMIT_AS, ((rlim_t)FREE_MIB << 20) + (rlim_t)BYTES_PER_BYTE * size);
#endif
}

static bool read_input(Buffer *input, Error *err)
{
    enum { PIECE = 1 << 16 };
    for (size_t got = 1; got; input->size += got)
        got = fread(buffer_reserve(input, PIECE), 1, PIECE, stdin);
    if (ferror(stdin) || input->size > UINT_MAX)
        return FAIL(err, "cannot be read");
    return input->size || FAIL(err, "is empty");
}

static const struct aiScene *import(Bytes input, const char *format, bool unfolded, Error *err)
{
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, unfolded);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_READ_WEIGHTS, !unfolded);
    /* A curve that holds a joint away from its rest would otherwise be dropped. */
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_OPTIMIZE_EMPTY_ANIMATION_CURVES, 0);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_REMOVE_EMPTY_BONES, 0);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    const struct aiScene *source = aiImportFileFromMemoryWithProperties(
        (const char *)input.data, (unsigned)input.size, unfolded ? 0 : aiProcess_Triangulate,
        format, settings);
    aiReleasePropertyStore(settings);
    if (source && source->mRootNode)
        return source;
    const char *reason = aiGetErrorString();
    if (strstr(reason, "bad_alloc") || strstr(reason, "max_size"))
        reason = "a count in it needs far more memory than a file of its size can";
    if (strstr(reason, "malformed XML") && !memmem(input.data, input.size, "</COLLADA", 9))
        reason = "its XML is cut short before </COLLADA>";
    error_format(err, "%s", *reason ? reason : "has no scene");
    return NULL;
}

static bool import_fbx(Scene *scene, Bytes file, Error *err)
{
    FbxShapes *fbx = &scene->fbx;
    if (!fbx_shapes_read(&scene->model.arena, file, fbx, err))
        return false;
    scene->source = import(fbx->of_object ? buffer_bytes(&fbx->stripped) : file, "fbx", false, err);
    if (scene->source)
        scene->unfolded =
            import(fbx->of_object ? buffer_bytes(&fbx->numbered) : file, "fbx", true, err);
    return scene->unfolded != NULL;
}

/* The file is read as it is first, so that an error is about its own text. That reading stands if
 * it already has the right takes. It also names a file's only take. */
static bool import_collada(Scene *scene, Bytes file, Error *err)
{
    Arena *arena = &scene->model.arena;
    /* assimp 5.2 fails on numbers that follow a space, as Godot's exporter writes them. */
    xml_trim_starts((char *)file.data);
    const struct aiScene *first = scene->source = import(file, "dae", false, err);
    if (!first)
        return false;
    ColladaTakes takes = scene->collada = collada_find_takes(arena, file);
    bool stands = !takes.are_declared && (unsigned)takes.count == first->mNumAnimations;
    for (unsigned i = 0; i < MIN((unsigned)takes.count, first->mNumAnimations); i++) {
        if ((stands || takes.count == 1) && !takes.are_declared)
            takes.items[i].name = arena_text(arena, first->mAnimations[i]->mName.data);
    }
    if (stands || !takes.count)
        return true;
    aiReleaseImport(first);
    scene->source = import(takes.regrouped, "dae", false, err);
    return scene->source != NULL;
}

static bool convert(Scene *scene, Buffer *out, Error *err)
{
    pivots_index(scene);
    if (!scene_read_nodes(scene, err) || !scene_read_morphs(scene, err) ||
        !scene_read_takes(scene, err) || !scene_write_meshes(scene, err))
        return false;
    const Model *model = &scene->model;
    scene_write_materials(scene);
    glb_write_nodes(&scene->glb, model, scene->additions);
    glb_write_animations(&scene->glb, model, model->animations, model->animation_count);
    glb_finish(&scene->glb, out);
    return true;
}

static bool write_output(Bytes glb, Error *err)
{
    return (fwrite(glb.data, 1, glb.size, stdout) == glb.size && fflush(stdout) == 0) ||
           FAIL(err, "its GLB cannot be written");
}

static bool run(const char *format, Error *err)
{
    Buffer input = {0}, out = {0};
    if (!read_input(&input, err))
        return false;
    limit_resources(input.size);
    size_t mark = bytes_start_with(buffer_bytes(&input), "\xef\xbb\xbf") ? 3 : 0;
    Bytes file = {(const uint8_t *)buffer_text(&input) + mark, input.size - mark};
    Scene scene = {.is_fbx = strcmp(format, "fbx") == 0, .glb = glb_begin()};
    return (scene.is_fbx ? import_fbx : import_collada)(&scene, file, err) &&
           convert(&scene, &out, err) && write_output(buffer_bytes(&out), err);
}

int main(int argc, char **argv)
{
    const char *format = argc == 2 ? argv[1] : "";
    if (strcmp(format, "fbx") != 0 && strcmp(format, "dae") != 0) {
        bool asked = strcmp(format, "--help") == 0;
        fputs(USAGE, asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    Error err;
    bool done = run(format, &err);
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    /* Nothing is released, since the process ends here. */
    _Exit(done ? 0 : 1);
}
