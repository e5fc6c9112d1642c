#include "session/source_manifest.h"

#include <string.h>

#include "asset/model_file.h"
#include "base/checksum.h"
#include "base/path.h"
#include "save/tagged.h"

static bool is_lua(const FileSet *files, const HeldFile *file, const char *script)
{
    const char *extension = strrchr(file->path, '.');
    if (strcmp(file->path, script) == 0)
        return !model_is_model_file((FileAccess){&files->source, NULL}, script);
    return extension && strcmp(extension, ".lua") == 0;
}

/* The script has no path, and a module's is from the script's folder, so that the two can move. */
static void put_path(Buffer *out, const char *path, const char *script)
{
    const char *slash = strrchr(script, '/');
    size_t folder = slash ? (size_t)(slash + 1 - script) : 0;
    if (strcmp(path, script) == 0)
        return;
    if (strncmp(path, script, folder) == 0)
        put_text(out, "beside", path + folder);
    else
        put_text(out, "path", path);
}

void source_manifest_write(const FileSet *files, const char *path, Buffer *out)
{
    for (int i = 0; i < files->files.count; i++) {
        const HeldFile *file = &files->files.items[i];
        if (!is_lua(files, file, path))
            continue;
        size_t opened = node_open(out, "lua");
        put_path(out, file->path, path);
        put_bytes(out, "contents", file->contents);
        node_close(out, opened);
    }
    for (int i = 0; i < files->files.count; i++) {
        const HeldFile *file = &files->files.items[i];
        if (is_lua(files, file, path))
            continue;
        size_t opened = node_open(out, "file");
        put_integer(out, "size", (int64_t)file->contents.size);
        put_integer(out, "checksum", checksum_crc32(0, file->contents.data, file->contents.size));
        node_close(out, opened);
    }
}

void source_manifest_add_lua(Bytes sources, const char *path, FileSet *files)
{
    const char *folder = path_folder(&files->arena, path);
    Fields rest = {sources, &(ReadError){0}};
    for (Fields file; node_next(&rest, "lua", &file, NULL);) {
        const char *beside = get_text(file, "beside"), *elsewhere = get_text(file, "path");
        const char *place = beside ? path_join(&files->arena, folder, beside) : elsewhere;
        Bytes contents = get_bytes(file, "contents");
        file_set_add(files, place ? place : path,
                     contents.size ? contents : (Bytes){(const uint8_t *)"", 0});
    }
}
