/* Writes compact JSON into a buffer. cJSON's printer is too slow for poses and rounds doubles.
 *
 * Each call adds the comma it needs. `key` is the member's name inside an object, and NULL
 * elsewhere. Numbers read back exactly; a non-finite one becomes null. */
#pragma once
#include "base/buffer.h"

/* Writes a key alone. The value follows with a NULL key. */
void json_key(Buffer *out, const char *key);

void json_open_object(Buffer *out, const char *key);
void json_close_object(Buffer *out);
void json_open_array(Buffer *out, const char *key);
void json_close_array(Buffer *out);

void json_null(Buffer *out, const char *key);
void json_bool(Buffer *out, const char *key, bool value);
void json_integer(Buffer *out, const char *key, int64_t value);
void json_double(Buffer *out, const char *key, double value);
void json_float(Buffer *out, const char *key, float value);
void json_floats(Buffer *out, const char *key, const float *values, int count);
void json_doubles(Buffer *out, const char *key, const double *values, int count);

/* NULL becomes null, and broken UTF-8 becomes U+FFFD. */
void json_text(Buffer *out, const char *key, const char *text);
void json_sized_text(Buffer *out, const char *key, Bytes text);

/* An array, or with a `count` of 0 nothing at all. */
void json_texts_if_any(Buffer *out, const char *key, const char *const *texts, int count);

/* `json` is a value, or object members, already written as JSON. */
void json_verbatim(Buffer *out, const char *key, Bytes json);
