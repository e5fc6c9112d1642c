/* The words and numbers of a BVH file. */
#include <string.h>
#include <strings.h>

#include "asset/bvh.h"
#include "asset/gltf_fields.h"
#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_NUMBER = 400, LONGEST_SHOWN = 40, DOS_END_OF_FILE = 0x1a };

static uint8_t *put_utf8(uint8_t *out, unsigned code)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(lead[more] | code >> 6 * more);
    while (more--)
        *out++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* `low` is the place of the less significant byte in each pair. */
static Bytes from_utf16(Arena *arena, Bytes text, size_t low)
{
    uint8_t *start = arena_take(arena, text.size / 2 * 3), *out = start;
    unsigned first_half = 0;
    for (size_t at = 0; at + 1 < text.size; at += 2) {
        unsigned unit = text.data[at + low] | (unsigned)text.data[at + 1 - low] << 8;
        if (unit >> 10 == 0x37 && first_half)
            out = put_utf8(out, 0x10000 + ((first_half & 0x3ff) << 10 | (unit & 0x3ff)));
        else if (unit >> 11 != 0x1b)
            out = put_utf8(out, unit);
        first_half = unit >> 10 == 0x36 ? unit : 0;
    }
    return (Bytes){start, (size_t)(out - start)};
}

static bool drop_mark(Bytes *text, const char *mark)
{
    size_t size = strlen(mark);
    if (text->size < size || memcmp(text->data, mark, size) != 0)
        return false;
    *text = (Bytes){text->data + size, text->size - size};
    return true;
}

BvhText bvh_text_open(Arena *arena, Bytes contents)
{
    if (drop_mark(&contents, "\xff\xfe"))
        contents = from_utf16(arena, contents, 0);
    else if (drop_mark(&contents, "\xfe\xff"))
        contents = from_utf16(arena, contents, 1);
    else
        drop_mark(&contents, "\xef\xbb\xbf");
    return (BvhText){contents.data, contents.data + contents.size, 1};
}

static bool is_line_end(uint8_t c)
{
    return c == '\n' || c == '\r';
}

static bool is_space(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r') || c == 0 || c == DOS_END_OF_FILE;
}

static bool is_mark(uint8_t c)
{
    return c == '{' || c == '}' || c == ':';
}

bool bvh_skip_space(BvhText *text)
{
    for (; text->at < text->end && is_space(*text->at); text->at++) {
        bool before_feed = text->at + 1 < text->end && text->at[1] == '\n';
        text->line += *text->at == '\n' || (*text->at == '\r' && !before_feed);
    }
    return text->at < text->end;
}

bool bvh_line_is_over(BvhText *text)
{
    while (text->at < text->end && is_space(*text->at) && !is_line_end(*text->at))
        text->at++;
    return text->at == text->end || is_line_end(*text->at);
}

/* The length of the next word, which is left in place. */
static size_t peek(BvhText *text)
{
    if (!bvh_skip_space(text))
        return 0;
    const uint8_t *end = text->at + 1;
    while (!is_mark(*text->at) && end < text->end && !is_space(*end) && !is_mark(*end))
        end++;
    return (size_t)(end - text->at);
}

bool bvh_accept(BvhText *text, const char *keyword)
{
    size_t length = peek(text);
    if (length != strlen(keyword) || strncasecmp((const char *)text->at, keyword, length) != 0)
        return false;
    text->at += length;
    return true;
}

bool bvh_unexpected(BvhText *text, const char *wanted, Error *err)
{
    size_t length = peek(text);
    if (!length)
        return FAIL(err, "line %d: the file is cut short; %s should come next", text->line, wanted);
    if (!utf8_is_valid(text->at, MIN(length, LONGEST_SHOWN)))
        return FAIL(err, "line %d: expected %s, not binary data", text->line, wanted);
    return FAIL(err, "line %d: expected %s, not '%.*s'", text->line, wanted,
                (int)MIN(length, LONGEST_SHOWN), (const char *)text->at);
}

bool bvh_expect(BvhText *text, const char *keyword, Error *err)
{
    return bvh_accept(text, keyword) || bvh_unexpected(text, keyword, err);
}

/* Nearly every number is a short decimal. Its digits and its power of ten are then both exact, so
 * one division gives what strtod would, several times sooner. */
static bool parse_short_decimal(const uint8_t *at, const uint8_t *end, double *number)
{
    bool negative = *at == '-', after_point = false, has_digit = false;
    double digits = 0, divisor = 1;
    at += negative;
    if (end - at > 15)
        return false;
    for (; at < end; at++) {
        if (*at == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (*at < '0' || *at > '9')
            return false;
        digits = digits * 10 + (*at - '0');
        divisor *= after_point ? 10 : 1;
        has_digit = true;
    }
    *number = (negative ? -digits : digits) / divisor;
    return has_digit;
}

static bool parse_number(const uint8_t *word, size_t length, double *number)
{
    if (parse_short_decimal(word, word + length, number))
        return true;
    char copy[LONGEST_NUMBER + 1], *end;
    if (length > LONGEST_NUMBER)
        return false;
    memcpy(copy, word, length);
    copy[length] = 0;
    *number = strtod(copy, &end);
    return !*end && strspn(copy, "0123456789+-.eE") == length;
}

bool bvh_number(BvhText *text, const char *wanted, double *number, Error *err)
{
    size_t length = peek(text);
    if (!length || !parse_number(text->at, length, number))
        return bvh_unexpected(text, wanted, err);
    if (fabs(*number) > LARGEST_MODEL_NUMBER)
        return FAIL(err, "line %d: %g is too large", text->line, *number);
    text->at += length;
    return true;
}

/* BVH is older than UTF-8, so a name that is not that is taken as Latin-1. */
const char *bvh_name(BvhText *text, Arena *arena)
{
    const uint8_t *start = text->at;
    while (text->at < text->end && !is_line_end(*text->at) && *text->at != '{')
        text->at++;
    size_t size = (size_t)(text->at - start);
    bool is_utf8 = utf8_is_valid(start, size);
    uint8_t *name = arena_take(arena, 2 * size + 1), *out = name;
    for (const uint8_t *at = start; at < text->at; at++) {
        if (is_space(*at))
            continue;
        if (out > name && is_space(at[-1]))
            *out++ = ' ';
        if (is_utf8)
            *out++ = *at;
        else
            out = put_utf8(out, *at);
    }
    *out = 0;
    return (const char *)name;
}
