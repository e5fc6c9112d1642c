/* The files that a load read, held in memory, so that it can be repeated without the disk. */
#pragma once
#include "base/memory.h"
#include "io/file_source.h"

typedef struct {
    const char *path;
    Bytes contents;
} HeldFile;

typedef enum {
    FILES_GATHER,     /* from the disk, each being added to the set */
    FILES_ONLY,       /* from the set alone */
    FILES_AFTER_DISK, /* from the disk, or failing that from the set */
} FileSetUse;

/* All zeroes is empty. */
typedef struct {
    FileSource source;
    FileSetUse use;
    Arena arena;
    LIST(HeldFile) files;
} FileSet;

/* Copies the path, and not the contents. */
void file_set_add(FileSet *set, const char *path, Bytes contents);

/* NULL if it has none. */
const HeldFile *file_set_find(const FileSet *set, const char *path);

/* What to set file_source to. */
FileSource *file_set_source(FileSet *set, FileSetUse use);

void file_set_free(FileSet *set);
