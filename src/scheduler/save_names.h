/* The file that a world is saved in is its name and ".save". A slash, a percent sign and a leading
 * dot are escaped as in a URL. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

char *save_file_name(const char *world, Arena *arena);

/* NULL for a file that save_file_name would give to no world. */
char *save_world_name(const char *file, Arena *arena);

/* Fails for a name that would make too long a file name. */
bool save_check_name(const char *world, Error *err);
