/* Reading and writing files, and the little path arithmetic that goes with it. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

/* Reads a regular file into `arena`, with a zero byte after it that `size` does not count. */
bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err);
bool file_exists(const char *path);

/* Creates or replaces a regular file. It appears whole or not at all, even across a power cut, and
 * is on the disk when this returns. A symbolic link is followed, and permissions are kept. */
bool file_write(const char *path, Bytes contents, Error *err);

/* Sets `err` from errno, after a failure to create `path`, and returns false. */
bool file_fail_to_create(const char *path, Error *err);

/* Whether two paths, however spelt, lead to one existing file. */
bool file_is_same(const char *path, const char *other);

/* The folder that holds `path`: "." if it names none. */
char *path_folder(Arena *arena, const char *path);

/* The last part of a path, by which a file beside it refers to it. */
const char *path_name(const char *path);

/* `path` itself if it is absolute or `folder` is ".". */
char *path_join(Arena *arena, const char *folder, const char *path);

/* In any case. `ending` starts with its dot. */
bool path_has_ending(const char *path, const char *ending);
