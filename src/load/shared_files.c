#include "load/shared_files.h"

#include <stddef.h>
#include <string.h>

#include "base/hash.h"

static SharedFiles *owner_of(FileAccess files)
{
    return (SharedFiles *)((char *)files.source - offsetof(SharedFiles, source));
}

static FileAccess below(FileAccess files)
{
    return (FileAccess){owner_of(files)->below, files.roots};
}

static SharedFile describe(SharedFiles *files, const char *name, Bytes contents)
{
    uint64_t hash = hash_bytes(0, contents.data, contents.size);
    files->hash = hash_word(hash_text(files->hash, name), hash);
    return (SharedFile){arena_text(files->arena, name), NULL, {NULL, contents.size}, hash};
}

static void add_data(SharedFiles *files, const char *path, Bytes contents)
{
    size_t length = strlen(files->prefix);
    const char *name = strncmp(path, files->prefix, length) == 0 ? path + length : path;
    for (int i = 0; i < files->data.count; i++) {
        if (strcmp(files->data.items[i].name, name) == 0)
            return;
    }
    SharedFile file = describe(files, name, contents);
    file.path = arena_text(files->arena, path);
    LIST_PUSH(files->data, file);
}

static bool noting_read(FileAccess files, Arena *arena, const char *path, Bytes *contents,
                        Error *err)
{
    if (!files_read(below(files), arena, path, contents, err))
        return false;
    if (owner_of(files)->prefix)
        add_data(owner_of(files), path, *contents);
    return true;
}

static bool noting_allow(FileAccess files, const char *path, Error *err)
{
    return files_allow(below(files), path, err);
}

static bool noting_exists(FileAccess files, const char *path)
{
    return files_exist(below(files), path);
}

static bool noting_are_same(FileAccess files, const char *path, const char *other)
{
    return files_are_same(below(files), path, other);
}

static void noting_list(FileAccess files, const char *folder, PathList *names)
{
    files_list(below(files), folder, names);
}

const FileSource *shared_files_source(SharedFiles *files, Arena *arena, const FileSource *below)
{
    files->source =
        (FileSource){noting_read, noting_allow, noting_exists, noting_are_same, noting_list};
    files->arena = arena;
    files->below = below;
    return &files->source;
}

void shared_files_add_lua(SharedFiles *files, const char *name, Bytes text)
{
    SharedFile file = describe(files, name, text);
    file.contents = bytes_copy(files->arena, text);
    LIST_PUSH(files->lua, file);
}

void shared_files_free(SharedFiles *files)
{
    free(files->lua.items);
    free(files->data.items);
}
