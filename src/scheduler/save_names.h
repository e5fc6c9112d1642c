/* Maps a world's name to its save's file name, and back. The file name is the world's and ".save",
 * with a slash, a percent sign and a leading dot escaped as in a URL. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

char *save_file_name(const char *world, Arena *arena);

/* The same with ".log", for the write-ahead log. */
char *log_file_name(const char *world, Arena *arena);

/* NULL for a name that save_file_name never returns. */
char *save_world_name(const char *file, Arena *arena);

/* Fails for a name that would make too long a file name. */
bool save_check_name(const char *world, Error *err);
