/* The disk as a FileSource, and the check that a path on it is inside the allowed roots. */
#pragma once
#include "io/file_source.h"

extern const FileSource disk_source;

/* For a path that the operator gave. */
#define WHOLE_DISK ((FileAccess){&disk_source, NULL})

/* Whether `path`, with its links resolved, is inside. The answer does not tell whether a file
 * outside exists. */
bool allowed_roots_admits(const AllowedRoots *roots, const char *path, Error *err);
