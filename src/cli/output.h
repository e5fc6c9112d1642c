/* The files that commands make from a model. */
#pragma once
#include "model/model.h"

/* Fails if `path` is one of the files that the model is made of. */
bool output_spares_model(const char *path, const Model *model, Error *err);

/* Writes a file after the companion that it refers to, unless that is empty. If the file then
 * cannot be written, a companion that is new is taken away again. */
bool output_write_pair(const char *path, Bytes contents, const char *companion_path,
                       Bytes companion, Error *err);
