#include "os/encoding.h"

#include <iconv.h>

Bytes encoding_to_utf8(Arena *arena, Bytes text, const char *encoding)
{
    size_t room = 2 * text.size;
    char *start = arena_zeroed(arena, room + 1), *out = start, *in = (char *)text.data;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &text.size, &out, &room);
        iconv_close(converter);
    }
    return (Bytes){(const uint8_t *)start, (size_t)(out - start)};
}
