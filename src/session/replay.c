#include "session/replay.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/version.h"
#include "session/recording.h"
#include "session/world_replay.h"

struct Replay {
    ReplayShared shared;
    RecordReader reader;
    ReplayState state;
    LIST(WorldReplay *) worlds;
    LIST(char *) skipped; /* the names of other worlds than the one asked for */
    Session *served;
};

Replay *replay_new(Bytes recording, const ReplaySettings *settings, Error *err)
{
    RecordReader reader;
    if (!record_file_open(&reader, recording, err))
        return NULL;
    Replay *replay = memory_new(sizeof *replay);
    *replay = (Replay){{*settings, .comparable = reader.simulation_version == SIMULATION_VERSION},
                       .reader = reader};
    return replay;
}

void replay_free(Replay *replay)
{
    for (int i = 0; i < replay->worlds.count; i++)
        world_replay_free(replay->worlds.items[i]);
    for (int i = 0; i < replay->skipped.count; i++)
        free(replay->skipped.items[i]);
    free(replay->worlds.items);
    free(replay->skipped.items);
    free(replay->shared.files.items);
    free(replay);
}

static bool store_file(Replay *replay, FileRecord record, Error *err)
{
    StoredFile file = {.contents = record.body};
    if (!bytes_take(&file.contents, &file.key, sizeof file.key))
        return FAIL(err, "a record is malformed");
    LIST_PUSH(replay->shared.files, file);
    return true;
}

static bool add_world(Replay *replay, FileRecord record, Error *err)
{
    const char *wanted = replay->shared.settings.world;
    WorldReplay *replayed = world_replay_new(&replay->shared, record, err);
    if (!replayed)
        return false;
    if (!wanted || (!replay->worlds.count && strcmp(replayed->result.name, wanted) == 0)) {
        LIST_PUSH(replay->worlds, replayed);
        return true;
    }
    LIST_PUSH(replay->skipped, memory_copy_text(replayed->result.name));
    world_replay_free(replayed);
    return true;
}

/* Tracks are numbered roughly in order of starting, so the first try nearly always finds it. */
static WorldReplay *world_of_track(const Replay *replay, uint32_t track)
{
    uint32_t count = (uint32_t)replay->worlds.count;
    for (uint32_t i = 0; i < count; i++) {
        WorldReplay *replayed = replay->worlds.items[(track - 1 + i) % count];
        if (replayed->track == track)
            return replayed;
    }
    return NULL;
}

static bool play(Replay *replay, FileRecord record, bool *moved, Error *err)
{
    if (record.type == RECORD_FILE)
        return store_file(replay, record, err);
    if (record.type == RECORD_WORLD)
        return add_world(replay, record, err);
    WorldReplay *replayed = world_of_track(replay, record.track);
    if (!replayed)
        return replay->shared.settings.world || FAIL(err, "a record is about no known world");
    *moved = record.type == RECORD_TICK || (record.type == RECORD_LOAD && !replayed->session);
    return world_replay_play(replayed, record, err) ||
           FAIL_IN(err, "world '%.255s', after tick %" PRId64 ": ", replayed->result.name,
                   replayed->result.tick);
}

static bool check_ending(const Replay *replay, RecordRead how, Error *err)
{
    const char *wanted = replay->shared.settings.world;
    if (how == RECORD_FILE_DAMAGED)
        return FAIL(err, "is damaged: the record at byte %zu fails its checksum",
                    replay->reader.size - replay->reader.rest.size);
    if (wanted && !replay->worlds.count && replay->skipped.count)
        return names_report((const char *const *)replay->skipped.items, replay->skipped.count,
                            "world", wanted, err);
    for (int i = 0; i < replay->worlds.count; i++) {
        if (replay->worlds.items[i]->session || replay->worlds.items[i]->result.ended)
            return true;
    }
    return FAIL(err, "ends before any world has started");
}

ReplayState replay_advance(Replay *replay, Error *err)
{
    for (bool moved = false; !moved && replay->state == REPLAY_RUNNING;) {
        FileRecord record;
        RecordRead read = record_file_read(&replay->reader, &record);
        bool fine = read == RECORD_FILE_RECORD ? play(replay, record, &moved, err)
                                               : check_ending(replay, read, err);
        if (!fine)
            replay->state = REPLAY_FAILED;
        else if (read != RECORD_FILE_RECORD)
            replay->state = read == RECORD_FILE_END ? REPLAY_ENDED : REPLAY_CUT_OFF;
    }
    return replay->state;
}

double replay_progress(const Replay *replay)
{
    return 1 - (double)replay->reader.rest.size / (double)replay->reader.size;
}

const ReplayResult *replay_result(const Replay *replay, int index)
{
    return index < replay->worlds.count ? &replay->worlds.items[index]->result : NULL;
}

static void add_count(Buffer *out, int64_t count, const char *one, const char *many)
{
    buffer_add_format(out, "%" PRId64 " %s", count, count == 1 ? one : many);
}

static void describe_difference(const ReplayResult *result, Buffer *out)
{
    buffer_add_format(out, "differs at tick %" PRId64, result->first_different);
    if (result->last_agreed + 1 < result->first_different)
        buffer_add_format(out, ", the first with a hash since tick %" PRId64, result->last_agreed);
}

void replay_describe(const Replay *replay, const ReplayResult *result, Buffer *out)
{
    text_add_printable(out, result->name);
    buffer_add_text(out, ": ");
    if (result->differs)
        describe_difference(result, out);
    else if (replay->shared.comparable)
        buffer_add_text(out, "agrees");
    else
        buffer_add_format(out,
                          "hashes cannot be compared, since it was recorded by version %" PRIu32
                          " of the simulation and this is version %d",
                          replay->reader.simulation_version, SIMULATION_VERSION);
    buffer_add_text(out, "; replayed ");
    add_count(out, result->ticks, "tick", "ticks");
    buffer_add_text(out, " and ");
    add_count(out, result->inputs, "input", "inputs");
    if (!result->ended)
        buffer_add_format(out, "; %s after tick %" PRId64,
                          replay->state == REPLAY_FAILED ? "stopped" : "cut off", result->tick);
}

static void log_result(const Replay *replay, const Error *err)
{
    const ReplayResult *result = replay_result(replay, 0);
    Buffer line = {0};
    buffer_add_text(&line, "the recording is over. ");
    replay_describe(replay, result, &line);
    if (replay->state == REPLAY_FAILED)
        session_log(replay->served, LOG_ERROR, err->message);
    session_log(replay->served, result->differs ? LOG_WARNING : LOG_INFO, buffer_text(&line));
    buffer_free(&line);
}

/* At the end of the recording it logs the result, and pauses. */
static void replay_tick(Replay *replay, bool stepped)
{
    Error err;
    bool was_going = replay->state == REPLAY_RUNNING;
    replay->shared.stepped = stepped;
    if (replay_advance(replay, &err) == REPLAY_RUNNING)
        return;
    input_batch_end(&replay->worlds.items[0]->batch);
    /* There was no tick, so a step has no events to give. */
    event_list_clear(&replay->served->world->events);
    replay->served->paused = true;
    if (was_going)
        log_result(replay, &err);
}

Session *replay_take_session(Replay *replay, const SessionSettings *settings, Error *err)
{
    SessionSettings *own = &replay->shared.settings.sessions;
    ScriptOptions options = own->script;
    *own = *settings;
    own->script = options;
    replay->shared.served = true;
    replay_advance(replay, err);
    replay->served = replay->worlds.count ? replay->worlds.items[0]->session : NULL;
    if (replay->served) {
        replay->served->replay = replay;
        replay->served->replay_tick = replay_tick;
    }
    return replay->served;
}

Bytes replay_file(const Replay *replay, const char *path)
{
    const HeldFile *file = file_set_find(&replay->worlds.items[0]->files, path);
    return file ? file->contents : (Bytes){0};
}
