#include "scheduler/log_file.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "os/file.h"
#include "os/log.h"
#include "os/mutex.h"
#include "session/log_header.h"
#include "session/log_tail.h"
#include "session/session_log.h"

/* For bytes that nothing waits for, and after a failure. */
static const uint64_t WRITE_DELAY = 50000000, RETRY_DELAY = 250000000;

/* A write that takes this long stops holding up other messages, and then counts as a failure. */
static const uint64_t SLOW_WRITE = 2000000000, STALLED_WRITE = 30000000000;

/* Bytes stay in memory until they are synced, since a sync that fails may have dropped them. */
enum { MAX_UNSYNCED = 1 << 20 };

/* A sync that makes a file longer has to write the file system's own blocks too. So a file that is
 * past the first size grows by a quarter at a time, but no more than the second, in zeroes. */
enum { MIN_PADDED_SIZE = 16 << 10, MAX_PADDING = 256 << 10 };

typedef struct {
    Job job;
    LogFile *file;
    atomic_bool posted;
} WriteJob;

struct LogFile {
    LogDisk *disk;
    char *path, *world;
    WorldLog *log;
    atomic_int references;
    WriteJob urgent, delayed;
    atomic_bool failing;
    _Atomic uint64_t writing_since; /* or 0 */
    Mutex lock;                     /* guards the rest, and the file */
    enum {
        LOG_FILE_UNSAVED, /* the world has no save yet */
        LOG_FILE_ABSENT,  /* whatever is at the path is of no use */
        LOG_FILE_PRESENT,
        LOG_FILE_UNCERTAIN, /* replacing it failed, so nothing is added until the next save */
        LOG_FILE_CLOSED
    } state;
    uint64_t start, synced, written; /* positions */
    uint64_t on_disk;                /* as `synced`, but only if this process has synced the file */
    uint64_t padded; /* the file has zeroes from `written` to here; 0 if anything may follow that */
};

static bool map_log(const char *path, LogPoint from, Bytes *mapped, uint64_t *start, Bytes *rest,
                    Error *err)
{
    *mapped = (Bytes){0};
    return (file_map(path, mapped, err) && log_header_read(*mapped, from, start, rest, err)) ||
           FAIL_IN(err, "%.300s: ", path);
}

bool log_file_read(const char *path, LogPoint from, Bytes *mapped, Bytes *rest, Error *err)
{
    *mapped = *rest = (Bytes){0};
    if (!file_stamp(path))
        return true;
    if (!map_log(path, from, mapped, &(uint64_t){0}, rest, err))
        return false;
    *rest = log_tail_trim(*mapped, *rest);
    return true;
}

static void release(LogFile *file)
{
    if (atomic_fetch_sub(&file->references, 1) > 1)
        return;
    world_log_release(file->log);
    mutex_free(&file->lock);
    free(file->path);
    free(file->world);
    free(file);
}

static void post(LogFile *file, WriteJob *write_job, uint64_t delay)
{
    if (atomic_exchange(&write_job->posted, true))
        return;
    atomic_fetch_add(&file->references, 1);
    if (delay)
        threads_post_at(file->disk->threads, &write_job->job, clock_now() + delay);
    else
        threads_post(file->disk->threads, &write_job->job);
}

static void wake(void *context, bool awaited)
{
    LogFile *file = context;
    if (file->failing)
        post(file, &file->delayed, RETRY_DELAY);
    else if (awaited)
        post(file, &file->urgent, 0);
    else
        post(file, &file->delayed, WRITE_DELAY);
}

static void note_failure(LogFile *file, const Error *err)
{
    Error text = *err;
    error_append(&text, "; changes are refused until it can be written");
    if (!atomic_exchange(&file->failing, true))
        log_for_world(file->world, LOG_ERROR, text.message);
    world_log_fail(file->log, err);
}

static void note_durable(LogFile *file, uint64_t position)
{
    file->synced = MAX(file->synced, position);
    file->written = MAX(file->written, position);
    if (atomic_exchange(&file->failing, false))
        log_for_world(file->world, LOG_INFO, "its log can be written again");
    world_log_stored(file->log, position);
}

/* `whole` has the header. */
static bool replace(LogFile *file, uint64_t start, const Buffer *whole, Error *err)
{
    bool replaced = file_write(file->path, buffer_bytes(whole), err);
    if (replaced) {
        file->state = LOG_FILE_PRESENT;
        file->start = start;
        file->on_disk = file->padded = start + whole->size - LOG_HEADER_SIZE;
    }
    return replaced;
}

static bool append(LogFile *file, LogSpan span, Buffer *bytes, bool syncs, Error *err)
{
    if (bytes->size && span.start == file->on_disk)
        log_tail_flag(bytes->data);
    uint64_t size = span.end - file->start;
    if (syncs && span.end > file->padded && size > MIN_PADDED_SIZE && !file->failing) {
        size_t padding = MIN(size / 4, (uint64_t)MAX_PADDING);
        memset(buffer_reserve(bytes, padding), 0, padding);
        bytes->size += padding;
    }
    FilePatch patch = {LOG_HEADER_SIZE + span.start - file->start, buffer_bytes(bytes),
                       .truncates = !file->padded, .syncs = syncs};
    bool done = file_patch(file->path, patch, err);
    file->padded = done ? MAX(file->padded, span.start + bytes->size) : 0;
    if (done && syncs)
        file->on_disk = span.end;
    return done;
}

static void write_queued(LogFile *file, bool awaited)
{
    if ((file->state != LOG_FILE_ABSENT && file->state != LOG_FILE_PRESENT) ||
        world_log_end(file->log) == file->synced)
        return;
    Buffer bytes = {0};
    Error err;
    bool is_new = file->state == LOG_FILE_ABSENT;
    if (is_new)
        log_header_write((LogPoint){world_log_id(file->log), file->written}, &bytes);
    LogSpan span = world_log_read(file->log, file->written, &bytes);
    assert(span.start == file->written);
    bool settles = awaited || span.awaited || is_new || file->failing || !file->disk->sync ||
                   span.end - file->synced > MAX_UNSYNCED;
    file->writing_since = clock_now();
    bool done = is_new ? replace(file, span.start, &bytes, &err)
                       : append(file, span, &bytes, settles && file->disk->sync, &err);
    file->writing_since = 0;
    buffer_free(&bytes);
    file->written = done ? span.end : file->synced;
    if (!done) {
        note_failure(file, &err);
        post(file, &file->delayed, RETRY_DELAY);
    } else if (settles) {
        note_durable(file, span.end);
    }
}

static void run_write(Job *job)
{
    WriteJob *write_job = CONTAINER_OF(job, WriteJob, job);
    LogFile *file = write_job->file;
    mutex_lock(&file->lock);
    write_job->posted = false;
    write_queued(file, false);
    mutex_unlock(&file->lock);
    release(file);
}

/* A recovered world's file goes on after its last whole record. One that ends before that place has
 * been overtaken by the save. */
static void find_end(LogFile *file, LogPoint origin)
{
    Bytes mapped, rest;
    bool reaches = map_log(file->path, origin, &mapped, &file->start, &rest, &(Error){0}) &&
                   origin.position - file->start <= mapped.size - LOG_HEADER_SIZE;
    file_unmap(mapped);
    file->state = reaches ? LOG_FILE_PRESENT : LOG_FILE_ABSENT;
    file->synced = file->written = origin.position;
}

LogFile *log_file_start(LogDisk *disk, const char *path, Session *session)
{
    LogFile *file = memory_new(sizeof *file);
    *file = (LogFile){disk,
                      memory_copy_text(path),
                      memory_copy_text(session->name),
                      .references = 1,
                      .urgent = {{.run = run_write}, .file = file},
                      .delayed = {{.run = run_write}, .file = file}};
    mutex_init(&file->lock);
    mutex_lock(&file->lock);
    if (session->log_origin.id)
        find_end(file, session->log_origin);
    session_start_log(session, (LogStore){file, wake});
    file->log = world_log_retain(session->log);
    mutex_unlock(&file->lock);
    return file;
}

void log_file_poll(LogFile *file)
{
    uint64_t since = file->writing_since, waited = since ? clock_now() - since : 0;
    Error err;
    if (waited > STALLED_WRITE) {
        error_format(&err, "cannot write %.500s: the disk does not answer", file->path);
        note_failure(file, &err);
    } else if (waited > SLOW_WRITE) {
        world_log_delay(file->log);
    }
}

void log_file_sync(LogFile *file)
{
    mutex_lock(&file->lock);
    write_queued(file, true);
    mutex_unlock(&file->lock);
}

bool log_file_prepare(LogFile *file, Error *err)
{
    mutex_lock(&file->lock);
    bool is_stale = file->state == LOG_FILE_UNSAVED && file_stamp(file->path);
    mutex_unlock(&file->lock);
    return !is_stale || file_remove(file->path, err);
}

static bool keep_from(LogFile *file, uint64_t position, Error *err)
{
    Bytes mapped, rest;
    Buffer whole = {0};
    LogPoint from = {world_log_id(file->log), position};
    size_t size = file->written - position;
    bool kept = map_log(file->path, from, &mapped, &(uint64_t){0}, &rest, err) &&
                (rest.size >= size || FAIL(err, "%.300s has been cut short", file->path));
    if (kept) {
        log_header_write(from, &whole);
        buffer_add(&whole, rest.data, size);
        kept = replace(file, position, &whole, err);
    }
    file_unmap(mapped);
    buffer_free(&whole);
    return kept;
}

/* A file that cannot be removed does no harm, since it ends before the save. */
void log_file_cut(LogFile *file, uint64_t position)
{
    Error err;
    mutex_lock(&file->lock);
    assert(file->state != LOG_FILE_CLOSED);
    note_durable(file, position);
    if (file->written == position) {
        file->state = LOG_FILE_ABSENT;
        if (file_stamp(file->path))
            file_remove(file->path, &err);
    } else if (keep_from(file, position, &err)) {
        note_durable(file, file->written);
    } else {
        file->state = LOG_FILE_UNCERTAIN;
        note_failure(file, &err);
    }
    write_queued(file, false);
    mutex_unlock(&file->lock);
}

void log_file_note_unsaved(LogFile *file, const Error *err)
{
    mutex_lock(&file->lock);
    if (file->state == LOG_FILE_UNSAVED)
        note_failure(file, err);
    mutex_unlock(&file->lock);
}

void log_file_remove(LogFile *file, const Error *failure)
{
    mutex_lock(&file->lock);
    file->state = LOG_FILE_CLOSED;
    if (failure)
        world_log_fail(file->log, failure);
    else if (file_stamp(file->path))
        file_remove(file->path, &(Error){0});
    world_log_close(file->log, !failure);
    mutex_unlock(&file->lock);
}

void log_file_close(LogFile *file)
{
    mutex_lock(&file->lock);
    file->state = LOG_FILE_CLOSED;
    world_log_close(file->log, false);
    mutex_unlock(&file->lock);
    release(file);
}
