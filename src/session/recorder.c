#include "session/recorder.h"

#include <string.h>

#include "base/hash.h"
#include "session/stored_input.h"
#include "step/world_hash.h"
#include "wire/fields.h"

enum { MAX_UNWRITTEN = 1 << 20 };

/* A hash costs about as much as a simple tick, and in a log it only tells of a fault. */
enum { LOG_HASH_INTERVAL = 64 };

struct Recorder {
    World *world;
    int64_t hash_interval;
    RecordFile *record_file;
    WorldLog *log; /* in place of that */
    uint32_t track;
    Buffer body, unwritten;
};

static void add_u64(Recorder *recorder, uint64_t value)
{
    buffer_add(&recorder->body, &value, sizeof value);
}

static void close_record(Recorder *recorder, RecordType type)
{
    record_add(&recorder->unwritten,
               (FileRecord){(uint8_t)type, recorder->track, buffer_bytes(&recorder->body)});
    recorder->body.size = 0;
    if (!recorder->log && recorder->unwritten.size > MAX_UNWRITTEN)
        recorder_flush(recorder);
}

Recorder *recorder_new(const char *name, const char *path, const SessionSettings *settings,
                       World *world)
{
    RecordFile *record_file = settings->record_file;
    if (!record_file)
        return NULL;
    Recorder *recorder = memory_new(sizeof *recorder);
    *recorder = (Recorder){world, settings->hash_interval, record_file,
                           .track = record_file_new_track(record_file)};
    const ScriptOptions *options = &settings->script;
    Buffer *body = &recorder->body, limits = {0};
    limits_describe(&options->limits, &limits);
    write_text(body, name);
    write_text(body, path);
    write_text(body, buffer_text(&limits));
    write_varint(body, (uint32_t)options->asset_folder_count);
    for (int i = 0; i < options->asset_folder_count; i++)
        write_text(body, options->asset_folders[i]);
    close_record(recorder, RECORD_WORLD);
    buffer_free(&limits);
    return recorder;
}

Recorder *recorder_new_for_log(WorldLog *log, World *world)
{
    Recorder *recorder = memory_new(sizeof *recorder);
    *recorder = (Recorder){world, LOG_HASH_INTERVAL, .log = log};
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    if (!recorder->log) {
        recorder_add_state(recorder, RECORD_END);
        recorder_flush(recorder);
    }
    buffer_free(&recorder->body);
    buffer_free(&recorder->unwritten);
    free(recorder);
}

/* A model that many worlds and reloads use is stored once. */
static uint64_t store_file(Recorder *recorder, Bytes contents)
{
    uint64_t key = hash_bytes(0, contents.data, contents.size);
    Buffer body = {0};
    buffer_add(&body, &key, sizeof key);
    buffer_add(&body, contents.data, contents.size);
    record_file_append_once(recorder->record_file, key,
                            (FileRecord){RECORD_FILE, 0, buffer_bytes(&body)});
    buffer_free(&body);
    return key;
}

void recorder_add_files(Recorder *recorder, const FileSet *files)
{
    if (!recorder)
        return;
    write_varint(&recorder->body, (uint32_t)files->files.count);
    for (int i = 0; i < files->files.count; i++) {
        write_text(&recorder->body, files->files.items[i].path);
        add_u64(recorder, store_file(recorder, files->files.items[i].contents));
    }
    close_record(recorder, RECORD_COMPILE);
}

void recorder_add_resume(Recorder *recorder, Bytes save, bool edited)
{
    if (!recorder || !save.size)
        return;
    buffer_add_byte(&recorder->body, edited);
    buffer_add(&recorder->body, save.data, save.size);
    close_record(recorder, RECORD_RESUME);
    buffer_free(&recorder->body);
}

void recorder_add_stops(Recorder *recorder, const Script *script, int first)
{
    int count;
    const DisabledCallback *stops = script_stops(script, &count);
    for (int i = first; recorder && i < count; i++) {
        buffer_add_u32(&recorder->body, (uint32_t)stops[i].function);
        add_u64(recorder, (uint64_t)stops[i].call);
        add_u64(recorder, (uint64_t)stops[i].writes);
        buffer_add(&recorder->body, stops[i].state.data, stops[i].state.size);
        close_record(recorder, RECORD_STOP);
    }
}

void recorder_add_state(Recorder *recorder, RecordType type)
{
    if (!recorder)
        return;
    World *world = recorder->world;
    add_u64(recorder, (uint64_t)world->tick);
    if (type != RECORD_TICK || world->tick % recorder->hash_interval == 0)
        add_u64(recorder, world_hash(world));
    close_record(recorder, type);
}

void recorder_add_number(Recorder *recorder, RecordType type, int64_t number)
{
    if (!recorder)
        return;
    add_u64(recorder, (uint64_t)number);
    close_record(recorder, type);
}

void recorder_add_input(Recorder *recorder, RecordType type, const Input *input)
{
    if (!recorder)
        return;
    stored_input_write(input, &recorder->body);
    close_record(recorder, type);
}

void recorder_add_note(Recorder *recorder, const char *key, Bytes value)
{
    if (!recorder)
        return;
    buffer_add(&recorder->body, key, strlen(key) + 1);
    buffer_add(&recorder->body, value.data, value.size);
    close_record(recorder, RECORD_NOTE);
}

void recorder_supersede(Recorder *recorder, RecordType type, Bytes body)
{
    if (!recorder)
        return;
    recorder->unwritten.size = 0;
    record_add(&recorder->unwritten, (FileRecord){(uint8_t)type, recorder->track, body});
}

bool recorder_has_unflushed(const Recorder *recorder)
{
    return recorder && recorder->unwritten.size;
}

void recorder_flush(Recorder *recorder)
{
    if (!recorder_has_unflushed(recorder))
        return;
    Buffer *unwritten = &recorder->unwritten;
    if (recorder->log)
        world_log_append(recorder->log, unwritten);
    else
        record_file_append(recorder->record_file, buffer_bytes(unwritten));
    unwritten->size = 0;
    if (unwritten->capacity > (size_t)2 * MAX_UNWRITTEN)
        buffer_free(unwritten);
}
