/* Parses strict JSON into cJSON's tree. cJSON's own parser has a global allocator and a global
 * error, which a library can neither share with its host nor use on two threads. */
#pragma once
#include <cJSON.h>

#include "base/buffer.h"

/* Returns NULL and sets `err`, with the line and column, for malformed JSON, trailing text, broken
 * UTF-8, "\u0000" (which would cut a string short) or too deep a nesting. A byte-order mark is
 * skipped. Release the result with json_free, or in the daemon with cJSON_Delete.
 *
 * A number too large for a double becomes infinite, so check before use. A number under the key
 * "id" also keeps its exact spelling in `valuestring`. */
cJSON *json_parse(Bytes text, Error *err);

/* The same, with a lower limit on nesting. */
cJSON *json_parse_within(Bytes text, int max_depth, Error *err);

void json_free(cJSON *value);

/* The member called exactly `key`; NULL if it is absent or `object` is not an object. */
const cJSON *json_member(const cJSON *object, const char *key);

/* For messages: "a number", "a string", "an array", "an object", "a boolean" or "null". */
const char *json_type_name(const cJSON *value);
