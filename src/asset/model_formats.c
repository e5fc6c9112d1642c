/* Chooses the reader for a file, by its contents where they tell and otherwise by its name. */
#include "asset/bvh.h"
#include "asset/glb_write.h"
#include "asset/gltf.h"
#include "asset/importer.h"
#include "io/file.h"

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

static bool read_imported(Model *model, const char *path, const char *format, Bytes contents,
                          Error *err)
{
    return importer_convert(&model->arena, format, contents, &model->as_glb, err) &&
           (gltf_read(model, path, model->as_glb, err) || FAIL_IN(err, "as glTF, "));
}

/* For a file that could not be read as glTF, and perhaps was never meant to be. */
static bool explain_stranger(const char *path, Bytes contents, Error *err)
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
    if (bytes_start_with(contents, "glTF"))
        return gltf_read(model, path, contents, err);
    if (bytes_start_with(contents, "Kaydara FBX") || path_has_ending(path, ".fbx"))
        return read_imported(model, path, "fbx", contents, err);
    if (path_has_ending(path, ".dae"))
        return read_imported(model, path, "dae", contents, err);
    if (bvh_is_start(contents) || path_has_ending(path, ".bvh"))
        return read_bvh(model, path, contents, err);
    return gltf_read(model, path, contents, err) || explain_stranger(path, contents, err);
}

bool model_read(Model *model, const char *path, Bytes contents, Error *err)
{
    return read_by_format(model, path, contents, err) || FAIL_IN(err, "%.300s: ", path);
}
