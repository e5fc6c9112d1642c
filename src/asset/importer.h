/* Runs animd-import, the program that turns FBX and Collada into GLB. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

/* `format` is "fbx" or "dae", and `glb` lives in `arena`. The program is looked for beside this
 * one, then on PATH. It is handed the contents, and no path. */
bool importer_convert(Arena *arena, const char *format, Bytes contents, Bytes *glb, Error *err);
