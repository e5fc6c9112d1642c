/* Files on the disk, at paths that the operator chose. What a script or a model names is read
 * through io/file_source.h instead. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/limits.h"

/* Reads a regular file into `arena`, with a zero byte after it that `size` does not count. */
bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err);

/* The same, and refuses a file past LIMIT_FILE. `limits` may be NULL. */
bool file_read_limited(Arena *arena, const char *path, const Limits *limits, Bytes *contents,
                       Error *err);

/* Whether `path` leads to a regular file. */
bool file_exists(const char *path);

/* Whether two paths, however spelt, lead to one existing file. */
bool file_is_same(const char *path, const char *other);

/* Changes when the file is written or replaced. 0 if nothing is there. */
uint64_t file_stamp(const char *path);

/* The absolute path without symbolic links, in `arena`. NULL if nothing is there. */
char *file_real_path(Arena *arena, const char *path);

/* Creates or replaces a regular file. It appears whole or not at all, even across a power cut, and
 * is on the disk when this returns. A symbolic link is followed, and permissions are kept. */
bool file_write(const char *path, Bytes contents, Error *err);

typedef struct {
    uint64_t offset; /* the file must reach that far */
    Bytes bytes;
    bool truncates; /* first removes all from the offset on, durably */
    bool syncs;     /* the whole file is on the disk afterwards */
} FilePatch;

bool file_patch(const char *path, FilePatch patch, Error *err);

/* Makes the renames and removals in a folder durable. */
bool file_sync_folder(const char *path, Error *err);

/* Whether a file's name is that of one of file_write's temporary files, which a crash can leave. */
bool file_is_temporary(const char *name);

/* Removes a file, durably. It need not exist. */
bool file_remove(const char *path, Error *err);

/* Explains why `path` could not be created, given the errno, and returns false. */
bool file_fail_to_create(const char *path, int cause, Error *err);

/* Maps a regular file for reading, which may be larger than memory. */
bool file_map(const char *path, Bytes *bytes, Error *err);
void file_unmap(Bytes bytes);

/* A file or a pipe that is written only at its end. Errors give the cause, and not the path. */
typedef struct {
    int descriptor;
} AppendFile;

/* Fails and sets `taken` if the file has anything in it, or another process has it open in this
 * way. */
bool append_file_create(AppendFile *file, const char *path, bool *taken, Error *err);

/* Once this returns, the bytes outlive the process. */
bool append_file_write(AppendFile file, Bytes bytes, Error *err);

/* Flushes the file to the disk if `keep`, and otherwise empties it. */
bool append_file_close(AppendFile file, bool keep, Error *err);
