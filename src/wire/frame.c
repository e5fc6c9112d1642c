#include "wire/frame.h"

void frame_write_header(Buffer *out, const FrameHeader *header)
{
    const uint8_t start[] = {WIRE_FRAME, WIRE_VERSION, header->encoding,
                             (header->key ? FRAME_KEY : 0) |
                                 (header->mixed_rates ? FRAME_MIXED_RATES : 0)};
    buffer_add(out, start, sizeof start);
    buffer_add_u32(out, header->subscription);
    buffer_add_u32(out, header->epoch);
    buffer_add_u32(out, header->sequence);
    buffer_add(out, &header->tick, sizeof header->tick);
}

void frame_write_world(Buffer *out, const char *name, double tick_rate, uint32_t interval)
{
    write_text(out, name);
    buffer_add(out, &tick_rate, sizeof tick_rate);
    buffer_add_u32(out, interval);
}

bool frame_read_header(ByteReader *reader, FrameHeader *header, Error *err)
{
    uint8_t type = read_u8(reader), version = read_u8(reader);
    uint8_t encoding = read_u8(reader), flags = read_u8(reader);
    *header = (FrameHeader){
        .encoding = encoding, .key = flags & FRAME_KEY, .mixed_rates = flags & FRAME_MIXED_RATES};
    header->subscription = read_u32(reader);
    header->epoch = read_u32(reader);
    header->sequence = read_u32(reader);
    read_into(reader, &header->tick, sizeof header->tick);
    if (reader->failed)
        return FAIL(err, "the frame is shorter than its header");
    if (type != WIRE_FRAME || version != WIRE_VERSION)
        return FAIL(err, "a frame has type %d and version %d, not %d and %d", WIRE_FRAME,
                    WIRE_VERSION, type, version);
    if (encoding > ENCODING_RECIPE || (flags & ~(FRAME_KEY | FRAME_MIXED_RATES)) ||
        (encoding == ENCODING_HAIR && header->mixed_rates))
        return FAIL(err, "the frame has an unknown encoding or flag");
    return (uint64_t)header->tick >> 53 == 0 || FAIL(err, "the frame's tick is out of range");
}
