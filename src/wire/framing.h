/* Messages on a byte stream: a line of JSON, or the byte 0, a little-endian u32 length and that
 * many bytes. */
#pragma once
#include "base/buffer.h"

enum { BINARY_PREFIX_SIZE = 5 };

typedef enum { FRAMING_INCOMPLETE, FRAMING_TEXT, FRAMING_BINARY, FRAMING_TOO_LONG } Framing;

/* Takes the first message off `stream`, if it is all there. A line comes without its end. The first
 * `*scanned` bytes are known to hold no line end; start it at 0, and keep it between calls. */
Framing framing_take(Bytes *stream, size_t *scanned, size_t limit, Bytes *message);

void framing_add_binary_prefix(Buffer *out, size_t size);
