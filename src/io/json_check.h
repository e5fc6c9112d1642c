/* Checks text against the JSON grammar, which cJSON applies loosely and without saying what it
 * found wrong. */
#pragma once
#include "base/buffer.h"

enum { JSON_MAX_DEPTH = 256, JSON_MAX_NUMBER_LENGTH = 63 };

/* Whether `text` is one value that cJSON will read faithfully. If not, `err` starts with the line
 * and column. */
bool json_check(Bytes text, int max_depth, Error *err);
