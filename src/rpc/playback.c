#include "rpc/playback.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/version.h"
#include "rpc/player.h"
#include "rpc/recording.h"
#include "rpc/timeline.h"

struct Playback {
    Showing showing;
    RecordReader reader;
    PlaybackState state;
    LIST(Player *) players;
    LIST(char *) passed_over; /* the names of other worlds than the one asked for */
    Host *served;
};

Playback *playback_new(Bytes recording, const PlaybackSettings *settings, Error *err)
{
    RecordReader reader;
    if (!record_file_open(&reader, recording, err))
        return NULL;
    Playback *playback = memory_new(sizeof *playback);
    *playback =
        (Playback){{*settings, .comparable = reader.simulation_version == SIMULATION_VERSION},
                   .reader = reader};
    return playback;
}

void playback_free(Playback *playback)
{
    for (int i = 0; i < playback->players.count; i++)
        player_free(playback->players.items[i]);
    for (int i = 0; i < playback->passed_over.count; i++)
        free(playback->passed_over.items[i]);
    free(playback->players.items);
    free(playback->passed_over.items);
    free(playback->showing.files.items);
    free(playback);
}

static bool store_file(Playback *playback, FileRecord record, Error *err)
{
    StoredFile file = {.contents = record.body};
    if (!bytes_take(&file.contents, &file.key, sizeof file.key))
        return FAIL(err, "a record is malformed");
    LIST_PUSH(playback->showing.files, file);
    return true;
}

static bool add_player(Playback *playback, FileRecord record, Error *err)
{
    const char *wanted = playback->showing.settings.world;
    Player *player = player_new(&playback->showing, record, err);
    if (!player)
        return false;
    if (!wanted || (!playback->players.count && strcmp(player->verdict.name, wanted) == 0)) {
        LIST_PUSH(playback->players, player);
        return true;
    }
    LIST_PUSH(playback->passed_over, memory_copy_text(player->verdict.name));
    player_free(player);
    return true;
}

/* Tracks are numbered much as they start, so the search seldom goes past its first try. */
static Player *player_of(const Playback *playback, uint32_t track)
{
    uint32_t count = (uint32_t)playback->players.count;
    for (uint32_t i = 0; i < count; i++) {
        Player *player = playback->players.items[(track - 1 + i) % count];
        if (player->track == track)
            return player;
    }
    return NULL;
}

static bool play(Playback *playback, FileRecord record, bool *moved, Error *err)
{
    if (record.type == RECORD_FILE)
        return store_file(playback, record, err);
    if (record.type == RECORD_WORLD)
        return add_player(playback, record, err);
    Player *player = player_of(playback, record.track);
    if (!player)
        return playback->showing.settings.world || FAIL(err, "a record is about no known world");
    *moved = record.type == RECORD_TICK || (record.type == RECORD_LOAD && !player->host);
    return player_play(player, record, err) ||
           FAIL_IN(err, "world '%.255s', after tick %" PRId64 ": ", player->verdict.name,
                   player->verdict.tick);
}

static bool check_ending(const Playback *playback, RecordRead how, Error *err)
{
    const char *wanted = playback->showing.settings.world;
    if (how == RECORD_FILE_DAMAGED)
        return FAIL(err, "is damaged: the record at byte %zu fails its checksum",
                    playback->reader.size - playback->reader.rest.size);
    if (wanted && !playback->players.count && playback->passed_over.count)
        return names_report((const char *const *)playback->passed_over.items,
                            playback->passed_over.count, "world", wanted, err);
    for (int i = 0; i < playback->players.count; i++) {
        if (playback->players.items[i]->host || playback->players.items[i]->verdict.ended)
            return true;
    }
    return FAIL(err, "ends before any world has started");
}

PlaybackState playback_advance(Playback *playback, Error *err)
{
    for (bool moved = false; !moved && playback->state == PLAYBACK_GOING;) {
        FileRecord record;
        RecordRead read = record_file_read(&playback->reader, &record);
        bool fine = read == RECORD_FILE_RECORD ? play(playback, record, &moved, err)
                                               : check_ending(playback, read, err);
        if (!fine)
            playback->state = PLAYBACK_FAILED;
        else if (read != RECORD_FILE_RECORD)
            playback->state = read == RECORD_FILE_END ? PLAYBACK_ENDED : PLAYBACK_CUT_OFF;
    }
    return playback->state;
}

double playback_part_done(const Playback *playback)
{
    return 1 - (double)playback->reader.rest.size / (double)playback->reader.size;
}

const Verdict *playback_verdict(const Playback *playback, int index)
{
    return index < playback->players.count ? &playback->players.items[index]->verdict : NULL;
}

static void add_count(Buffer *out, int64_t count, const char *one, const char *many)
{
    buffer_add_format(out, "%" PRId64 " %s", count, count == 1 ? one : many);
}

static void describe_difference(const Verdict *verdict, Buffer *out)
{
    buffer_add_format(out, "differs at tick %" PRId64, verdict->first_different);
    if (verdict->last_agreed + 1 < verdict->first_different)
        buffer_add_format(out, ", the first with a hash since tick %" PRId64, verdict->last_agreed);
}

void playback_describe(const Playback *playback, const Verdict *verdict, Buffer *out)
{
    text_add_printable(out, verdict->name);
    buffer_add_text(out, ": ");
    if (verdict->differs)
        describe_difference(verdict, out);
    else if (playback->showing.comparable)
        buffer_add_text(out, "agrees");
    else
        buffer_add_format(out,
                          "hashes cannot be compared, since it was recorded by version %" PRIu32
                          " of the simulation and this is version %d",
                          playback->reader.simulation_version, SIMULATION_VERSION);
    buffer_add_text(out, "; replayed ");
    add_count(out, verdict->ticks, "tick", "ticks");
    buffer_add_text(out, " and ");
    add_count(out, verdict->inputs, "input", "inputs");
    if (!verdict->ended)
        buffer_add_format(out, "; %s after tick %" PRId64,
                          playback->state == PLAYBACK_FAILED ? "stopped" : "cut off",
                          verdict->tick);
}

Host *playback_take_host(Playback *playback, const HostSettings *settings, Error *err)
{
    HostSettings *own = &playback->showing.settings.hosts;
    ScriptOptions options = own->script;
    *own = *settings;
    own->script = options;
    playback->showing.served = true;
    playback_advance(playback, err);
    playback->served = playback->players.count ? playback->players.items[0]->host : NULL;
    if (playback->served)
        playback->served->playback = playback;
    return playback->served;
}

static void log_verdict(const Playback *playback, const Error *err)
{
    const Verdict *verdict = playback_verdict(playback, 0);
    Buffer line = {0};
    buffer_add_text(&line, "the recording is over. ");
    playback_describe(playback, verdict, &line);
    if (playback->state == PLAYBACK_FAILED)
        host_log(playback->served, LOG_ERROR, err->message);
    host_log(playback->served, verdict->differs ? LOG_WARNING : LOG_INFO, buffer_text(&line));
    buffer_free(&line);
}

void playback_tick(Playback *playback, bool stepped)
{
    Error err;
    bool was_going = playback->state == PLAYBACK_GOING;
    playback->showing.stepped = stepped;
    if (playback_advance(playback, &err) == PLAYBACK_GOING)
        return;
    timeline_settle(playback->served->timeline);
    /* There was no tick, so a step has no events to give. */
    event_list_clear(&playback->served->world->events);
    playback->served->paused = true;
    if (was_going)
        log_verdict(playback, &err);
}

Bytes playback_file(const Playback *playback, const char *path)
{
    const HeldFile *file = file_set_find(&playback->players.items[0]->files, path);
    return file ? file->contents : (Bytes){0};
}

FileSource *playback_files(const Playback *playback)
{
    return file_set_source(&playback->players.items[0]->files,
                           playback->showing.settings.script ? FILES_AFTER_DISK : FILES_ONLY);
}
