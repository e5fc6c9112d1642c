/* What a version of a script was compiled from, as a save holds it: the Lua in full, and the size
 * and checksum of every other file. Equal bytes mean that nothing has been edited. */
#pragma once
#include "io/file_set.h"

/* `files` are those that the script at `path` read. */
void source_manifest_write(const FileSet *files, const char *path, Buffer *out);

/* Adds the Lua to `files`, where a script at `path` would find it. The contents are not copied. */
void source_manifest_add_lua(Bytes sources, const char *path, FileSet *files);
