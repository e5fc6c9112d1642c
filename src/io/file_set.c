#include "io/file_set.h"

#include <string.h>

#include "io/file.h"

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

static bool is_on_disk(FileSet *set, const char *path)
{
    file_source = NULL;
    bool exists = set->use != FILES_ONLY && file_exists(path);
    file_source = &set->source;
    return exists;
}

static bool read_from_disk(FileSet *set, Arena *arena, const char *path, Bytes *contents,
                           Error *err)
{
    file_source = NULL;
    bool read = file_read(arena, path, contents, err);
    file_source = &set->source;
    if (read && set->use == FILES_GATHER)
        file_set_add(
            set, path,
            (Bytes){arena_copy(&set->arena, contents->data, contents->size), contents->size});
    return read;
}

/* A file that is read twice is the same both times, even if it is being edited. */
static bool read_file(FileSource *source, Arena *arena, const char *path, Bytes *contents,
                      Error *err)
{
    FileSet *set = (FileSet *)source;
    const HeldFile *held = file_set_find(set, path);
    if (!held && set->use == FILES_ONLY)
        return FAIL(err, "%.500s: is not in the recording", path);
    if (!held || (set->use == FILES_AFTER_DISK && is_on_disk(set, path)))
        return read_from_disk(set, arena, path, contents, err);
    uint8_t *copy = arena_zeroed(arena, held->contents.size + 1);
    *contents =
        (Bytes){memcpy(copy, held->contents.data, held->contents.size), held->contents.size};
    return true;
}

static bool has_file(FileSource *source, const char *path)
{
    FileSet *set = (FileSet *)source;
    return file_set_find(set, path) || is_on_disk(set, path);
}

FileSource *file_set_source(FileSet *set, FileSetUse use)
{
    set->source = (FileSource){read_file, has_file};
    set->use = use;
    return &set->source;
}

void file_set_free(FileSet *set)
{
    arena_free(&set->arena);
    free(set->files.items);
    *set = (FileSet){0};
}
