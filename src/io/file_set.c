#include "io/file_set.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"

void file_set_add(FileSet *set, const char *path, Bytes contents)
{
    LIST_PUSH(set->files, (HeldFile){arena_text(&set->arena, path), contents});
}

const HeldFile *file_set_find(const FileSet *set, const char *path)
{
    for (int i = 0; i < set->files.count; i++) {
        if (strcmp(set->files.items[i].path, path) == 0)
            return &set->files.items[i];
    }
    return NULL;
}

static FileSet *set_of(FileAccess files)
{
    return (FileSet *)files.source;
}

static FileAccess below(FileAccess files)
{
    return (FileAccess){set_of(files)->below, files.roots};
}

static bool exists_below(FileAccess files, const char *path)
{
    return set_of(files)->use != FILES_ONLY && files_exist(below(files), path);
}

/* A gathered file that is read twice is the same both times, even if it is being edited. The roots
 * do not apply to what the set holds: they were checked when it was first read. */
static bool set_read(FileAccess files, Arena *arena, const char *path, Bytes *contents, Error *err)
{
    FileSet *set = set_of(files);
    const HeldFile *held = file_set_find(set, path);
    if (held && !(set->use == FILES_FALLBACK && exists_below(files, path))) {
        size_t size = held->contents.size;
        *contents = (Bytes){memcpy(arena_zeroed(arena, size + 1), held->contents.data, size), size};
        return true;
    }
    if (set->use == FILES_ONLY)
        return FAIL(err, "%.500s: is not in the recording", path);
    if (!files_read(below(files), arena, path, contents, err))
        return false;
    set->hash = hash_bytes(hash_text(set->hash, path), contents->data, contents->size);
    if (set->use == FILES_GATHER)
        file_set_add(
            set, path,
            (Bytes){arena_copy(&set->arena, contents->data, contents->size), contents->size});
    return true;
}

static bool set_allow(FileAccess files, const char *path, Error *err)
{
    return !set_of(files)->below || files_allow(below(files), path, err);
}

static bool set_exists(FileAccess files, const char *path)
{
    return file_set_find(set_of(files), path) || exists_below(files, path);
}

static bool set_are_same(FileAccess files, const char *path, const char *other)
{
    return strcmp(path, other) == 0 ||
           (set_of(files)->below && files_are_same(below(files), path, other));
}

static void set_list(FileAccess files, const char *folder, PathList *names)
{
    if (set_of(files)->below)
        files_list(below(files), folder, names);
}

const FileSource *file_set_source(FileSet *set, FileSetUse use, const FileSource *below)
{
    assert(below || use == FILES_ONLY);
    set->source = (FileSource){set_read, set_allow, set_exists, set_are_same, set_list};
    set->use = use;
    set->below = below;
    return &set->source;
}

void file_set_free(FileSet *set)
{
    arena_free(&set->arena);
    free(set->files.items);
    *set = (FileSet){0};
}
