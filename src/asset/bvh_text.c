/* The tokenizer of BVH files. */
#include <string.h>
#include <strings.h>

#include "asset/bvh.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/encoding.h"

enum { MAX_NUMBER_LENGTH = 400, MAX_SHOWN_LENGTH = 40, DOS_END_OF_FILE = 0x1a };

BvhText bvh_text_open(Arena *arena, Bytes contents)
{
    if (bytes_start_with(contents, "\xff\xfe") || bytes_start_with(contents, "\xfe\xff"))
        contents = utf16_to_utf8(arena, contents);
    size_t mark = bytes_start_with(contents, "\xef\xbb\xbf") ? 3 : 0;
    return (BvhText){contents.data + mark, contents.data + contents.size, 1};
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

int bvh_count_lines(BvhText text)
{
    int count = 0;
    for (; bvh_skip_space(&text); count++) {
        while (text.at < text.end && !is_line_end(*text.at))
            text.at++;
    }
    return count;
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
    if (!utf8_is_valid(text->at, MIN(length, MAX_SHOWN_LENGTH)))
        return FAIL(err, "line %d: expected %s, not binary data", text->line, wanted);
    return FAIL(err, "line %d: expected %s, not '%.*s'", text->line, wanted,
                (int)MIN(length, MAX_SHOWN_LENGTH), (const char *)text->at);
}

bool bvh_expect(BvhText *text, const char *keyword, Error *err)
{
    return bvh_accept(text, keyword) || bvh_unexpected(text, keyword, err);
}

/* Exporters that follow the locale write a comma for the decimal point. */
static bool parse_number(const uint8_t *word, size_t length, double *number)
{
    char copy[MAX_NUMBER_LENGTH + 1], *end;
    if (length > MAX_NUMBER_LENGTH)
        return false;
    memcpy(copy, word, length);
    copy[length] = 0;
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    *number = strtod(copy, &end);
    return !*end && strspn(copy, "0123456789+-.eE") == length;
}

bool bvh_number(BvhText *text, const char *wanted, double *number, Error *err)
{
    size_t length = peek(text);
    if (!length || !parse_number(text->at, length, number))
        return bvh_unexpected(text, wanted, err);
    if (fabs(*number) > MAX_MODEL_NUMBER)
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
    uint8_t *name = arena_zeroed(arena, (size_t)(text->at - start) + 1);
    size_t size = 0;
    for (const uint8_t *at = start; at < text->at; at++) {
        if (is_space(*at))
            continue;
        if (size && is_space(at[-1]))
            name[size++] = ' ';
        name[size++] = *at;
    }
    if (utf8_is_valid(name, size))
        return (const char *)name;
    return (const char *)latin1_to_utf8(arena, (Bytes){name, size}).data;
}
