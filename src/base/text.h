/* UTF-8 checks, and users' text made safe to show. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

/* The length of the well-formed character at the start of `text`, or 0. */
size_t utf8_character_size(const uint8_t *text, size_t size);
bool utf8_is_valid(const void *text, size_t size);

/* Adds `text` with control characters and broken UTF-8 escaped, so that it can neither forge a log
 * line nor drive a terminal. */
void text_add_printable(Buffer *out, const char *text);

/* A path as it is written in a URL, in `arena`. */
char *text_percent_encode(Arena *arena, const char *path);

/* 0 to 15, or -1 if `c` is not a hexadecimal digit. */
int hex_digit_value(int c);
