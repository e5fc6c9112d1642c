#include "session/log_tail.h"

#include "base/memory.h"
#include "io/record_file.h"

/* No disk writes less than a sector at a time. */
enum { SECTOR_SIZE = 512, TRACK_AFTER_SYNC = 1 };

void log_tail_flag(uint8_t *record)
{
    record_set_track(record, TRACK_AFTER_SYNC);
}

static bool is_zeroes(Bytes file, size_t from, size_t to)
{
    while (from < to && !file.data[from])
        from++;
    return from == to;
}

/* A sector that a write did not reach has zeroes from where that write began. */
static bool has_hole(Bytes file, size_t from, size_t to)
{
    for (size_t end; from < to; from = end) {
        end = MIN(from - from % SECTOR_SIZE + SECTOR_SIZE, file.size);
        if (is_zeroes(file, from, end))
            return true;
    }
    return false;
}

static bool is_unsynced_hole(Bytes file, RecordReader reader)
{
    size_t failed = file.size - reader.rest.size;
    uint32_t track;
    if (!record_file_skip(&reader, &track) || !has_hole(file, failed, file.size - reader.rest.size))
        return false;
    while (track != TRACK_AFTER_SYNC) {
        if (!record_file_skip(&reader, &track))
            return true;
    }
    return false;
}

Bytes log_tail_trim(Bytes file, Bytes records)
{
    RecordReader reader = {.rest = records};
    RecordRead read;
    while ((read = record_file_read(&reader, &(FileRecord){0})) == RECORD_FILE_RECORD)
        continue;
    size_t whole = records.size - reader.rest.size;
    if (is_zeroes(reader.rest, 0, reader.rest.size))
        records.size = whole;
    else if (read == RECORD_FILE_DAMAGED && is_unsynced_hole(file, reader))
        records.size = whole + 1;
    return records;
}
