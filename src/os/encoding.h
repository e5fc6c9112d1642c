/* Converts text to UTF-8, with the system's iconv. */
#pragma once
#include "base/arena.h"

/* As much of `text` as is valid, in `arena`, with a zero byte after it. `encoding` is "UTF-16" or
 * "ISO-8859-1", neither of which more than doubles in size. */
Bytes encoding_to_utf8(Arena *arena, Bytes text, const char *encoding);
