#include "io/encoding.h"

uint8_t *utf8_write(uint8_t *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (uint8_t)(leads[more] | point >> 6 * more);
    while (more--)
        *out++ = (uint8_t)(0x80 | (point >> 6 * more & 0x3f));
    return out;
}

static bool is_second_half(uint32_t unit)
{
    return (unit & 0xfc00) == 0xdc00;
}

/* 0 past the end. */
static uint32_t unit_at(Bytes text, size_t at)
{
    bool is_big_endian = text.data[0] == 0xfe;
    if (at + 2 > text.size)
        return 0;
    return (uint32_t)text.data[at + !is_big_endian] << 8 | text.data[at + is_big_endian];
}

Bytes utf16_to_utf8(Arena *arena, Bytes text)
{
    uint8_t *start = arena_zeroed(arena, text.size / 2 * 3 + 1), *out = start;
    for (size_t at = 2; at + 2 <= text.size; at += 2) {
        uint32_t point = unit_at(text, at);
        if (utf16_is_first_half(point) && is_second_half(unit_at(text, at + 2))) {
            at += 2;
            point = utf16_join(point, unit_at(text, at));
        } else if (utf16_is_first_half(point) || is_second_half(point)) {
            break;
        }
        out = utf8_write(out, point);
    }
    return (Bytes){start, (size_t)(out - start)};
}

Bytes latin1_to_utf8(Arena *arena, Bytes text)
{
    uint8_t *start = arena_zeroed(arena, 2 * text.size + 1), *out = start;
    for (size_t at = 0; at < text.size; at++)
        out = utf8_write(out, text.data[at]);
    return (Bytes){start, (size_t)(out - start)};
}
