/* Decodes a JSON-RPC request as an Input. */
#pragma once
#include "io/json_read.h"
#include "rollback/input.h"

/* `args` have passed method_check_args. The input points into them and into `arena`. */
Input input_from_json(InputKind kind, const cJSON *args, Arena *arena);
