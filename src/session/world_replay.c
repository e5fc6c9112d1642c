#include "session/world_replay.h"

#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "base/path.h"
#include "rollback/input_fields.h"
#include "session/recording.h"
#include "session/session_save.h"
#include "session/stored_input.h"
#include "step/world_hash.h"
#include "wire/fields.h"

enum { MAX_LOGGED_REFUSALS = 10 };

static bool check_read(const ByteReader *reader, Error *err)
{
    return (!reader->failed && !reader->rest.size) || FAIL(err, "a record is malformed");
}

static int64_t read_i64(ByteReader *reader)
{
    int64_t value;
    read_into(reader, &value, sizeof value);
    return value;
}

/* Limits that this version does not know are ignored. */
static Limits read_limits(char *lines)
{
    Limits limits = limits_default();
    Error unknown;
    for (char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        *end = 0;
        limits_set(&limits, lines, &unknown);
    }
    return limits;
}

/* An edited script finds its files as it would when served, and then where the recorded one did. */
static void read_folders(WorldReplay *replayed, ByteReader *reader)
{
    ScriptOptions *options = &replayed->settings.script;
    const char *edited = replayed->shared->settings.script;
    int recorded = read_count(reader, 1), count = 0;
    const char **folders = ARENA_TAKE(&replayed->arena, const char *,
                                      (size_t)recorded + options->asset_folder_count + 1);
    for (; edited && count < options->asset_folder_count; count++)
        folders[count] = options->asset_folders[count];
    if (edited) {
        folders[count++] = path_folder(&replayed->arena, replayed->path);
        replayed->path = edited;
    }
    for (; recorded > 0; recorded--)
        folders[count++] = read_text_into(reader, &replayed->arena);
    options->asset_folders = folders;
    options->asset_folder_count = count;
}

WorldReplay *world_replay_new(const ReplayShared *shared, FileRecord record, Error *err)
{
    WorldReplay *replayed = memory_new(sizeof *replayed);
    ByteReader reader = {.rest = record.body};
    *replayed = (WorldReplay){shared, record.track, .result.last_agreed = -1,
                              .settings = shared->settings.sessions};
    replayed->result.name = read_text_into(&reader, &replayed->arena);
    replayed->path = read_text_into(&reader, &replayed->arena);
    replayed->settings.script.limits = read_limits(read_text_into(&reader, &replayed->arena));
    replayed->settings.script.replays = !shared->settings.script;
    read_folders(replayed, &reader);
    if (check_read(&reader, err))
        return replayed;
    world_replay_free(replayed);
    return NULL;
}

static void close_session(WorldReplay *replayed)
{
    input_batch_end(&replayed->batch);
    if (replayed->session && !replayed->shared->served)
        session_close(replayed->session);
    replayed->session = NULL;
}

void world_replay_free(WorldReplay *replayed)
{
    close_session(replayed);
    compiled_script_free(&replayed->next);
    file_set_free(&replayed->files);
    arena_free(&replayed->arena);
    free(replayed);
}

static const StoredFile *find_stored(const ReplayShared *shared, uint64_t key)
{
    for (int i = 0; i < shared->files.count; i++) {
        if (shared->files.items[i].key == key)
            return &shared->files.items[i];
    }
    return NULL;
}

static const char *session_name(const WorldReplay *replayed)
{
    return replayed->shared->served ? "main" : replayed->result.name;
}

static bool compile(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    const ReplaySettings *settings = &replayed->shared->settings;
    file_set_free(&replayed->files);
    replayed->settings.script.files =
        file_set_source(&replayed->files, settings->script ? FILES_FALLBACK : FILES_ONLY,
                        settings->sessions.script.files);
    for (int left = read_count(reader, 1 + sizeof(uint64_t)); left > 0; left--) {
        const char *path = read_text_into(reader, &replayed->files.arena);
        const StoredFile *stored = find_stored(replayed->shared, (uint64_t)read_i64(reader));
        if (!stored)
            return FAIL(err, "the contents of %.300s are missing", path);
        file_set_add(&replayed->files, path, stored->contents);
    }
    if (!check_read(reader, err))
        return false;
    compiled_script_free(&replayed->next);
    replayed->next =
        compiled_script_load(session_name(replayed), replayed->path, &replayed->settings);
    return replayed->next.script || FAIL(err, "%s", replayed->next.error.message);
}

/* A stop identifies its function by a number, which an edited script may give to another. */
static bool expect_stop(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    DisabledCallback stop = {.function = (FunctionId)read_u32(reader)};
    stop.call = read_i64(reader);
    stop.writes = read_i64(reader);
    if (reader->failed)
        return check_read(reader, err);
    if (replayed->shared->settings.script)
        return true;
    buffer_add(&stop.state, reader->rest.data, reader->rest.size);
    script_expect_stop(replayed->next.script ? replayed->next.script : replayed->session->script,
                       stop);
    return true;
}

static bool compare_state(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    World *world = replayed->session->world;
    ReplayResult *result = &replayed->result;
    int64_t tick = read_i64(reader);
    bool hashed = reader->rest.size > 0;
    uint64_t hash = hashed ? (uint64_t)read_i64(reader) : 0;
    if (!check_read(reader, err))
        return false;
    if (tick != world->tick)
        return FAIL(err, "a record of tick %" PRId64 " comes where the world is at tick %" PRId64,
                    tick, world->tick);
    result->tick = tick;
    if (!hashed || !replayed->shared->comparable || result->differs)
        return true;
    result->hashes++;
    result->differs = hash != world_hash(world);
    *(result->differs ? &result->first_different : &result->last_agreed) = tick;
    return true;
}

static bool expect_resume(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    replayed->resume.edited = read_u8(reader) || replayed->shared->settings.script;
    replayed->resume.save = reader->rest;
    return !replayed->session || FAIL(err, "a save comes after its world's start");
}

static bool start(WorldReplay *replayed, Error *err)
{
    const char *name = session_name(replayed);
    replayed->session =
        replayed->resume.save.size
            ? session_resume_compiled(name, replayed->path, &replayed->settings, &replayed->next,
                                      replayed->resume, err)
            : session_start(name, replayed->path, &replayed->settings, &replayed->next);
    return replayed->session != NULL;
}

static bool load(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    if (!replayed->next.script)
        return FAIL(err, "a script is loaded that was never compiled");
    bool loaded = replayed->session ? session_swap(replayed->session, &replayed->next, err)
                                    : start(replayed, err);
    return loaded && compare_state(replayed, reader, err);
}

static void write_events(const WorldReplay *replayed, const EventList *events, const int64_t *ticks)
{
    Buffer *out = replayed->shared->settings.events, line = {0};
    for (int i = 0; out && i < events->records.count; i++) {
        Event event = event_list_get(events, i);
        line.size = 0;
        json_open_object(&line, NULL);
        json_text(&line, "world", replayed->result.name);
        event_write_json(&line, &event, ticks ? ticks[i] : replayed->session->world->tick);
        json_close_object(&line);
        buffer_add(out, line.data, line.size);
        buffer_add_byte(out, '\n');
    }
    buffer_free(&line);
}

static void end_batch(WorldReplay *replayed)
{
    Rollback *rollback = replayed->session->rollback;
    input_batch_end(&replayed->batch);
    write_events(replayed, &rollback->corrections.events, rollback->corrections.ticks.items);
    if (!replayed->shared->keeps_corrections)
        corrections_clear(&rollback->corrections);
}

static void log_refusal(WorldReplay *replayed, const Input *input, Error *why)
{
    if (++replayed->refusals > MAX_LOGGED_REFUSALS)
        return;
    error_prepend(why, "at tick %" PRId64 ", a recorded %s fails: ", replayed->result.tick,
                  input->kind == INPUT_BULK ? "bulk message" : input_name(input));
    session_log(replayed->session, LOG_WARNING, why->message);
}

/* An input that this version or an edited script refuses is skipped. The hashes will differ. */
static void submit(WorldReplay *replayed, FileRecord record)
{
    Arena *scratch = world_scratch(replayed->session->world);
    ArenaMark mark = arena_mark(scratch);
    Input input = stored_input_read(record.body, scratch);
    Error err;
    bool accepted =
        input.kind == INPUT_UNREADABLE
            ? FAIL(&err, "%s", input.unreadable.reason)
            : session_submit(replayed->session, &replayed->batch, &input, &(SubmitResult){0}, &err);
    if (!accepted && record.type == RECORD_INPUT)
        log_refusal(replayed, &input, &err);
    replayed->result.inputs += record.type == RECORD_INPUT;
    arena_rewind(scratch, mark);
}

static bool tick(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    session_run_tick(replayed->session, replayed->shared->stepped);
    write_events(replayed, &replayed->session->world->events, NULL);
    replayed->result.ticks++;
    return compare_state(replayed, reader, err);
}

static bool end(WorldReplay *replayed, ByteReader *reader, Error *err)
{
    bool compared = compare_state(replayed, reader, err);
    replayed->result.ended = true;
    close_session(replayed);
    return compared;
}

static bool change(WorldReplay *replayed, RecordType type, ByteReader *reader, Error *err)
{
    end_batch(replayed);
    switch (type) {
    case RECORD_LOAD:
        return load(replayed, reader, err);
    case RECORD_TICK:
        return tick(replayed, reader, err);
    case RECORD_CATCH_UP:
        return true;
    case RECORD_SNAPSHOT:
        return session_snapshot(replayed->session, &(int64_t){0}, err);
    case RECORD_RESTORE:
        return session_restore(replayed->session, read_i64(reader), err);
    case RECORD_RELEASE:
        return session_release(replayed->session, read_i64(reader), err);
    case RECORD_END:
        return end(replayed, reader, err);
    default:
        return FAIL(err, "a record has the unknown type %d", type);
    }
}

bool world_replay_play(WorldReplay *replayed, FileRecord record, Error *err)
{
    ByteReader reader = {.rest = record.body};
    if (replayed->result.ended)
        return FAIL(err, "a record comes after its world's end");
    if (record.type == RECORD_COMPILE)
        return compile(replayed, &reader, err);
    if (record.type == RECORD_RESUME)
        return expect_resume(replayed, &reader, err);
    if (record.type == RECORD_STOP && (replayed->session || replayed->next.script))
        return expect_stop(replayed, &reader, err);
    if (!replayed->session)
        return record.type == RECORD_LOAD ? load(replayed, &reader, err)
                                          : FAIL(err, "a record comes before its world's start");
    if (record.type != RECORD_INPUT && record.type != RECORD_REFUSED_INPUT)
        return change(replayed, record.type, &reader, err);
    submit(replayed, record);
    return true;
}
