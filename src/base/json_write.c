#include "base/json_write.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void add_quoted(Buffer *out, Bytes text)
{
    buffer_add_byte(out, '"');
    for (size_t at = 0; at < text.size;) {
        uint8_t c = text.data[at];
        size_t length = c < 0x80 ? 1 : utf8_character_size(text.data + at, text.size - at);
        if (c == '"' || c == '\\')
            buffer_add_format(out, "\\%c", c);
        else if (c < 0x20 || c == 0x7f)
            buffer_add_format(out, "\\u%04x", c);
        else if (length == 1)
            buffer_add_byte(out, c);
        else if (length)
            buffer_add(out, text.data + at, length);
        else
            buffer_add_text(out, "\\ufffd");
        at += length ? length : 1;
    }
    buffer_add_byte(out, '"');
}

void json_key(Buffer *out, const char *key)
{
    int last = out->size ? out->data[out->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != ',' && last != '\n')
        buffer_add_byte(out, ',');
    if (key) {
        add_quoted(out, (Bytes){(const uint8_t *)key, strlen(key)});
        buffer_add_byte(out, ':');
    }
}

void json_open_object(Buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_byte(out, '{');
}

void json_close_object(Buffer *out)
{
    buffer_add_byte(out, '}');
}

void json_open_array(Buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_byte(out, '[');
}

void json_close_array(Buffer *out)
{
    buffer_add_byte(out, ']');
}

void json_null(Buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_text(out, "null");
}

void json_bool(Buffer *out, const char *key, bool value)
{
    json_key(out, key);
    buffer_add_text(out, value ? "true" : "false");
}

void json_integer(Buffer *out, const char *key, int64_t value)
{
    json_key(out, key);
    buffer_add_format(out, "%" PRId64, value);
}

void json_double(Buffer *out, const char *key, double value)
{
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    json_key(out, key);
    buffer_add_text(out, text);
}

/* Adds `digits` divided by ten to the power `decimals`, without trailing zeroes. */
static void add_decimal(Buffer *out, bool negative, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[48], *at = text + sizeof text;
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (negative)
        *--at = '-';
    buffer_add(out, at, (size_t)(text + sizeof text - at));
}

/* Tries 6 to 9 significant digits. These powers of ten are exact doubles, so one division gives
 * just what a reader's parser will. */
static bool add_short_float(Buffer *out, float value)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    float size = fabsf(value);
    if (size >= 1e9f || (size < 1e-12f && size != 0))
        return false;
    int decimals = 0;
    while (size != 0 && size * tens[decimals] < 1e5)
        decimals++;
    for (int last = decimals + 3; decimals <= last; decimals++) {
        uint64_t digits = (uint64_t)llrint(size * tens[decimals]);
        if ((float)((double)digits / tens[decimals]) == size) {
            add_decimal(out, value < 0, digits, decimals);
            return true;
        }
    }
    return false;
}

void json_float(Buffer *out, const char *key, float value)
{
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    json_key(out, key);
    if (!add_short_float(out, value))
        buffer_add_format(out, "%.9g", value);
}

void json_floats(Buffer *out, const char *key, const float *values, int count)
{
    json_open_array(out, key);
    for (int i = 0; i < count; i++)
        json_float(out, NULL, values[i]);
    json_close_array(out);
}

void json_doubles(Buffer *out, const char *key, const double *values, int count)
{
    json_open_array(out, key);
    for (int i = 0; i < count; i++)
        json_double(out, NULL, values[i]);
    json_close_array(out);
}

void json_text(Buffer *out, const char *key, const char *text)
{
    if (text)
        json_sized_text(out, key, (Bytes){(const uint8_t *)text, strlen(text)});
    else
        json_null(out, key);
}

void json_sized_text(Buffer *out, const char *key, Bytes text)
{
    json_key(out, key);
    add_quoted(out, text);
}

void json_verbatim(Buffer *out, const char *key, Bytes json)
{
    json_key(out, key);
    buffer_add(out, json.data, json.size);
}
