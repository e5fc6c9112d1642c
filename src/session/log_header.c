#include "session/log_header.h"

#include <string.h>

#include "base/checksum.h"
#include "base/memory.h"

static const char MAGIC[] = "ANIMDWAL";

enum { FORMAT = 1, MAGIC_SIZE = sizeof MAGIC - 1, SUMMED_SIZE = LOG_HEADER_SIZE - 4 };

_Static_assert(SUMMED_SIZE == MAGIC_SIZE + 4 + sizeof(LogPoint), "a point is stored as it lies");

void log_header_write(LogPoint start, Buffer *out)
{
    buffer_add(out, MAGIC, MAGIC_SIZE);
    buffer_add_u32(out, FORMAT);
    buffer_add(out, &start, sizeof start);
    buffer_add_u32(out, checksum_crc32(0, out->data + out->size - SUMMED_SIZE, SUMMED_SIZE));
}

bool log_header_read(Bytes file, LogPoint from, uint64_t *start, Bytes *rest, Error *err)
{
    uint32_t format, checksum;
    LogPoint first;
    if (file.size < LOG_HEADER_SIZE || !bytes_start_with(file, MAGIC))
        return FAIL(err, "the log is damaged, or is no log: it does not begin with a header");
    memcpy(&format, file.data + MAGIC_SIZE, sizeof format);
    memcpy(&first, file.data + MAGIC_SIZE + sizeof format, sizeof first);
    memcpy(&checksum, file.data + SUMMED_SIZE, sizeof checksum);
    if (checksum != checksum_crc32(0, file.data, SUMMED_SIZE))
        return FAIL(err, "the log is damaged: its header fails its checksum");
    if (format != FORMAT)
        return FAIL(err, "the log has format %u, and this animd reads format %d; upgrade animd",
                    format, FORMAT);
    if (first.id != from.id || first.position > from.position)
        return FAIL(err, "the log belongs to %s save; remove it to go on from this one",
                    first.id != from.id ? "another" : "a later");
    size_t skipped =
        LOG_HEADER_SIZE + MIN(from.position - first.position, file.size - LOG_HEADER_SIZE);
    *start = first.position;
    *rest = (Bytes){file.data + skipped, file.size - skipped};
    return true;
}
