#include "asset/model_file.h"

#include <assert.h>
#include <string.h>

#include "asset/bvh.h"
#include "asset/importer.h"
#include "base/path.h"
#include "gltf/glb_write.h"
#include "gltf/gltf.h"
#include "pack/pack.h"

static const char *const ENDINGS[] = {".gltf", ".glb", ".vrm",  ".vrma", ".bvh",
                                      ".fbx",  ".dae", ".pack", NULL};

/* What people take for models, and animd does not read. */
static const char *const PROJECTS[] = {".blend", ".max",  ".ma",    ".mb",     ".c4d",
                                       ".usd",   ".usda", ".usdc",  ".usdz",   ".abc",
                                       ".pmx",   ".vmd",  ".vroid", ".uasset", NULL};
static const char *const RIGLESS[] = {".obj", ".stl", ".ply", NULL};
static const char *const ARCHIVES[] = {".zip", ".7z", ".rar", ".gz", ".unitypackage", NULL};

static bool ends_in_one_of(const char *path, const char *const *endings)
{
    while (*endings && !path_has_ending(path, *endings))
        endings++;
    return *endings != NULL;
}

/* What to do about a file whose name says that it is of another kind; or NULL. */
static const char *advice_for(const char *path)
{
    if (ends_in_one_of(path, PROJECTS))
        return "export it as glTF 2.0 (.glb), with its animations";
    if (ends_in_one_of(path, RIGLESS))
        return "that format holds no skeleton or clips, so rig the mesh and export it as .glb";
    return ends_in_one_of(path, ARCHIVES) ? "unpack it first" : NULL;
}

bool model_is_model_path(const char *path)
{
    return ends_in_one_of(path, ENDINGS) || advice_for(path);
}

typedef enum { FORMAT_UNKNOWN, FORMAT_GLTF, FORMAT_FBX, FORMAT_COLLADA, FORMAT_BVH } Format;

/* No Lua script starts like any of these. */
static Format format_of_contents(Bytes contents)
{
    enum { HEAD_SIZE = 4096 };
    char head[HEAD_SIZE + 1] = "";
    bytes_take(&(Bytes){contents.data, contents.size}, head, MIN(contents.size, HEAD_SIZE));
    const char *text = head + (bytes_start_with(contents, "\xef\xbb\xbf") ? 3 : 0);
    text += strspn(text, " \t\r\n");
    if (bytes_start_with(contents, "glTF\2") || *text == '{')
        return FORMAT_GLTF;
    if (bytes_start_with(contents, "Kaydara FBX") || strncmp(text, "; FBX ", 6) == 0)
        return FORMAT_FBX;
    if (*text == '<' && strstr(text, "<COLLADA"))
        return FORMAT_COLLADA;
    return bvh_is_start(contents) ? FORMAT_BVH : FORMAT_UNKNOWN;
}

bool model_is_model_file(FileAccess files, const char *path)
{
    if (path_has_ending(path, ".lua"))
        return false;
    Arena arena = {0};
    Bytes contents;
    bool found =
        model_is_model_path(path) || (files_read(files, &arena, path, &contents, &(Error){0}) &&
                                      format_of_contents(contents) != FORMAT_UNKNOWN);
    arena_free(&arena);
    return found;
}

static Format format_of(const char *path, Bytes contents)
{
    Format format = format_of_contents(contents);
    return format != FORMAT_UNKNOWN        ? format
           : path_has_ending(path, ".fbx") ? FORMAT_FBX
           : path_has_ending(path, ".dae") ? FORMAT_COLLADA
           : path_has_ending(path, ".bvh") ? FORMAT_BVH
                                           : FORMAT_UNKNOWN;
}

static Bytes keep(Model *model, Buffer *buffer)
{
    Bytes kept = bytes_copy(&model->arena, buffer_bytes(buffer));
    buffer_free(buffer);
    return kept;
}

static bool read_bvh(Model *model, const char *path, Bytes contents, Error *err)
{
    if (!bvh_read(model, contents, err))
        return false;
    const char *own = arena_text(&model->arena, path);
    model->files = arena_copy(&model->arena, &own, sizeof own);
    model->file_count = 1;
    Buffer glb = {0};
    glb_write(&glb, model, NULL, 0);
    model->as_glb = keep(model, &glb);
    return true;
}

bool model_import_ahead(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    Format format = format_of(path, *contents);
    return (format != FORMAT_FBX && format != FORMAT_COLLADA) ||
           importer_convert(arena, format == FORMAT_FBX ? "fbx" : "dae", *contents, contents, err);
}

static bool read_imported(Model *model, const char *path, Bytes contents, Error *err)
{
    model->as_glb = contents;
    return model_import_ahead(&model->arena, path, &model->as_glb, err) &&
           (gltf_read(model, path, model->as_glb, err) || FAIL_IN(err, "as glTF, "));
}

/* For a file that could not be read as glTF, and perhaps was never meant to be. */
static bool explain_unknown_format(const char *path, Bytes contents, Error *err)
{
    const char *advice = path_has_ending(path, ".lua")
                             ? "a script is for 'animd check' and 'animd serve'"
                             : advice_for(path);
    if (!ends_in_one_of(path, ENDINGS))
        return FAIL(err, "is not " MODEL_FILE_KINDS "%s%s", advice ? "; " : "",
                    advice ? advice : "");
    if (!contents.size)
        return FAIL(err, "is empty; copy or export it again");
    if (contents.data[0] == '<')
        return FAIL(err, "is a web page or XML, not a model; download the raw file");
    return false;
}

static bool read_by_format(Model *model, const char *path, Bytes contents, Error *err)
{
    if (bytes_start_with(contents, "version https://git-lfs"))
        return FAIL(err, "is a Git LFS pointer, not the model itself; run 'git lfs pull'");
    Format format = format_of(path, contents);
    if (format == FORMAT_FBX || format == FORMAT_COLLADA)
        return read_imported(model, path, contents, err);
    if (format == FORMAT_BVH)
        return read_bvh(model, path, contents, err);
    return (pack_is_pack(contents) ? pack_read : gltf_read)(model, path, contents, err) ||
           (!bytes_start_with(contents, "glTF") && explain_unknown_format(path, contents, err));
}

bool model_read(Model *model, FileAccess files, const char *path, Bytes contents, Error *err)
{
    assert(files.source && !model->nodes);
    model->access = files;
    return read_by_format(model, path, contents, err) || FAIL_IN(err, "%.300s: ", path);
}

static Model *load(FileAccess files, const char *path, Model wanted, Error *err)
{
    Model *model = memory_new(sizeof *model);
    *model = wanted;
    Arena scratch = {0};
    Bytes contents;
    bool done = files_read(files, &scratch, path, &contents, err) &&
                model_read(model, files, path, contents, err);
    arena_free(&scratch);
    if (done)
        return model;
    model_free(model);
    return NULL;
}

Model *model_load(FileAccess files, const char *path, Error *err)
{
    return load(files, path, (Model){0}, err);
}

Model *model_load_mesh(FileAccess files, const char *path, ModelMesh *mesh, Error *err)
{
    return load(files, path, (Model){.mesh = mesh}, err);
}

Model *model_load_meshes(FileAccess files, const char *path, Error *err)
{
    return load(files, path, (Model){.wants_meshes = true}, err);
}

Model *model_new_empty(FileAccess files)
{
    static const char *const paths[] = {""};
    Model *model = memory_new(sizeof *model);
    *model = (Model){.root_joint = -1, .access = files, .files = paths, .file_count = 1};
    Buffer glb = {0};
    glb_write(&glb, model, NULL, 0);
    model->as_glb = keep(model, &glb);
    return model;
}
