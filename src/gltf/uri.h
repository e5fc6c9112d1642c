/* The two kinds of URI that a model may hold: embedded data, and the path of a local file. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

bool uri_is_data(const char *uri);

/* Decodes "data:TYPE;base64,..." into `arena`. */
bool uri_decode_data(Arena *arena, const char *uri, Bytes *data, Error *err);

/* Undoes percent-encoding. Fails for a URI with a scheme, since nothing is ever downloaded. */
bool uri_decode_path(Arena *arena, const char *uri, const char **path, Error *err);
