/* Where loading gets its files: the disk (os/disk.h), or a set in memory (io/file_set.h). Loaders
 * have no other way to a file, so none can forget the allowed roots. */
#pragma once
#include "base/buffer.h"
#include "base/limits.h"
#include "base/path.h"

/* Keeps what a script makes the daemon read inside the folders that the operator named. */
typedef struct {
    const char *file;   /* which the operator named itself, wherever it leads; may be NULL */
    const char *folder; /* the script's */
    const char *const *asset_folders;
    int asset_folder_count;
    const Limits *limits; /* for the size of a file */
} AllowedRoots;

typedef struct FileSource FileSource;

/* What a loader is given. */
typedef struct {
    const FileSource *source;
    const AllowedRoots *roots; /* NULL allows any file */
} FileAccess;

/* The functions below say what each member does. */
struct FileSource {
    bool (*read)(FileAccess files, Arena *arena, const char *path, Bytes *contents, Error *err);
    bool (*allow)(FileAccess files, const char *path, Error *err);
    bool (*exists)(FileAccess files, const char *path);
    bool (*are_same)(FileAccess files, const char *path, const char *other);
    void (*list)(FileAccess files, const char *folder, PathList *names);
};

/* Reads a file into `arena`, with a zero byte after it that `size` does not count. */
static inline bool files_read(FileAccess files, Arena *arena, const char *path, Bytes *contents,
                              Error *err)
{
    return files.source->read(files, arena, path, contents, err);
}

/* Whether the roots allow `path`. The answer does not tell whether a file outside them exists. */
static inline bool files_allow(FileAccess files, const char *path, Error *err)
{
    return files.source->allow(files, path, err);
}

/* Whether `path` leads to a regular file, allowed or not. */
static inline bool files_exist(FileAccess files, const char *path)
{
    return files.source->exists(files, path);
}

/* Whether two paths, however spelt, lead to one existing file. */
static inline bool files_are_same(FileAccess files, const char *path, const char *other)
{
    return files.source->are_same(files, path, other);
}

/* Adds the names in a folder, allowed or not. */
static inline void files_list(FileAccess files, const char *folder, PathList *names)
{
    files.source->list(files, folder, names);
}
