#include "scan.h"

#include <string.h>

#include "base/text.h"

static void skip(Bytes *text, const char *characters)
{
    while (text->size && *text->data && strchr(characters, *text->data))
        *text = (Bytes){text->data + 1, text->size - 1};
}

static size_t value_size(Bytes text)
{
    int depth = 0;
    bool quoted = false;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t c = text.data[at];
        if (quoted && c == '\\')
            at++;
        else if (quoted || c == '"')
            quoted ^= c == '"';
        else if (!depth && (c <= ' ' || strchr(",:]}", c)))
            return at;
        else
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    }
    return text.size;
}

static Bytes take_value(Bytes *text)
{
    Bytes value = {text->data, value_size(*text)};
    if (value.size)
        *text = (Bytes){text->data + value.size, text->size - value.size};
    return value;
}

bool scan_next_member(Bytes *object, Bytes *key, Bytes *value)
{
    skip(object, "{, \t\r\n");
    *key = take_value(object);
    skip(object, ": \t\r\n");
    *value = take_value(object);
    return key->size && value->size;
}

bool scan_next_item(Bytes *array, bool first, Bytes *item)
{
    if (first && array->size)
        *array = (Bytes){array->data + 1, array->size - 1};
    skip(array, ", \t\r\n");
    *item = take_value(array);
    return item->size;
}

bool scan_is_text(Bytes value, const char *text)
{
    size_t length = strlen(text);
    return value.size == length + 2 && *value.data == '"' && !memcmp(value.data + 1, text, length);
}

Bytes scan_member(Bytes object, const char *key)
{
    for (Bytes name, value; scan_next_member(&object, &name, &value);) {
        if (scan_is_text(name, key))
            return value;
    }
    return (Bytes){0};
}

double scan_decimal(Bytes value)
{
    double digits = 0, divisor = 0;
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '.' && !divisor) {
            divisor = 1;
            continue;
        }
        if (value.data[i] < '0' || value.data[i] > '9')
            break;
        digits = 10 * digits + (value.data[i] - '0');
        divisor *= 10;
    }
    return divisor ? digits / divisor : digits;
}

int64_t scan_integer(Bytes value)
{
    bool negative = value.size && *value.data == '-';
    int64_t number = 0;
    for (size_t at = negative; at < value.size; at++) {
        if (at >= 18 || value.data[at] < '0' || value.data[at] > '9')
            return 0;
        number = number * 10 + (value.data[at] - '0');
    }
    return negative ? -number : number;
}

/* The daemon escapes only ASCII and U+FFFD, so there are no surrogate pairs to join. */
static void add_escaped_character(Buffer *out, const uint8_t *digits)
{
    unsigned code = 0;
    for (int i = 0; i < 4; i++)
        code = code << 4 | ((unsigned)hex_digit_value(digits[i]) & 15);
    if (code < 0x80)
        buffer_add_byte(out, (uint8_t)code);
    else
        buffer_add_text(out, "\xef\xbf\xbd");
}

const char *scan_text(Bytes value, Buffer *out)
{
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    if (value.size < 2 || *value.data != '"')
        return NULL;
    out->size = 0;
    const uint8_t *end = value.data + value.size - 1;
    for (const uint8_t *at = value.data + 1; at < end; at++) {
        if (*at != '\\') {
            buffer_add_byte(out, *at);
        } else if (*++at == 'u' && end - at > 4) {
            add_escaped_character(out, at + 1);
            at += 4;
        } else {
            const char *queued = memchr(letters, *at, sizeof letters - 1);
            buffer_add_byte(out, queued ? (uint8_t)controls[queued - letters] : *at);
        }
    }
    return buffer_text(out);
}
