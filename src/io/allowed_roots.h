/* Keeps what a script makes the daemon read inside the folders that the operator named. */
#pragma once
#include "base/arena.h"
#include "base/limits.h"

typedef struct {
    const char *file;   /* which the operator named itself, wherever it leads; may be NULL */
    const char *folder; /* the script's */
    const char *const *asset_folders;
    int asset_folder_count;
    const Limits *limits;
} AllowedRoots;

/* Whether `path`, with its links resolved, is inside. The answer does not tell whether a file
 * outside exists. */
bool allowed_roots_admits(const AllowedRoots *fence, const char *path, Error *err);

/* From now on, until it is called with NULL, this thread's file_read keeps to the fence. So no
 * reader, however it comes by a path, can forget to. */
void allowed_roots_raise(const AllowedRoots *fence);

/* For what opens files: each checks against the thread's fence, if it has one. */
bool allowed_roots_check_path(const char *path, Error *err);
bool allowed_roots_check_size(int64_t size, Error *err);
