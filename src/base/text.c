#include "base/text.h"

#include <string.h>

size_t utf8_character_size(const uint8_t *text, size_t size)
{
    if (text[0] < 0x80)
        return 1;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc2 || text[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = text[0] & (0xffu >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_is_valid(const void *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = utf8_character_size((const uint8_t *)text + at, size - at);
        if (!length)
            return false;
    }
    return true;
}

void text_add_printable(Buffer *out, const char *text)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
    while (at < end) {
        size_t length = utf8_character_size(at, (size_t)(end - at));
        bool c1_control = length == 2 && at[0] == 0xc2 && at[1] < 0xa0;
        if (!length || c1_control || *at < 0x20 || *at == 0x7f) {
            buffer_add_format(out, "\\x%02x", *at++);
        } else {
            buffer_add(out, at, length);
            at += length;
        }
    }
}

char *text_percent_encode(Arena *arena, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    Buffer url = {0};
    for (const char *at = path; *at; at++)
        buffer_add_format(&url, strchr(plain, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    char *text = arena_text(arena, buffer_text(&url));
    buffer_free(&url);
    return text;
}

int hex_digit_value(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}
