#include "session/session_log.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "history/history.h"
#include "os/random.h"
#include "session/session_save.h"
#include "session/world_replay.h"

/* A rewound state has the inputs of its later ticks as pending ones, so a recovery that runs those
 * ticks gets the window for late inputs back. It could not run any that read history from before a
 * reload, so then the state after the input is logged instead. */
static void write_state(Session *session, bool rewind)
{
    int64_t present = session->world->tick;
    PendingInputs later = {0};
    Buffer body = {0};
    if (rewind)
        rollback_rewind_to_earliest(session->rollback, &later);
    session->log_needs_state |= rewind && history_spans_reload(&session->world->history);
    buffer_add(&body, &present, sizeof present);
    session_save_with(session, rewind ? &later : &session->rollback->pending, &body);
    recorder_supersede(session->log_recorder, RECORD_STATE, buffer_bytes(&body));
    pending_inputs_free(&later);
    buffer_free(&body);
}

void session_start_log(Session *session, LogStore store)
{
    assert(!session->log && session->settings->saved);
    bool is_new = !session->log_origin.id;
    while (!session->log_origin.id)
        random_bytes(&session->log_origin.id, sizeof session->log_origin.id);
    session->log = world_log_new(session->log_origin, !is_new, store);
    session->log_recorder = recorder_new_for_log(session->log, session->world);
    session->log_state = write_state;
    session->log_reach = session_reach_from_now(session);
    session->log_needs_state &= !is_new;
    session_commit(session);
}

/* What is left to do: only the last state in a log matters. */
typedef struct {
    Bytes save;
    int64_t present;
    Bytes records;
    size_t whole; /* the log's size without a torn end */
} Recovery;

static bool plan_recovery(StoredWorld stored, Recovery *recovery, Error *err)
{
    RecordReader reader = {.rest = stored.log};
    const uint8_t *first = stored.log.data;
    FileRecord record;
    RecordRead read;
    while ((read = record_file_read(&reader, &record)) == RECORD_FILE_RECORD) {
        if (record.type != RECORD_STATE)
            continue;
        if (!bytes_take(&record.body, &recovery->present, sizeof recovery->present))
            return FAIL(err, "a record is malformed");
        recovery->save = record.body;
        first = reader.rest.data;
    }
    recovery->whole = stored.log.size - reader.rest.size;
    recovery->records = (Bytes){first, recovery->whole ? (size_t)(reader.rest.data - first) : 0};
    return read != RECORD_FILE_DAMAGED || !record_file_skip(&reader, &(uint32_t){0}) ||
           FAIL(err, "it is damaged: the record %zu bytes before its end fails its checksum",
                stored.log.size - recovery->whole);
}

static bool run_to_present(Session *session, int64_t present, Error *err)
{
    const WorldDefinition *definition = session->world->definition;
    int64_t tick = session->world->tick;
    if (present < tick ||
        (double)(present - tick) > definition->rollback * definition->tick_rate + 1)
        return FAIL(err, "a state of tick %" PRId64 " cannot lead to tick %" PRId64, tick, present);
    EventCorrections unreported = session->rollback->corrections;
    session->rollback->corrections = (EventCorrections){0};
    while (session->world->tick < present)
        session_run_tick(session, true);
    session->rollback->corrections = unreported;
    return true;
}

/* Snapshots keep their numbers, though those from before the save are missing. */
static bool play_numbered(Session *session, FileRecord record, Error *err)
{
    int64_t number;
    if (!bytes_take(&record.body, &number, sizeof number) || record.body.size || number < 0)
        return FAIL(err, "a record is malformed");
    if (record.type == RECORD_PAUSE)
        session->paused = number;
    if (record.type == RECORD_REPORTED)
        session_clear_corrections(session);
    if (record.type == RECORD_RELEASE)
        session_release(session, number, &(Error){0});
    if (record.type != RECORD_SNAPSHOT)
        return true;
    session->rollback->last_snapshot = number - 1;
    return session_snapshot(session, &number, err);
}

static bool play_note(Session *session, Bytes body, Error *err)
{
    const uint8_t *end = body.size ? memchr(body.data, 0, body.size) : NULL;
    if (end)
        notes_put(&session->notes, (const char *)body.data,
                  (Bytes){end + 1, body.size - (size_t)(end + 1 - body.data)});
    return end || FAIL(err, "a record is malformed");
}

static bool play(WorldReplay *replayed, FileRecord record, Error *err)
{
    switch (record.type) {
    case RECORD_TICK:
    case RECORD_INPUT:
    case RECORD_REFUSED_INPUT:
    case RECORD_CATCH_UP:
    case RECORD_RESTORE:
        return world_replay_play(replayed, record, err);
    case RECORD_NOTE:
        return play_note(replayed->session, record.body, err);
    case RECORD_SNAPSHOT:
    case RECORD_RELEASE:
    case RECORD_PAUSE:
    case RECORD_REPORTED:
        input_batch_end(&replayed->batch);
        return play_numbered(replayed->session, record, err);
    default:
        return FAIL(err, "a record has the unknown type %d", record.type);
    }
}

static void report(const Session *session, const ReplayResult *result, bool comparable)
{
    Error text;
    error_format(&text, "replayed %" PRId64 " ticks and %" PRId64 " inputs from its log",
                 result->ticks, result->inputs);
    if (!comparable)
        error_append(&text, ", but under another simulation or other files than they ran with");
    else if (result->differs)
        error_append(&text, ", but has another hash than it had at tick %" PRId64,
                     result->first_different);
    session_log(session, comparable && !result->differs ? LOG_INFO : LOG_WARNING, text.message);
}

static bool play_all(Session *session, const Recovery *recovery, bool comparable, Error *err)
{
    ReplayShared shared = {.comparable = comparable, .stepped = true, .keeps_corrections = true};
    WorldReplay replayed = {&shared, .session = session, .result.tick = session->world->tick};
    RecordReader reader = {.rest = recovery->records};
    bool played = run_to_present(session, recovery->present, err);
    for (FileRecord record; played && record_file_read(&reader, &record) == RECORD_FILE_RECORD;)
        played = play(&replayed, record, err);
    input_batch_end(&replayed.batch);
    if (played)
        report(session, &replayed.result, comparable);
    return played || FAIL_IN(err, "after tick %" PRId64 ": ", session->world->tick);
}

/* Every callback in the log ended in time, or its state would have been logged, so none is stopped
 * for being slower now. */
static Session *replay_log(const char *name, const char *path, const SessionSettings *settings,
                           const Recovery *recovery, Error *err)
{
    SessionSettings lenient = *settings;
    int64_t *limits = lenient.script.limits.of;
    limits[LIMIT_CALLBACK_TIME] = MAX(limits[LIMIT_CALLBACK_TIME], limits[LIMIT_LOAD_TIME]);
    lenient.script.replays = true;
    lenient.record_file = NULL;
    bool exact;
    Session *session = session_resume_as_saved(name, path, &lenient, recovery->save, &exact, err);
    if (!session)
        return NULL;
    if (!play_all(session, recovery, exact, err)) {
        session_close(session);
        return NULL;
    }
    session->settings = settings;
    script_end_replay(session->script, &settings->script.limits);
    return session;
}

/* The session that replayed the log has the window for late inputs, so it goes on if it can. A
 * recording, a reload and switching a callback on again all start from a save instead. */
static Session *go_on_from(Session *replayed, const char *name, const char *path, Error *err)
{
    Rollback *rollback = replayed->rollback;
    if (!replayed->settings->record_file && !replayed->known_stops && session_is_latest(replayed)) {
        while (rollback->snapshots.count)
            session_release(replayed, rollback->snapshots.items[0].number, err);
        rollback->last_snapshot = 0;
        return replayed;
    }
    Buffer save = {0};
    session_save(replayed, &save);
    const SessionSettings *settings = replayed->settings;
    session_close(replayed);
    Session *session = session_resume(name, path, settings, buffer_bytes(&save), err);
    buffer_free(&save);
    return session;
}

Session *session_recover(const char *name, const char *path, const SessionSettings *settings,
                         StoredWorld stored, Error *err)
{
    SaveHeading heading;
    if (!save_read_heading(stored.save, &heading, err))
        return NULL;
    Recovery recovery = {stored.save, .present = heading.tick};
    bool planned = plan_recovery(stored, &recovery, err);
    Session *replayed =
        planned && recovery.whole ? replay_log(name, path, settings, &recovery, err) : NULL;
    if (!planned || (recovery.whole && !replayed)) {
        error_prepend(err, "its log cannot be replayed: ");
        return NULL;
    }
    Session *session = replayed ? go_on_from(replayed, name, path, err)
                                : session_resume(name, path, settings, stored.save, err);
    if (!session)
        return NULL;
    if (recovery.whole < stored.log.size)
        session_log(session, LOG_WARNING, "the last record of its log was torn, and is dropped");
    session->log_origin = (LogPoint){heading.log.id, heading.log.position + recovery.whole};
    session->log_needs_state |= recovery.whole > 0;
    return session;
}
