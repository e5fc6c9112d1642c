/* Paths as strings. Nothing here looks at a file system. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"

/* The folder that holds `path`: "." if it names none. */
char *path_folder(Arena *arena, const char *path);

/* The last part of a path, by which a file beside it refers to it. */
const char *path_name(const char *path);

/* `path` itself if it is absolute or `folder` is ".". */
char *path_join(Arena *arena, const char *folder, const char *path);

/* In any case. `ending` starts with its dot. */
bool path_has_ending(const char *path, const char *ending);

typedef LIST(char *) PathList;

/* Adds a copy, unless the list has it. */
void path_list_add(PathList *paths, const char *path);
void path_list_free(PathList *paths);
