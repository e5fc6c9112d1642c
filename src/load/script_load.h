/* Loads a user's Lua script and compiles it, with the models that it names, into a Script. */
#pragma once
#include "io/file_set.h"
#include "load/shared_files.h"
#include "script/script.h"

/* `path` is a script, or a model file, which gets one actor with a state for each clip. On failure
 * returns NULL, with file:line in `err`.
 *
 * Either way, `paths` gains every file that was read or looked for, and `contents` every file that
 * was read; one that it already has is taken from there. Both may be NULL. */
Script *script_load(const char *path, const ScriptOptions *options, PathList *paths,
                    FileSet *contents, Error *err);

const SharedFiles *script_shared_files(const Script *script);

/* What a client is given for one of them, in `arena`. Fails if it has been edited since. */
bool script_read_shared(const Script *script, const SharedFile *file, Arena *arena, Bytes *contents,
                        Error *err);
