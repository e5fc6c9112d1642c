/* Chooses the reader for a file, by its contents where they tell and otherwise by its name. */
#include <string.h>
#include <strings.h>

#include "asset/bvh.h"
#include "asset/glb_write.h"
#include "asset/gltf.h"
#include "asset/importer.h"

static bool ends_with(const char *path, const char *ending)
{
    const char *own = strrchr(path, '.');
    return own && strcasecmp(own, ending) == 0;
}

bool model_is_model_path(const char *path)
{
    static const char *const endings[] = {".gltf", ".glb", ".vrm", ".vrma",
                                          ".bvh",  ".fbx", ".dae", ".pack"};
    for (int i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(path, endings[i]))
            return true;
    }
    return false;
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

static bool read_by_format(Model *model, const char *path, Bytes contents, Error *err)
{
    if (bytes_start_with(contents, "version https://git-lfs"))
        return FAIL(err, "is a Git LFS pointer, not the model itself; run 'git lfs pull'");
    if (bytes_start_with(contents, "glTF"))
        return gltf_read(model, path, contents, err);
    if (bytes_start_with(contents, "Kaydara FBX") || ends_with(path, ".fbx"))
        return read_imported(model, path, "fbx", contents, err);
    if (ends_with(path, ".dae"))
        return read_imported(model, path, "dae", contents, err);
    if (bvh_is_start(contents) || ends_with(path, ".bvh"))
        return read_bvh(model, path, contents, err);
    return gltf_read(model, path, contents, err) ||
           (!model_is_model_path(path) && FAIL(err, "is not " MODEL_FILE_KINDS));
}

bool model_read(Model *model, const char *path, Bytes contents, Error *err)
{
    return read_by_format(model, path, contents, err) || FAIL_IN(err, "%.300s: ", path);
}
