#include "base/json_write.h"

#include <math.h>
#include <string.h>

#include "base/decimal.h"
#include "base/text.h"

static bool is_plain(uint8_t c)
{
    return c >= 0x20 && c < 0x7f && c != '"' && c != '\\';
}

static void add_escaped(Buffer *out, Bytes text, size_t at)
{
    while (at < text.size) {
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
}

static void add_quoted(Buffer *out, Bytes text)
{
    uint8_t *to = buffer_reserve(out, 1 + text.size);
    *to++ = '"';
    size_t plain = 0;
    for (; plain < text.size && is_plain(text.data[plain]); plain++)
        to[plain] = text.data[plain];
    out->size += 1 + plain;
    if (plain < text.size)
        add_escaped(out, text, plain);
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
    decimal_add_integer(out, value);
}

void json_double(Buffer *out, const char *key, double value)
{
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    json_key(out, key);
    decimal_add_double(out, value);
}

void json_float(Buffer *out, const char *key, float value)
{
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    json_key(out, key);
    decimal_add_float(out, value);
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

void json_texts_if_any(Buffer *out, const char *key, const char *const *texts, int count)
{
    if (!count)
        return;
    json_open_array(out, key);
    for (int i = 0; i < count; i++)
        json_text(out, NULL, texts[i]);
    json_close_array(out);
}

void json_verbatim(Buffer *out, const char *key, Bytes json)
{
    json_key(out, key);
    buffer_add(out, json.data, json.size);
}
