#include "io/journal.h"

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

struct Journal {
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
void record_add(Buffer *out, JournalRecord record)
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
static void write_all(Journal *journal, Bytes bytes)
{
    while (bytes.size && !journal->failure.message[0]) {
        ssize_t written = write(journal->file, bytes.data, bytes.size);
        if (written >= 0) {
            bytes = (Bytes){bytes.data + written, bytes.size - (size_t)written};
        } else if (errno != EINTR) {
            error_format(&journal->failure, "cannot write %.500s: %s, so the recording ends here",
                         journal->path, strerror(errno));
            journal->report(journal->failure.message);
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

Journal *journal_create(const char *path, void (*report)(const char *message), Error *err)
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
    Journal *journal = memory_new(sizeof *journal);
    *journal = (Journal){file, memory_copy_text(path), .report = report};
    pthread_mutex_init(&journal->lock, NULL);
    Buffer header = {0};
    buffer_add(&header, MAGIC, sizeof MAGIC);
    buffer_add_u32(&header, FORMAT_VERSION);
    buffer_add_u32(&header, SIMULATION_VERSION);
    add_sum(&header, 0);
    write_all(journal, buffer_bytes(&header));
    buffer_free(&header);
    return journal;
}

bool journal_close(Journal *journal, bool keep, Error *err)
{
    bool whole = !journal->failure.message[0] || FAIL(err, "%s", journal->failure.message);
    /* A pipe can be neither synced nor emptied. */
    if ((keep ? fsync(journal->file) : ftruncate(journal->file, 0)) != 0 && errno != EINVAL)
        whole = FAIL(err, "cannot write %.500s: %s", journal->path, strerror(errno));
    close(journal->file);
    pthread_mutex_destroy(&journal->lock);
    free(journal->keys.items);
    free(journal->path);
    free(journal);
    return whole;
}

uint32_t journal_new_track(Journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    uint32_t track = ++journal->last_track;
    pthread_mutex_unlock(&journal->lock);
    return track;
}

void journal_append(Journal *journal, Bytes records)
{
    pthread_mutex_lock(&journal->lock);
    write_all(journal, records);
    pthread_mutex_unlock(&journal->lock);
}

void journal_append_once(Journal *journal, uint64_t key, JournalRecord record)
{
    pthread_mutex_lock(&journal->lock);
    int known = 0;
    while (known < journal->keys.count && journal->keys.items[known] != key)
        known++;
    if (known == journal->keys.count) {
        LIST_PUSH(journal->keys, key);
        Buffer framed = {0};
        record_add(&framed, record);
        write_all(journal, buffer_bytes(&framed));
        buffer_free(&framed);
    }
    pthread_mutex_unlock(&journal->lock);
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

bool journal_open(JournalReader *reader, Bytes bytes, Error *err)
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
    *reader = (JournalReader){u32_at(bytes.data + 12), bytes.size,
                              .rest = {bytes.data + HEADER_SIZE, bytes.size - HEADER_SIZE}};
    return true;
}

/* After a power cut, a file may end in zeroes where its last writes should be. They then take in
 * the whole of the checksum that failed, which ends at `end`. */
static JournalRead judge_failure(Bytes rest, size_t end)
{
    for (size_t at = end - SUM_SIZE; at < rest.size; at++) {
        if (rest.data[at])
            return JOURNAL_DAMAGED;
    }
    return JOURNAL_CUT_OFF;
}

JournalRead journal_read(JournalReader *reader, JournalRecord *record)
{
    Bytes rest = reader->rest;
    if (rest.size < HEAD_SIZE)
        return rest.size ? JOURNAL_CUT_OFF : JOURNAL_END;
    if (!is_sound(rest.data, HEAD_SIZE))
        return judge_failure(rest, HEAD_SIZE);
    size_t body_size = u32_at(rest.data), size = HEAD_SIZE + body_size + SUM_SIZE;
    if (rest.size < size)
        return JOURNAL_CUT_OFF;
    if (!is_sound(rest.data + HEAD_SIZE, body_size + SUM_SIZE))
        return judge_failure(rest, size);
    *record =
        (JournalRecord){rest.data[4], u32_at(rest.data + 5), {rest.data + HEAD_SIZE, body_size}};
    reader->rest = (Bytes){rest.data + size, rest.size - size};
    return JOURNAL_RECORD;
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

bool journal_map(const char *path, Bytes *bytes, Error *err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool mapped = map_open_file(file, bytes, err);
    if (file >= 0)
        close(file);
    return mapped;
}

void journal_unmap(Bytes bytes)
{
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}
