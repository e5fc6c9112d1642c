#include "wire/framing.h"

#include <string.h>

static void split(Bytes *stream, size_t skipped, size_t size, size_t trailer, Bytes *message)
{
    *message = (Bytes){stream->data + skipped, size};
    stream->data += skipped + size + trailer;
    stream->size -= skipped + size + trailer;
}

static Framing take_binary(Bytes *stream, size_t limit, Bytes *message)
{
    uint32_t size;
    if (stream->size < BINARY_PREFIX_SIZE)
        return FRAMING_INCOMPLETE;
    memcpy(&size, stream->data + 1, sizeof size);
    if (size > limit)
        return FRAMING_TOO_LONG;
    if (stream->size - BINARY_PREFIX_SIZE < size)
        return FRAMING_INCOMPLETE;
    split(stream, BINARY_PREFIX_SIZE, size, 0, message);
    return FRAMING_BINARY;
}

Framing framing_take(Bytes *stream, size_t *scanned, size_t limit, Bytes *message)
{
    if (!stream->size)
        return FRAMING_INCOMPLETE;
    if (stream->data[0] == 0)
        return take_binary(stream, limit, message);
    const uint8_t *end = memchr(stream->data + *scanned, '\n', stream->size - *scanned);
    size_t size = end ? (size_t)(end - stream->data) : stream->size;
    *scanned = end ? 0 : size;
    if (size > limit)
        return FRAMING_TOO_LONG;
    if (!end)
        return FRAMING_INCOMPLETE;
    split(stream, 0, size, 1, message);
    return FRAMING_TEXT;
}

void framing_add_binary_prefix(Buffer *out, size_t size)
{
    buffer_add_byte(out, 0);
    buffer_add_u32(out, (uint32_t)size);
}
