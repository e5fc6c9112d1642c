#include "wire/fields.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void fail(ByteReader *reader)
{
    reader->failed = true;
    reader->rest.size = 0;
}

void read_into(ByteReader *reader, void *out, size_t size)
{
    if (bytes_take(&reader->rest, out, size))
        return;
    memset(out, 0, size);
    fail(reader);
}

uint8_t read_u8(ByteReader *reader)
{
    uint8_t value;
    read_into(reader, &value, sizeof value);
    return value;
}

uint32_t read_u32(ByteReader *reader)
{
    uint32_t value;
    read_into(reader, &value, sizeof value);
    return value;
}

float read_f32(ByteReader *reader)
{
    float value;
    read_into(reader, &value, sizeof value);
    return value;
}

double read_f64(ByteReader *reader)
{
    double value;
    read_into(reader, &value, sizeof value);
    return value;
}

uint32_t read_varint(ByteReader *reader)
{
    uint32_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = read_u8(reader);
        if (reader->failed || (shift == 28 && byte > 15)) {
            fail(reader);
            return 0;
        }
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

int read_count(ByteReader *reader, size_t item_size)
{
    uint32_t count = read_varint(reader);
    if (count <= INT_MAX && count <= reader->rest.size / item_size)
        return (int)count;
    fail(reader);
    return 0;
}

Bytes read_text(ByteReader *reader)
{
    size_t size = (size_t)read_count(reader, 1);
    const uint8_t *text = reader->rest.data;
    if (size && (memchr(text, 0, size) || !utf8_is_valid(text, size)))
        fail(reader);
    if (reader->failed)
        return (Bytes){(const uint8_t *)"", 0};
    reader->rest = (Bytes){text + size, reader->rest.size - size};
    return (Bytes){text, size};
}

char *read_text_into(ByteReader *reader, Arena *arena)
{
    Bytes text = read_text(reader);
    return memcpy(arena ? arena_zeroed(arena, text.size + 1) : memory_new(text.size + 1), text.data,
                  text.size);
}

void write_varint(Buffer *out, uint32_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_byte(out, (uint8_t)(value | 0x80));
    buffer_add_byte(out, (uint8_t)value);
}

void write_text(Buffer *out, const char *text)
{
    size_t size = strlen(text);
    write_varint(out, (uint32_t)size);
    for (size_t at = 0; at < size;) {
        size_t length = utf8_character_size((const uint8_t *)text + at, size - at);
        buffer_add(out, length ? text + at : "?", length ? length : 1);
        at += length ? length : 1;
    }
}
