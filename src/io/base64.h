/* Base64 (RFC 4648). */
#pragma once
#include "base/arena.h"

void base64_encode(Buffer *out, Bytes data);

/* As json_text, with the base64 as the string. */
void json_base64(Buffer *out, const char *key, Bytes data);

/* Into `arena`. The padding may be left out, as some exporters do. */
bool base64_decode(Arena *arena, const char *text, Bytes *data, Error *err);
