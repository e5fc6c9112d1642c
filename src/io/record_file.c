#include "io/record_file.h"

#include <string.h>

#include "base/checksum.h"
#include "base/memory.h"
#include "base/version.h"

static const char MAGIC[8] = {'A', 'N', 'I', 'M', 'D', 'R', 'E', 'C'};

enum { FORMAT_VERSION = 1, SUM_SIZE = 4, HEADER_SIZE = 16 + SUM_SIZE, HEAD_SIZE = 9 + SUM_SIZE };

enum { TRACK_OFFSET = 5 };

static void add_sum(Buffer *out, size_t start)
{
    buffer_add_u32(out, checksum_crc32(0, out->data + start, out->size - start));
}

void record_add_header(Buffer *out)
{
    size_t start = out->size;
    buffer_add(out, MAGIC, sizeof MAGIC);
    buffer_add_u32(out, FORMAT_VERSION);
    buffer_add_u32(out, SIMULATION_VERSION);
    add_sum(out, start);
}

/* The size has a checksum of its own, or damage to it could pass for a recording cut short. */
void record_add(Buffer *out, FileRecord record)
{
    size_t start = out->size;
    buffer_add_u32(out, (uint32_t)record.body.size);
    buffer_add_byte(out, record.type);
    buffer_add_u32(out, record.track);
    add_sum(out, start);
    buffer_add(out, record.body.data, record.body.size);
    add_sum(out, start + HEAD_SIZE);
}

void record_set_track(uint8_t *record, uint32_t track)
{
    memcpy(record + TRACK_OFFSET, &track, sizeof track);
    uint32_t sum = checksum_crc32(0, record, HEAD_SIZE - SUM_SIZE);
    memcpy(record + HEAD_SIZE - SUM_SIZE, &sum, sizeof sum);
}

static uint32_t u32_at(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Whether the last of `size` bytes are the checksum of the others. */
static bool is_sound(const uint8_t *data, size_t size)
{
    return checksum_crc32(0, data, size - SUM_SIZE) == u32_at(data + size - SUM_SIZE);
}

bool record_file_could_start(Bytes bytes)
{
    size_t size = MIN(bytes.size, sizeof MAGIC);
    return !size || memcmp(bytes.data, MAGIC, size) == 0 ||
           memcmp(bytes.data, (char[sizeof MAGIC]){0}, size) == 0;
}

bool record_file_open(RecordReader *reader, Bytes bytes, Error *err)
{
    if (bytes.size < sizeof MAGIC || memcmp(bytes.data, MAGIC, sizeof MAGIC) != 0)
        return FAIL(err, "is %s; 'animd serve --record' makes one",
                    bytes.size ? "not a recording" : "empty, and so not a recording");
    if (bytes.size < HEADER_SIZE || !is_sound(bytes.data, HEADER_SIZE))
        return FAIL(err, "is damaged: its header is cut short or fails its checksum");
    if (u32_at(bytes.data + 8) != FORMAT_VERSION)
        return FAIL(err,
                    "is a recording of format %u, and this animd reads format %d; upgrade animd",
                    u32_at(bytes.data + 8), FORMAT_VERSION);
    *reader = (RecordReader){u32_at(bytes.data + 12), bytes.size,
                             .rest = {bytes.data + HEADER_SIZE, bytes.size - HEADER_SIZE}};
    return true;
}

/* After a power cut, a file may end in zeroes where its last writes should be. They then take in
 * the whole of the checksum that failed, which ends at `end`. */
static RecordRead judge_failure(Bytes rest, size_t end)
{
    for (size_t at = end - SUM_SIZE; at < rest.size; at++) {
        if (rest.data[at])
            return RECORD_FILE_DAMAGED;
    }
    return RECORD_FILE_CUT_OFF;
}

RecordRead record_file_read(RecordReader *reader, FileRecord *record)
{
    Bytes rest = reader->rest;
    if (rest.size < HEAD_SIZE)
        return rest.size ? RECORD_FILE_CUT_OFF : RECORD_FILE_END;
    if (!is_sound(rest.data, HEAD_SIZE))
        return judge_failure(rest, HEAD_SIZE);
    size_t body_size = u32_at(rest.data), size = HEAD_SIZE + body_size + SUM_SIZE;
    if (rest.size < size)
        return RECORD_FILE_CUT_OFF;
    if (!is_sound(rest.data + HEAD_SIZE, body_size + SUM_SIZE))
        return judge_failure(rest, size);
    *record = (FileRecord){
        rest.data[4], u32_at(rest.data + TRACK_OFFSET), {rest.data + HEAD_SIZE, body_size}};
    reader->rest = (Bytes){rest.data + size, rest.size - size};
    return RECORD_FILE_RECORD;
}

bool record_file_skip(RecordReader *reader, uint32_t *track)
{
    Bytes rest = reader->rest;
    size_t at =
        is_sound(rest.data, HEAD_SIZE) ? HEAD_SIZE + (size_t)u32_at(rest.data) + SUM_SIZE : 1;
    while (at + HEAD_SIZE <= rest.size && !is_sound(rest.data + at, HEAD_SIZE))
        at++;
    if (at + HEAD_SIZE > rest.size)
        return false;
    reader->rest = (Bytes){rest.data + at, rest.size - at};
    *track = u32_at(reader->rest.data + TRACK_OFFSET);
    return true;
}
