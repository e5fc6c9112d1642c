/* Writes the output files of commands that convert a model. */
#pragma once
#include "model/model.h"

/* Fails if `path` is one of the files that the model is made of. */
bool output_spares_model(const char *path, const Model *model, Error *err);

/* Writes the companion file, unless it is empty, and then the file that refers to it. If that
 * fails, a newly created companion is removed. */
bool output_write_pair(const char *path, Bytes contents, const char *companion_path,
                       Bytes companion, Error *err);
