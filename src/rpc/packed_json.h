/* JSON values as bytes. Printing and parsing numbers would cost more than most inputs do. */
#pragma once
#include "base/arena.h"
#include "io/json_read.h"
#include "wire/fields.h"

/* NULL is packed as null. */
void json_pack(Buffer *out, const cJSON *value);

/* The tree lives in `arena`, and is not for cJSON_Delete. It is whole unless the reader fails. */
cJSON *json_unpack(ByteReader *reader, Arena *arena);
