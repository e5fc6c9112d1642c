/* The part of `animd inspect` that lists a VRM's expressions. For other models these write
 * nothing. */
#pragma once
#include "base/buffer.h"
#include "model/model.h"

void inspect_expressions_json(Buffer *out, const Model *model);
void inspect_expressions_text(Buffer *out, const Model *model);
