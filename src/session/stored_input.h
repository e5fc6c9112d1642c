/* An input as recordings and saves hold it: see protocol/recording.md. */
#pragma once
#include "rollback/input.h"

void stored_input_write(const Input *input, Buffer *out);

/* The bytes may be anything: what is not understood gives an INPUT_UNREADABLE. The input points
 * into them and into `arena`. */
Input stored_input_read(Bytes stored, Arena *arena);
