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

/* Limits that this version does not know are passed over. */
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
static void read_folders(WorldReplay *player, ByteReader *reader)
{
    ScriptOptions *options = &player->settings.script;
    const char *edited = player->showing->settings.script;
    int recorded = read_count(reader, 1), count = 0;
    const char **folders = ARENA_TAKE(&player->arena, const char *,
                                      (size_t)recorded + options->asset_folder_count + 1);
    for (; edited && count < options->asset_folder_count; count++)
        folders[count] = options->asset_folders[count];
    if (edited) {
        folders[count++] = path_folder(&player->arena, player->path);
        player->path = edited;
    }
    for (; recorded > 0; recorded--)
        folders[count++] = read_text_into(reader, &player->arena);
    options->asset_folders = folders;
    options->asset_folder_count = count;
}

WorldReplay *world_replay_new(const ReplayShared *showing, FileRecord record, Error *err)
{
    WorldReplay *player = memory_new(sizeof *player);
    ByteReader reader = {.rest = record.body};
    *player = (WorldReplay){showing, record.track, .verdict.last_agreed = -1,
                            .settings = showing->settings.sessions};
    player->verdict.name = read_text_into(&reader, &player->arena);
    player->path = read_text_into(&reader, &player->arena);
    player->settings.script.limits = read_limits(read_text_into(&reader, &player->arena));
    read_folders(player, &reader);
    if (check_read(&reader, err))
        return player;
    world_replay_free(player);
    return NULL;
}

static void close_host(WorldReplay *player)
{
    input_batch_end(&player->batch);
    if (player->session && !player->showing->served)
        session_close(player->session);
    player->session = NULL;
}

void world_replay_free(WorldReplay *player)
{
    close_host(player);
    revision_free(&player->next);
    file_set_free(&player->files);
    arena_free(&player->arena);
    free(player);
}

static const StoredFile *find_stored(const ReplayShared *showing, uint64_t key)
{
    for (int i = 0; i < showing->files.count; i++) {
        if (showing->files.items[i].key == key)
            return &showing->files.items[i];
    }
    return NULL;
}

static const char *host_name(const WorldReplay *player)
{
    return player->showing->served ? "main" : player->verdict.name;
}

static bool compile(WorldReplay *player, ByteReader *reader, Error *err)
{
    const ReplaySettings *settings = &player->showing->settings;
    file_set_free(&player->files);
    player->settings.script.files =
        file_set_source(&player->files, settings->script ? FILES_FALLBACK : FILES_ONLY,
                        settings->sessions.script.files);
    for (int left = read_count(reader, 1 + sizeof(uint64_t)); left > 0; left--) {
        const char *path = read_text_into(reader, &player->files.arena);
        const StoredFile *stored = find_stored(player->showing, (uint64_t)read_i64(reader));
        if (!stored)
            return FAIL(err, "the contents of %.300s are missing", path);
        file_set_add(&player->files, path, stored->contents);
    }
    if (!check_read(reader, err))
        return false;
    revision_free(&player->next);
    player->next = revision_compile(host_name(player), player->path, &player->settings);
    return player->next.script || FAIL(err, "%s", player->next.error.message);
}

/* A stop knows its function by a number, which in an edited script would be another's. */
static bool expect_stop(WorldReplay *player, ByteReader *reader, Error *err)
{
    ScriptStop stop = {.function = (FunctionId)read_u32(reader)};
    stop.call = read_i64(reader);
    stop.writes = read_i64(reader);
    if (!player->showing->settings.script)
        script_expect_stop(player->next.script ? player->next.script : player->session->script,
                           stop);
    return check_read(reader, err);
}

static bool compare_state(WorldReplay *player, ByteReader *reader, Error *err)
{
    World *world = player->session->world;
    ReplayResult *verdict = &player->verdict;
    int64_t tick = read_i64(reader);
    bool hashed = reader->rest.size > 0;
    uint64_t hash = hashed ? (uint64_t)read_i64(reader) : 0;
    if (!check_read(reader, err))
        return false;
    if (tick != world->tick)
        return FAIL(err, "a record of tick %" PRId64 " comes where the world is at tick %" PRId64,
                    tick, world->tick);
    verdict->tick = tick;
    if (!hashed || !player->showing->comparable || verdict->differs)
        return true;
    verdict->hashes++;
    verdict->differs = hash != world_hash(world);
    *(verdict->differs ? &verdict->first_different : &verdict->last_agreed) = tick;
    return true;
}

static bool expect_resumption(WorldReplay *player, ByteReader *reader, Error *err)
{
    player->resumption.edited = read_u8(reader) || player->showing->settings.script;
    player->resumption.save = reader->rest;
    return !player->session || FAIL(err, "a save comes after its world's start");
}

static bool start(WorldReplay *player, Error *err)
{
    const char *name = host_name(player);
    player->session = player->resumption.save.size
                          ? host_resume_under(name, player->path, &player->settings, &player->next,
                                              player->resumption, err)
                          : session_start(name, player->path, &player->settings, &player->next);
    return player->session != NULL;
}

static bool load(WorldReplay *player, ByteReader *reader, Error *err)
{
    if (!player->next.script)
        return FAIL(err, "a script is loaded that was never compiled");
    bool loaded =
        player->session ? session_swap(player->session, &player->next, err) : start(player, err);
    return loaded && compare_state(player, reader, err);
}

static void write_events(const WorldReplay *player, const EventList *events, const int64_t *ticks)
{
    Buffer *out = player->showing->settings.events, line = {0};
    for (int i = 0; out && i < events->records.count; i++) {
        Event event = event_list_get(events, i);
        line.size = 0;
        json_open_object(&line, NULL);
        json_text(&line, "world", player->verdict.name);
        event_write_json(&line, &event, ticks ? ticks[i] : player->session->world->tick);
        json_close_object(&line);
        buffer_add(out, line.data, line.size);
        buffer_add_byte(out, '\n');
    }
    buffer_free(&line);
}

static void end_batch(WorldReplay *player)
{
    Rollback *rollback = player->session->rollback;
    input_batch_end(&player->batch);
    write_events(player, &rollback->corrections.events, rollback->corrections.ticks.items);
    corrections_clear(&rollback->corrections);
}

static void log_refusal(WorldReplay *player, const Input *input, Error *why)
{
    if (++player->refusals > MAX_LOGGED_REFUSALS)
        return;
    error_prepend(why, "at tick %" PRId64 ", a recorded %s fails: ", player->verdict.tick,
                  input->kind == INPUT_BULK ? "bulk message" : input_name(input));
    session_log(player->session, LOG_WARNING, why->message);
}

/* An input that this version or an edited script refuses is passed over. The hashes tell of it. */
static void submit(WorldReplay *player, FileRecord record)
{
    Arena *scratch = world_scratch(player->session->world);
    ArenaMark mark = arena_mark(scratch);
    Input input = stored_input_read(record.body, scratch);
    Error err;
    bool accepted =
        input.kind == INPUT_UNREADABLE
            ? FAIL(&err, "%s", input.unreadable.reason)
            : session_submit(player->session, &player->batch, &input, &(SubmitResult){0}, &err);
    if (!accepted && record.type == RECORD_INPUT)
        log_refusal(player, &input, &err);
    player->verdict.inputs += record.type == RECORD_INPUT;
    arena_rewind(scratch, mark);
}

static bool tick(WorldReplay *player, ByteReader *reader, Error *err)
{
    session_run_tick(player->session, player->showing->stepped);
    write_events(player, &player->session->world->events, NULL);
    player->verdict.ticks++;
    return compare_state(player, reader, err);
}

static bool end(WorldReplay *player, ByteReader *reader, Error *err)
{
    bool compared = compare_state(player, reader, err);
    player->verdict.ended = true;
    close_host(player);
    return compared;
}

static bool change(WorldReplay *player, RecordType type, ByteReader *reader, Error *err)
{
    end_batch(player);
    switch (type) {
    case RECORD_LOAD:
        return load(player, reader, err);
    case RECORD_TICK:
        return tick(player, reader, err);
    case RECORD_CATCH_UP:
        return true;
    case RECORD_SNAPSHOT:
        return session_snapshot(player->session, &(int64_t){0}, err);
    case RECORD_RESTORE:
        return session_restore(player->session, read_i64(reader), err);
    case RECORD_RELEASE:
        return session_release(player->session, read_i64(reader), err);
    case RECORD_END:
        return end(player, reader, err);
    default:
        return FAIL(err, "a record has the unknown type %d", type);
    }
}

bool world_replay_play(WorldReplay *player, FileRecord record, Error *err)
{
    ByteReader reader = {.rest = record.body};
    if (player->verdict.ended)
        return FAIL(err, "a record comes after its world's end");
    if (record.type == RECORD_COMPILE)
        return compile(player, &reader, err);
    if (record.type == RECORD_RESUME)
        return expect_resumption(player, &reader, err);
    if (record.type == RECORD_STOP && (player->session || player->next.script))
        return expect_stop(player, &reader, err);
    if (!player->session)
        return record.type == RECORD_LOAD ? load(player, &reader, err)
                                          : FAIL(err, "a record comes before its world's start");
    if (record.type != RECORD_INPUT && record.type != RECORD_REFUSED_INPUT)
        return change(player, record.type, &reader, err);
    submit(player, record);
    return true;
}
