#include "gltf/uri.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

bool uri_is_data(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

static int base64_digit_value(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

static bool decode_base64(Arena *arena, const char *text, Bytes *data, Error *err)
{
    size_t length = strlen(text), size = 0;
    while (length && text[length - 1] == '=')
        length--;
    uint8_t *bytes = arena_take(arena, length / 4 * 3 + 2);
    unsigned bits = 0, bit_count = 0;
    for (size_t at = 0; at < length; at++) {
        int digit = base64_digit_value(text[at]);
        if (digit < 0)
            return FAIL(err, "character %zu of the data is not base64", at + 1);
        bits = (bits & 0xff) << 6 | (unsigned)digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[size++] = (uint8_t)(bits >> bit_count);
        }
    }
    *data = (Bytes){bytes, size};
    return true;
}

bool uri_decode_data(Arena *arena, const char *uri, Bytes *data, Error *err)
{
    static const char marker[] = ";base64,";
    size_t marker_length = sizeof marker - 1, start = strcspn(uri, ",") + 1;
    if (start < marker_length ||
        strncasecmp(uri + start - marker_length, marker, marker_length) != 0)
        return FAIL(err, "embedded data must start with 'data:TYPE;base64,'");
    return decode_base64(arena, uri + start, data, err);
}

/* The byte that "%XX" stands for. Exporters leave a lone '%' in names, so that gives 0. */
static int escaped_byte(const char *at)
{
    int high = *at == '%' ? hex_digit_value(at[1]) : -1;
    int low = high < 0 ? -1 : hex_digit_value(at[2]);
    return low < 0 ? 0 : high * 16 + low;
}

bool uri_decode_path(Arena *arena, const char *uri, const char **path, Error *err)
{
    if (uri[strcspn(uri, ":/")] == ':')
        return FAIL(err, "'%.200s' is not a relative path; put the file beside the model", uri);
    char *out = arena_take(arena, strlen(uri) + 1);
    *path = out;
    while (*uri) {
        int byte = escaped_byte(uri);
        *out++ = (char)(byte ? byte : *uri);
        uri += byte ? 3 : 1;
    }
    *out = 0;
    return true;
}
