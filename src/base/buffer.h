/* Byte arrays: a borrowed slice (Bytes) and a growable one (Buffer). All zeroes is empty. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "file formats and binary messages are read and written in the machine's byte order"
#endif

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns it, without counting it in the size. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->size)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_add_byte(Buffer *buffer, uint8_t byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_add_u32(Buffer *buffer, uint32_t value);
void buffer_drop_front(Buffer *buffer, size_t size);

/* The contents with a zero byte after them. Valid until the buffer next changes. */
const char *buffer_text(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

void buffer_free(Buffer *buffer);

/* Moves the first `size` bytes into `out`. Returns false, and moves none, if there are fewer. */
static inline bool bytes_take(Bytes *bytes, void *out, size_t size)
{
    if (size > bytes->size)
        return false;
    if (size) {
        memcpy(out, bytes->data, size);
        bytes->data += size;
        bytes->size -= size;
    }
    return true;
}

bool bytes_start_with(Bytes bytes, const char *prefix);
