/* The header of a binary frame, and the constants of its body. protocol/binary.md specifies them.
 */
#pragma once
#include "wire/fields.h"

typedef enum { ENCODING_RAW, ENCODING_PACKED, ENCODING_HAIR, ENCODING_RECIPE } Encoding;

enum { FRAME_HEADER_SIZE = 24, FRAME_KEY = 1, FRAME_MIXED_RATES = 4 };
/* The most frames from one of an actor's records to the next, where rates are mixed. */
enum { MAX_RECORD_PERIOD = 1 << 16 };
enum { WEATHER_FLOATS = 8 };
enum { RIG_ROOT_MOTION = 1, RIG_MAX_JOINTS = 4096, RIG_MAX_SCALARS = 4096 };

typedef struct {
    Encoding encoding;
    bool key;
    uint32_t subscription, epoch, sequence;
    int64_t tick;
    bool mixed_rates;
} FrameHeader;

void frame_write_header(Buffer *out, const FrameHeader *header);
/* What the body of a key frame starts with. */
void frame_write_world(Buffer *out, const char *name, double tick_rate, uint32_t interval);
bool frame_read_header(ByteReader *reader, FrameHeader *header, Error *err);
