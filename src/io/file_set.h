/* The files that a load read, held in memory, so that it can be repeated without the disk. */
#pragma once
#include "base/memory.h"
#include "io/file_source.h"

typedef struct {
    const char *path;
    Bytes contents;
} HeldFile;

typedef enum {
    FILES_GATHER,   /* from the set, or else from below and into the set */
    FILES_ONLY,     /* from the set alone */
    FILES_FALLBACK, /* from below, or else from the set */
} FileSetUse;

/* All zeroes is empty. */
typedef struct {
    FileSource source;
    FileSetUse use;
    const FileSource *below;
    Arena arena;
    LIST(HeldFile) files;
    uint64_t hash; /* of the paths and contents of all that it has read from below, in order */
} FileSet;

/* Copies the path, and not the contents. */
void file_set_add(FileSet *set, const char *path, Bytes contents);

/* NULL if it has none. */
const HeldFile *file_set_find(const FileSet *set, const char *path);

/* The set as a source, until it is moved or freed. With FILES_ONLY, `below` is asked only about
 * paths, and may be NULL. */
const FileSource *file_set_source(FileSet *set, FileSetUse use, const FileSource *below);

void file_set_free(FileSet *set);
