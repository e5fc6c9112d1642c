#include "base/datum.h"

#include <math.h>
#include <string.h>

#include "base/json_write.h"

static size_t fixed_payload(DatumKind kind)
{
    switch (kind) {
    case DATUM_INTEGER:
    case DATUM_NUMBER:
        return sizeof(double);
    case DATUM_VECTOR:
        return 3 * sizeof(double);
    case DATUM_QUATERNION:
        return 4 * sizeof(double);
    default:
        return 0;
    }
}

void datum_add(Buffer *out, DatumItem item)
{
    buffer_add_byte(out, (uint8_t)item.kind);
    buffer_add(out, item.components, fixed_payload(item.kind));
    if (item.kind == DATUM_TEXT) {
        buffer_add_u32(out, (uint32_t)item.text.size);
        buffer_add(out, item.text.data, item.text.size);
    }
}

void datum_add_number(Buffer *out, double number)
{
    if (number == floor(number) && fabs(number) <= 0x1p53)
        datum_add(out, (DatumItem){DATUM_INTEGER, .integer = (int64_t)number});
    else
        datum_add(out, (DatumItem){DATUM_NUMBER, .number = number});
}

void datum_add_text(Buffer *out, const char *text)
{
    if (text)
        datum_add(out, (DatumItem){DATUM_TEXT, .text = {(const uint8_t *)text, strlen(text)}});
    else
        datum_add(out, (DatumItem){.kind = DATUM_NIL});
}

void datum_add_text_map(Buffer *out, const char *const *entries, int count)
{
    datum_add(out, (DatumItem){.kind = DATUM_MAP});
    for (int i = 0; i < count; i++)
        datum_add_text(out, entries[i]);
    datum_add(out, (DatumItem){.kind = DATUM_END});
}

DatumItem datum_next(Bytes *datum)
{
    uint8_t kind = DATUM_NIL;
    bytes_take(datum, &kind, 1);
    DatumItem item = {.kind = kind};
    bytes_take(datum, item.components, fixed_payload(item.kind));
    uint32_t size = 0;
    if (item.kind == DATUM_TEXT && bytes_take(datum, &size, sizeof size)) {
        item.text = (Bytes){datum->data, size};
        *datum = (Bytes){datum->data + size, datum->size - size};
    }
    return item;
}

static void write_item(Buffer *out, DatumItem item, Bytes *rest);

static void write_map(Buffer *out, Bytes *rest)
{
    json_open_object(out, NULL);
    for (DatumItem key = datum_next(rest); key.kind != DATUM_END; key = datum_next(rest)) {
        Buffer spelt = {0};
        if (key.kind != DATUM_TEXT)
            write_item(&spelt, key, rest);
        json_sized_text(out, NULL, key.kind == DATUM_TEXT ? key.text : buffer_bytes(&spelt));
        buffer_add_byte(out, ':');
        buffer_free(&spelt);
        write_item(out, datum_next(rest), rest);
    }
    json_close_object(out);
}

static void write_list(Buffer *out, Bytes *rest)
{
    json_open_array(out, NULL);
    for (DatumItem item = datum_next(rest); item.kind != DATUM_END; item = datum_next(rest))
        write_item(out, item, rest);
    json_close_array(out);
}

static void write_item(Buffer *out, DatumItem item, Bytes *rest)
{
    switch (item.kind) {
    case DATUM_FALSE:
    case DATUM_TRUE:
        json_bool(out, NULL, item.kind == DATUM_TRUE);
        break;
    case DATUM_INTEGER:
        json_integer(out, NULL, item.integer);
        break;
    case DATUM_NUMBER:
        json_double(out, NULL, item.number);
        break;
    case DATUM_TEXT:
        json_sized_text(out, NULL, item.text);
        break;
    case DATUM_VECTOR:
    case DATUM_QUATERNION:
        json_doubles(out, NULL, item.components, item.kind == DATUM_VECTOR ? 3 : 4);
        break;
    case DATUM_LIST:
        write_list(out, rest);
        break;
    case DATUM_MAP:
        write_map(out, rest);
        break;
    default:
        json_null(out, NULL);
    }
}

void datum_write_json(Buffer *out, const char *key, Bytes datum)
{
    if (key)
        json_key(out, key);
    write_item(out, datum_next(&datum), &datum);
}
