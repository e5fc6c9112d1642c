#include "os/record_writer.h"

#include <string.h>

#include "base/path.h"
#include "os/file.h"
#include "os/mutex.h"

struct RecordFile {
    AppendFile file;
    char *path;
    void (*report)(const char *message);
    Mutex lock;
    uint32_t last_track;
    LIST(uint64_t) keys;
    Error failure;           /* empty until a write fails */
    _Atomic bool has_failed; /* the same, without the lock, which a write may hold for long */
};

/* Nothing is written after a failure, so the file stays a recording that was cut off there. */
static void write_all(RecordFile *record_file, Bytes bytes)
{
    Error *failure = &record_file->failure;
    if (failure->message[0] || append_file_write(record_file->file, bytes, failure))
        return;
    error_prepend(failure, "cannot write %.500s: ", record_file->path);
    error_append(failure, ", so the recording ends here");
    record_file->has_failed = true;
    record_file->report(failure->message);
}

static bool is_recording(const char *path)
{
    Bytes bytes = {0};
    bool is = file_map(path, &bytes, &(Error){0}) && record_file_could_start(bytes);
    file_unmap(bytes);
    return is;
}

/* "match.rec" is followed by "match.2.rec". */
static const char *numbered_path(Arena *arena, const char *path, int number)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    const char *ending = dot && dot != name ? dot : name + strlen(name);
    return arena_format(arena, "%.*s.%d%s", (int)(ending - path), path, number, ending);
}

/* A path that holds anything but a recording is a mistake, and not the trace of an earlier run. */
static char *create_unused(AppendFile *file, const char *path, Error *err)
{
    Arena arena = {0};
    const char *tried = path;
    bool created, taken;
    for (int number = 2; !(created = append_file_create(file, tried, &taken, err)); number++) {
        if (!taken || (tried == path && !is_recording(path)))
            break;
        tried = numbered_path(&arena, path, number);
    }
    char *chosen = created ? memory_copy_text(tried) : NULL;
    if (!created)
        error_prepend(err, "cannot record to %.500s: ", tried);
    arena_free(&arena);
    return chosen;
}

RecordFile *record_file_create(const char *path, void (*report)(const char *message), Error *err)
{
    AppendFile file;
    char *chosen = create_unused(&file, path, err);
    if (!chosen)
        return NULL;
    RecordFile *record_file = memory_new(sizeof *record_file);
    *record_file = (RecordFile){file, chosen, .report = report};
    mutex_init(&record_file->lock);
    Buffer header = {0};
    record_add_header(&header);
    write_all(record_file, buffer_bytes(&header));
    buffer_free(&header);
    return record_file;
}

bool record_file_close(RecordFile *record_file, bool keep, Error *err)
{
    bool whole = !record_file->failure.message[0] || FAIL(err, "%s", record_file->failure.message);
    if (!append_file_close(record_file->file, keep, err))
        whole = FAIL_IN(err, "cannot write %.500s: ", record_file->path);
    mutex_free(&record_file->lock);
    free(record_file->keys.items);
    free(record_file->path);
    free(record_file);
    return whole;
}

const char *record_file_path(const RecordFile *record_file)
{
    return record_file->path;
}

bool record_file_has_failed(const RecordFile *record_file)
{
    return record_file->has_failed;
}

uint32_t record_file_new_track(RecordFile *record_file)
{
    mutex_lock(&record_file->lock);
    uint32_t track = ++record_file->last_track;
    mutex_unlock(&record_file->lock);
    return track;
}

void record_file_append(RecordFile *record_file, Bytes records)
{
    mutex_lock(&record_file->lock);
    write_all(record_file, records);
    mutex_unlock(&record_file->lock);
}

void record_file_append_once(RecordFile *record_file, uint64_t key, FileRecord record)
{
    mutex_lock(&record_file->lock);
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
    mutex_unlock(&record_file->lock);
}
