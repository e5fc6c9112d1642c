/* Picks members out of JSON text without building a tree. On malformed text the results are
 * meaningless, but stay within it. An absent value is empty. */
#pragma once
#include "base/buffer.h"

/* Takes the next member off the text of an object. `key` keeps its quotes. */
bool scan_next_member(Bytes *object, Bytes *key, Bytes *value);

/* The same for an array, which `first` says is still whole. */
bool scan_next_item(Bytes *array, bool first, Bytes *item);

bool scan_is_text(Bytes value, const char *text);
Bytes scan_member(Bytes object, const char *key);

/* 0 unless it is a whole number of at most 18 characters. */
int64_t scan_integer(Bytes value);

/* Of digits and a decimal point, whatever the locale. It stops at anything else. */
double scan_decimal(Bytes value);

/* Replaces the contents of `out` with a string's text. Returns it, or NULL for any other value. */
const char *scan_text(Bytes value, Buffer *out);
