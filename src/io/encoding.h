/* Converts text to UTF-8. The result is in `arena`, with a zero byte after it. */
#pragma once
#include "base/arena.h"

/* `text` starts with a byte-order mark. Converts as much as is valid. */
Bytes utf16_to_utf8(Arena *arena, Bytes text);
Bytes latin1_to_utf8(Arena *arena, Bytes text);

/* Writes a code point in one to four bytes, and returns their end. */
uint8_t *utf8_write(uint8_t *out, uint32_t point);

static inline bool utf16_is_first_half(uint32_t unit)
{
    return (unit & 0xfc00) == 0xd800;
}

static inline uint32_t utf16_join(uint32_t first, uint32_t second)
{
    return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
}
