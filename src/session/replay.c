#include "session/replay.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/version.h"
#include "session/recording.h"
#include "session/world_replay.h"

struct Replay {
    ReplayShared showing;
    RecordReader reader;
    ReplayState state;
    LIST(WorldReplay *) players;
    LIST(char *) passed_over; /* the names of other worlds than the one asked for */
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
    for (int i = 0; i < replay->players.count; i++)
        world_replay_free(replay->players.items[i]);
    for (int i = 0; i < replay->passed_over.count; i++)
        free(replay->passed_over.items[i]);
    free(replay->players.items);
    free(replay->passed_over.items);
    free(replay->showing.files.items);
    free(replay);
}

static bool store_file(Replay *replay, FileRecord record, Error *err)
{
    StoredFile file = {.contents = record.body};
    if (!bytes_take(&file.contents, &file.key, sizeof file.key))
        return FAIL(err, "a record is malformed");
    LIST_PUSH(replay->showing.files, file);
    return true;
}

static bool add_player(Replay *replay, FileRecord record, Error *err)
{
    const char *wanted = replay->showing.settings.world;
    WorldReplay *player = world_replay_new(&replay->showing, record, err);
    if (!player)
        return false;
    if (!wanted || (!replay->players.count && strcmp(player->verdict.name, wanted) == 0)) {
        LIST_PUSH(replay->players, player);
        return true;
    }
    LIST_PUSH(replay->passed_over, memory_copy_text(player->verdict.name));
    world_replay_free(player);
    return true;
}

/* Tracks are numbered much as they start, so the search seldom goes past its first try. */
static WorldReplay *player_of(const Replay *replay, uint32_t track)
{
    uint32_t count = (uint32_t)replay->players.count;
    for (uint32_t i = 0; i < count; i++) {
        WorldReplay *player = replay->players.items[(track - 1 + i) % count];
        if (player->track == track)
            return player;
    }
    return NULL;
}

static bool play(Replay *replay, FileRecord record, bool *moved, Error *err)
{
    if (record.type == RECORD_FILE)
        return store_file(replay, record, err);
    if (record.type == RECORD_WORLD)
        return add_player(replay, record, err);
    WorldReplay *player = player_of(replay, record.track);
    if (!player)
        return replay->showing.settings.world || FAIL(err, "a record is about no known world");
    *moved = record.type == RECORD_TICK || (record.type == RECORD_LOAD && !player->session);
    return world_replay_play(player, record, err) ||
           FAIL_IN(err, "world '%.255s', after tick %" PRId64 ": ", player->verdict.name,
                   player->verdict.tick);
}

static bool check_ending(const Replay *replay, RecordRead how, Error *err)
{
    const char *wanted = replay->showing.settings.world;
    if (how == RECORD_FILE_DAMAGED)
        return FAIL(err, "is damaged: the record at byte %zu fails its checksum",
                    replay->reader.size - replay->reader.rest.size);
    if (wanted && !replay->players.count && replay->passed_over.count)
        return names_report((const char *const *)replay->passed_over.items,
                            replay->passed_over.count, "world", wanted, err);
    for (int i = 0; i < replay->players.count; i++) {
        if (replay->players.items[i]->session || replay->players.items[i]->verdict.ended)
            return true;
    }
    return FAIL(err, "ends before any world has started");
}

ReplayState replay_advance(Replay *replay, Error *err)
{
    for (bool moved = false; !moved && replay->state == PLAYBACK_GOING;) {
        FileRecord record;
        RecordRead read = record_file_read(&replay->reader, &record);
        bool fine = read == RECORD_FILE_RECORD ? play(replay, record, &moved, err)
                                               : check_ending(replay, read, err);
        if (!fine)
            replay->state = PLAYBACK_FAILED;
        else if (read != RECORD_FILE_RECORD)
            replay->state = read == RECORD_FILE_END ? PLAYBACK_ENDED : PLAYBACK_CUT_OFF;
    }
    return replay->state;
}

double replay_part_done(const Replay *replay)
{
    return 1 - (double)replay->reader.rest.size / (double)replay->reader.size;
}

const ReplayResult *replay_verdict(const Replay *replay, int index)
{
    return index < replay->players.count ? &replay->players.items[index]->verdict : NULL;
}

static void add_count(Buffer *out, int64_t count, const char *one, const char *many)
{
    buffer_add_format(out, "%" PRId64 " %s", count, count == 1 ? one : many);
}

static void describe_difference(const ReplayResult *verdict, Buffer *out)
{
    buffer_add_format(out, "differs at tick %" PRId64, verdict->first_different);
    if (verdict->last_agreed + 1 < verdict->first_different)
        buffer_add_format(out, ", the first with a hash since tick %" PRId64, verdict->last_agreed);
}

void replay_describe(const Replay *replay, const ReplayResult *verdict, Buffer *out)
{
    text_add_printable(out, verdict->name);
    buffer_add_text(out, ": ");
    if (verdict->differs)
        describe_difference(verdict, out);
    else if (replay->showing.comparable)
        buffer_add_text(out, "agrees");
    else
        buffer_add_format(out,
                          "hashes cannot be compared, since it was recorded by version %" PRIu32
                          " of the simulation and this is version %d",
                          replay->reader.simulation_version, SIMULATION_VERSION);
    buffer_add_text(out, "; replayed ");
    add_count(out, verdict->ticks, "tick", "ticks");
    buffer_add_text(out, " and ");
    add_count(out, verdict->inputs, "input", "inputs");
    if (!verdict->ended)
        buffer_add_format(out, "; %s after tick %" PRId64,
                          replay->state == PLAYBACK_FAILED ? "stopped" : "cut off", verdict->tick);
}

static void log_verdict(const Replay *replay, const Error *err)
{
    const ReplayResult *verdict = replay_verdict(replay, 0);
    Buffer line = {0};
    buffer_add_text(&line, "the recording is over. ");
    replay_describe(replay, verdict, &line);
    if (replay->state == PLAYBACK_FAILED)
        session_log(replay->served, LOG_ERROR, err->message);
    session_log(replay->served, verdict->differs ? LOG_WARNING : LOG_INFO, buffer_text(&line));
    buffer_free(&line);
}

/* At the end of the recording it logs the result, and pauses. */
static void replay_tick(Replay *replay, bool stepped)
{
    Error err;
    bool was_going = replay->state == PLAYBACK_GOING;
    replay->showing.stepped = stepped;
    if (replay_advance(replay, &err) == PLAYBACK_GOING)
        return;
    input_batch_end(&replay->players.items[0]->batch);
    /* There was no tick, so a step has no events to give. */
    event_list_clear(&replay->served->world->events);
    replay->served->paused = true;
    if (was_going)
        log_verdict(replay, &err);
}

Session *replay_take_host(Replay *replay, const SessionSettings *settings, Error *err)
{
    SessionSettings *own = &replay->showing.settings.sessions;
    ScriptOptions options = own->script;
    *own = *settings;
    own->script = options;
    replay->showing.served = true;
    replay_advance(replay, err);
    replay->served = replay->players.count ? replay->players.items[0]->session : NULL;
    if (replay->served) {
        replay->served->replay = replay;
        replay->served->replay_tick = replay_tick;
    }
    return replay->served;
}

Bytes replay_file(const Replay *replay, const char *path)
{
    const HeldFile *file = file_set_find(&replay->players.items[0]->files, path);
    return file ? file->contents : (Bytes){0};
}
