/* A copy of the paths of a world's files, for threads that do not hold its lock. */
#pragma once
#include "session/session.h"

typedef struct {
    const char *route, *path;
    Bytes contents; /* sent in place of the file, if there are any */
} ModelFile;

/* All zeroes is empty. */
typedef struct {
    Arena arena;
    LIST(const char *) sources; /* whose change should reload it */
    LIST(ModelFile) models;     /* that renderers may fetch */
} WorldFiles;

WorldFiles world_files_of(const Session *session);
void world_files_free(WorldFiles *files);

/* The model file that a decoded URL path names, or else `found`, the best match so far. */
const ModelFile *world_files_find(const WorldFiles *files, const char *route,
                                  const ModelFile *found);
