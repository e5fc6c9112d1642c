#include "io/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/memory.h"
#include "base/version.h"
#include "io/file.h"

static const char MAGIC[8] = {'A', 'N', 'I', 'M', 'D', 'R', 'E', 'C'};

enum { FORMAT_VERSION = 1, SUM_SIZE = 4, HEADER_SIZE = 16 + SUM_SIZE, HEAD_SIZE = 9 + SUM_SIZE };

struct RecordFile {
    int file;
    char *path;
    void (*report)(const char *message);
    pthread_mutex_t lock;
    uint32_t last_track;
    LIST(uint64_t) keys;
    Error failure; /* empty until a write fails */
};

static void add_sum(Buffer *out, size_t start)
{
    buffer_add_u32(out, checksum_crc32(0, out->data + start, out->size - start));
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

/* Nothing is written after a failure, so the file stays a recording that was cut off there. */
static void write_all(RecordFile *record_file, Bytes bytes)
{
    while (bytes.size && !record_file->failure.message[0]) {
        ssize_t written = write(record_file->file, bytes.data, bytes.size);
        if (written >= 0) {
            bytes = (Bytes){bytes.data + written, bytes.size - (size_t)written};
        } else if (errno != EINTR) {
            error_format(&record_file->failure,
                         "cannot write %.500s: %s, so the recording ends here", record_file->path,
                         strerror(errno));
            record_file->report(record_file->failure.message);
        }
    }
}

static bool check_unused(int file, Error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return FAIL(err, "%s", strerror(errno));
    if (S_ISREG(status.st_mode) &&
        (status.st_size > 0 || (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)))
        return FAIL(err, "it exists, and is never overwritten; remove it or choose another name");
    return true;
}

RecordFile *record_file_create(const char *path, void (*report)(const char *message), Error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (file < 0 ? !file_fail_to_create(path, err) : !check_unused(file, err)) {
        error_prepend(err, "cannot record to %.500s: ", path);
        if (file >= 0)
            close(file);
        return NULL;
    }
    /* Reaching the limit on a file's size is then a write that fails, and not the end. */
    signal(SIGXFSZ, SIG_IGN);
    RecordFile *record_file = memory_new(sizeof *record_file);
    *record_file = (RecordFile){file, memory_copy_text(path), .report = report};
    pthread_mutex_init(&record_file->lock, NULL);
    Buffer header = {0};
    buffer_add(&header, MAGIC, sizeof MAGIC);
    buffer_add_u32(&header, FORMAT_VERSION);
    buffer_add_u32(&header, SIMULATION_VERSION);
    add_sum(&header, 0);
    write_all(record_file, buffer_bytes(&header));
    buffer_free(&header);
    return record_file;
}

bool record_file_close(RecordFile *record_file, bool keep, Error *err)
{
    bool whole = !record_file->failure.message[0] || FAIL(err, "%s", record_file->failure.message);
    /* A pipe can be neither synced nor emptied. */
    if ((keep ? fsync(record_file->file) : ftruncate(record_file->file, 0)) != 0 && errno != EINVAL)
        whole = FAIL(err, "cannot write %.500s: %s", record_file->path, strerror(errno));
    close(record_file->file);
    pthread_mutex_destroy(&record_file->lock);
    free(record_file->keys.items);
    free(record_file->path);
    free(record_file);
    return whole;
}

uint32_t record_file_new_track(RecordFile *record_file)
{
    pthread_mutex_lock(&record_file->lock);
    uint32_t track = ++record_file->last_track;
    pthread_mutex_unlock(&record_file->lock);
    return track;
}

void record_file_append(RecordFile *record_file, Bytes records)
{
    pthread_mutex_lock(&record_file->lock);
    write_all(record_file, records);
    pthread_mutex_unlock(&record_file->lock);
}

void record_file_append_once(RecordFile *record_file, uint64_t key, FileRecord record)
{
    pthread_mutex_lock(&record_file->lock);
    int known = 0;
    while (known < record_file->keys.count && record_file->keys.items[known] != key)
        known++;
    if (known == record_file->keys.count) {
        LIST_PUSH(record_file->keys, key);
        Buffer framed = {0};
        record_add(&framed, record);
        write_all(record_file, buffer_bytes(&framed));
        buffer_free(&framed);
    }
    pthread_mutex_unlock(&record_file->lock);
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
    *record = (FileRecord){rest.data[4], u32_at(rest.data + 5), {rest.data + HEAD_SIZE, body_size}};
    reader->rest = (Bytes){rest.data + size, rest.size - size};
    return RECORD_FILE_RECORD;
}

static bool map_open_file(int file, Bytes *bytes, Error *err)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return FAIL(err, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "is not a regular file");
    size_t size = (size_t)status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (data == MAP_FAILED)
        return FAIL(err, "%s", strerror(errno));
    *bytes = (Bytes){data, size};
    return true;
}

bool record_file_map(const char *path, Bytes *bytes, Error *err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool mapped = map_open_file(file, bytes, err);
    if (file >= 0)
        close(file);
    return mapped;
}

void record_file_unmap(Bytes bytes)
{
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}
