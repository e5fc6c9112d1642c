#include "asset/strands.h"

#include "base/path.h"
#include "gltf/gltf.h"

static bool read_gltf(FileAccess files, const char *path, Bytes contents, const char *node,
                      StrandList *strands, Error *err)
{
    Model model = {.lines = &(ModelLines){node, strands}, .access = files};
    bool done = gltf_read(&model, path, contents, err);
    arena_free(&model.arena);
    return done;
}

static bool read_by_ending(FileAccess files, const char *path, Bytes contents, const char *node,
                           StrandList *strands, Error *err)
{
    if (path_has_ending(path, ".obj"))
        return strands_read_obj(contents, node, strands, err);
    if (path_has_ending(path, ".gltf") || path_has_ending(path, ".glb"))
        return read_gltf(files, path, contents, node, strands, err);
    if (!path_has_ending(path, ".tfx"))
        return FAIL(err, "is not a .tfx, .obj, .gltf or .glb file");
    return node ? FAIL(err, "has no nodes to choose from; leave out `node`")
                : strands_read_tfx(contents, strands, err);
}

bool strands_read(FileAccess files, const char *path, Bytes contents, const char *node,
                  StrandList *strands, Error *err)
{
    int before = strands->count;
    if (!read_by_ending(files, path, contents, node, strands, err))
        return FAIL_IN(err, "%.300s: ", path);
    return strands->count > before ||
           FAIL(err, "%.300s: has no lines%s; export the hair as curves, or as loose edges", path,
                node ? " in that node" : "");
}
