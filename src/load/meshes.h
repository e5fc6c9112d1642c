/* Models with their meshes, which a script reads only when they are needed. */
#pragma once
#include "model/model.h"
#include "script/script.h"

/* The model at `path`, as model_load_meshes reads it. The script keeps it: while loading until that
 * ends, and afterwards for as long as it lives. */
const Model *script_open_meshes(Script *script, const char *path, Error *err);
