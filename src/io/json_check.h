/* Checks text against the JSON grammar, and says what is wrong with it. */
#pragma once
#include "base/buffer.h"

enum { JSON_MAX_DEPTH = 256, JSON_MAX_NUMBER_LENGTH = 63 };

/* Whether `text` is one value that a cJSON tree can hold. If not, `err` starts with the line
 * and column. */
bool json_check(Bytes text, int max_depth, Error *err);
