/* The files from which a client loads the script to predict with: the Lua that its author has
 * marked with `share`, and then the models and other data that the script read. */
#pragma once
#include "base/memory.h"
#include "io/file_source.h"

typedef struct {
    const char *name; /* as the script finds it, with no folder of this machine's */
    const char *path; /* NULL for Lua */
    Bytes contents;   /* of other files, only the size is kept */
    uint64_t hash;    /* of the contents */
} SharedFile;

typedef struct {
    LIST(SharedFile) lua; /* the script itself first; empty if it shares nothing */
    LIST(SharedFile) data;
    uint64_t hash; /* of all of them */
    /* While loading. */
    FileSource source;
    const FileSource *below;
    Arena *arena;
    const char *prefix; /* that the last file's folder gave its name; NULL if that file is Lua */
} SharedFiles;

/* A source that notes what is read through it while `prefix` is set. */
const FileSource *shared_files_source(SharedFiles *files, Arena *arena, const FileSource *below);
void shared_files_add_lua(SharedFiles *files, const char *name, Bytes text);
void shared_files_free(SharedFiles *files);
