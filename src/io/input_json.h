/* Decodes a JSON-RPC request as an Input. */
#pragma once
#include "io/json_read.h"
#include "rollback/input.h"

/* `args` have the types that the method takes. The input points into them and into `arena`. */
Input input_from_json(InputKind kind, const cJSON *args, Arena *arena);

Bytes datum_from_json(const cJSON *value, Arena *arena);
