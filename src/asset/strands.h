/* Guide strands from files. Each reader adds to `strands`, whose `items` the caller frees, and
 * gives strands of two or more finite points. */
#pragma once
#include "base/buffer.h"
#include "io/file_source.h"
#include "model/strand_list.h"

/* Picks the reader by the ending of `path`, and names the file in an error. `node` is NULL, or the
 * only object or node to take. */
bool strands_read(FileAccess files, const char *path, Bytes contents, const char *node,
                  StrandList *strands, Error *err);

bool strands_read_tfx(Bytes contents, StrandList *strands, Error *err);
bool strands_read_obj(Bytes contents, const char *object, StrandList *strands, Error *err);
