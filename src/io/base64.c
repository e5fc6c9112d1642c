#include "io/base64.h"

#include <string.h>

#include "base/json_write.h"
#include "base/memory.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(Buffer *out, Bytes data)
{
    uint8_t *text = buffer_reserve(out, (data.size + 2) / 3 * 4);
    out->size += (data.size + 2) / 3 * 4;
    for (size_t at = 0; at < data.size; at += 3) {
        size_t count = MIN(data.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)data.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *text++ = (uint8_t)(i <= count ? DIGITS[group >> (18 - 6 * i) & 63] : '=');
    }
}

bool base64_decode(Arena *arena, const char *text, Bytes *data, Error *err)
{
    size_t length = strspn(text, DIGITS);
    if (text[length + strspn(text + length, "=")])
        return FAIL(err, "character %zu of the data is not base64", length + 1);
    uint8_t values[256] = {0};
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)DIGITS[i]] = i;
    uint8_t *start = arena_take(arena, length / 4 * 3 + 3), *out = start;
    for (size_t at = 0; at < length; at += 4) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 4; i++)
            group = group << 6 | (i < length ? values[(uint8_t)text[i]] : 0);
        *out++ = (uint8_t)(group >> 16);
        *out++ = (uint8_t)(group >> 8);
        *out++ = (uint8_t)group;
    }
    *data = (Bytes){start, length / 4 * 3 + length % 4 * 3 / 4};
    return true;
}

void json_base64(Buffer *out, const char *key, Bytes data)
{
    json_key(out, key);
    buffer_add_byte(out, '"');
    base64_encode(out, data);
    buffer_add_byte(out, '"');
}
