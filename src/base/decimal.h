/* Finite numbers as the shortest usual text that reads back the same, without printf's cost. */
#pragma once
#include "base/buffer.h"

void decimal_add_integer(Buffer *out, int64_t value);

/* With 6 to 9, and 15 to 17, significant digits, less trailing zeroes. */
void decimal_add_float(Buffer *out, float value);
void decimal_add_double(Buffer *out, double value);
