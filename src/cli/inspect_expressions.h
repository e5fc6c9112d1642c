/* What `inspect` says of a VRM's expressions. For other models these write nothing. */
#pragma once
#include "asset/model.h"
#include "base/buffer.h"

void inspect_expressions_json(Buffer *out, const Model *model);
void inspect_expressions_text(Buffer *out, const Model *model);
