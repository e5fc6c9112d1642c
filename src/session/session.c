#include "session/session.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "load/script_load.h"
#include "session/source_manifest.h"
#include "step/lifecycle.h"
#include "step/reload.h"
#include "step/spawn.h"
#include "step/tick.h"

static const char REFUSED_NOTE[] = "refused";

CompiledScript compiled_script_load_over(const char *name, const char *path,
                                         const SessionSettings *settings, FileSet files)
{
    CompiledScript compiled = {.contents = files};
    ScriptOptions options = settings->script;
    options.log_context = name;
    FileSet *contents = settings->record_file || settings->saved ? &compiled.contents : NULL;
    compiled.script = script_load(path, &options, &compiled.files, contents, &compiled.error);
    if (settings->saved)
        source_manifest_write(&compiled.contents, path, &compiled.sources);
    return compiled;
}

CompiledScript compiled_script_load(const char *name, const char *path,
                                    const SessionSettings *settings)
{
    return compiled_script_load_over(name, path, settings, (FileSet){0});
}

void compiled_script_free(CompiledScript *compiled)
{
    script_free(compiled->script);
    compiled->script = NULL;
    path_list_free(&compiled->files);
    file_set_free(&compiled->contents);
    buffer_free(&compiled->sources);
}

/* After a broken edit, the files of both versions matter. */
static void add_watched_files(Session *session, const PathList *files)
{
    for (int i = 0; i < files->count; i++)
        path_list_add(&session->files, files->items[i]);
    session->loads++;
}

static void take_sources(Session *session, CompiledScript *compiled)
{
    buffer_free(&session->sources);
    session->sources = compiled->sources;
    compiled->sources = (Buffer){0};
}

/* Sends subscribers a notification with the world, its tick and any `message`. */
static void session_announce(Session *session, const char *method, const char *message)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", session->name);
    json_integer(&params, "tick", session->world->tick);
    if (message)
        json_text(&params, "message", message);
    json_close_object(&params);
    if (session->observer.notify)
        session->observer.notify(session->observer.context, method, buffer_bytes(&params));
    buffer_free(&params);
}

static void announce_restart(Session *session, const char *method)
{
    session_announce(session, method, NULL);
    if (session->observer.restarted)
        session->observer.restarted(session->observer.context);
}

/* A callback that was stopped since the last change was only answering a query, which must have no
 * effect, so it is enabled again. */
static void begin_change(Session *session)
{
    script_forget_stops(session->script, session->known_stops);
    script_recount_calls(session->script);
    session->world->has_read_before_reload = false;
}

/* With a callback disabled, the ticks before it could not be resimulated as they were. */
static void end_change(Session *session)
{
    Rollback *rollback = session->rollback;
    int known = session->known_stops;
    recorder_add_stops(session->recorder, session->script, known);
    script_stops(session->script, &session->known_stops);
    session->has_new_stop |= session->known_stops > known;
    session->log_needs_state |=
        session->known_stops > known || session->world->has_read_before_reload;
    if (rollback_buffer_is_rewound(rollback->buffer))
        return;
    if (session->has_new_stop)
        rollback_reset(rollback, "had a callback stopped");
    else if (rollback_buffer_is_full(rollback->buffer))
        rollback_reset(rollback, "had too many inputs and events to keep");
    session->has_new_stop = false;
}

void session_commit(Session *session)
{
    assert(!session->batch);
    if (session->log && session->log_needs_state) {
        session->log_state(session, false);
        session->log_needs_state = false;
    }
    recorder_flush(session->log_recorder);
    recorder_flush(session->recorder);
}

LogMark session_log_mark(const Session *session)
{
    return session->log_needs_state || recorder_has_unflushed(session->log_recorder)
               ? world_log_next(session->log)
               : (LogMark){session->log, world_log_end(session->log)};
}

LogReach session_reach_from_now(const Session *session)
{
    return (LogReach){session->world->tick, session->rollback->last_snapshot + 1, 0};
}

static void record_number(Session *session, RecordType type, int64_t number)
{
    recorder_add_number(session->recorder, type, number);
    recorder_add_number(session->log_recorder, type, number);
}

static void record_load(Session *session)
{
    recorder_add_stops(session->recorder, session->script, 0);
    script_stops(session->script, &session->known_stops);
    recorder_add_state(session->recorder, RECORD_LOAD);
    session_commit(session);
}

Session *session_adopt(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *compiled, World *world, ResumeInfo resume)
{
    Session *session = memory_new(sizeof *session);
    *session = (Session){memory_copy_text(name), memory_copy_text(path), settings,
                         .script = compiled->script, .world = world};
    compiled->script = NULL;
    script_log_as(session->script, session->name);
    add_watched_files(session, &compiled->files);
    take_sources(session, compiled);
    session->recorder = recorder_new(session->name, session->path, settings, world);
    recorder_add_files(session->recorder, &compiled->contents);
    recorder_add_resume(session->recorder, resume.save, resume.edited);
    session->rollback = rollback_new(world, session->name);
    record_load(session);
    compiled_script_free(compiled);
    return session;
}

Session *session_start(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *compiled)
{
    World *world = world_new(script_definition(compiled->script), script_hooks(compiled->script),
                             settings->workers, settings->simd);
    return session_adopt(name, path, settings, compiled, world, (ResumeInfo){0});
}

Session *session_open(const char *name, const char *path, const SessionSettings *settings,
                      Error *err)
{
    CompiledScript compiled = compiled_script_load(name, path, settings);
    if (compiled.script)
        return session_start(name, path, settings, &compiled);
    *err = compiled.error;
    compiled_script_free(&compiled);
    return NULL;
}

void session_close(Session *session)
{
    assert(!session->batch);
    rollback_free(session->rollback);
    recorder_free(session->recorder);
    recorder_free(session->log_recorder);
    world_log_release(session->log);
    notes_free(&session->notes);
    if (session->observer.closed)
        session->observer.closed(session->observer.context);
    world_free(session->world);
    script_free(session->script);
    path_list_free(&session->files);
    buffer_free(&session->sources);
    free(session->name);
    free(session->path);
    free(session);
}

bool session_check_log(const Session *session, Error *err)
{
    return !session->log || world_log_check(session->log, err) ||
           FAIL_IN(err, "world '%s' takes no changes until they can be stored: ", session->name);
}

bool session_check_changeable(const Session *session, Error *err)
{
    if (session->replay)
        return FAIL(err, "world '%s' is a replay, which only its recording changes", session->name);
    return session_check_log(session, err);
}

void session_set_paused(Session *session, bool paused)
{
    session->log_needs_state |= !session->log && paused != session->paused;
    session->paused = paused;
    recorder_add_number(session->log_recorder, RECORD_PAUSE, paused);
    session_commit(session);
}

void session_clear_corrections(Session *session)
{
    EventCorrections *corrections = &session->rollback->corrections;
    if (corrections->ticks.count)
        recorder_add_number(session->log_recorder, RECORD_REPORTED, 0);
    corrections_clear(corrections);
    session_commit(session);
}

void session_put_note(Session *session, const char *key, Bytes value)
{
    if (!notes_put(&session->notes, key, value))
        return;
    session->log_needs_state |= !session->log;
    recorder_add_note(session->log_recorder, key, value);
    session_commit(session);
}

static void catch_up(Session *session)
{
    Rollback *rollback = session->rollback;
    if (!rollback_buffer_is_rewound(rollback->buffer))
        return;
    begin_change(session);
    int first = rollback_catch_up(rollback);
    if (session->observer.corrected)
        session->observer.corrected(session->observer.context, &rollback->corrections, first);
    end_change(session);
    record_number(session, RECORD_CATCH_UP, session->world->tick);
}

static void join_batch(Session *session, InputBatch *batch)
{
    assert(!session->batch || session->batch == batch);
    if (session->batch)
        return;
    session->batch = batch;
    session->next_in_batch = batch->first;
    batch->first = session;
}

bool session_submit(Session *session, InputBatch *batch, const Input *input, SubmitResult *result,
                    Error *err)
{
    Input admitted = *input;
    if (!rollback_check_tick(session->rollback, input, result, err) ||
        !input_admit(&admitted, session->world, session->rollback->pending.lua_bytes, err))
        return false;
    int64_t present = rollback_buffer_present(session->rollback->buffer);
    bool late = input_tick(input, present) < present;
    bool is_before_save =
        session->log && input_tick(input, present) < session->log_reach.earliest_tick;
    join_batch(session, batch);
    if (!late || is_before_save)
        catch_up(session);
    /* Catching up may have stopped a callback, which closes the window. */
    if (is_before_save && !rollback_check_tick(session->rollback, input, result, err))
        return false;
    begin_change(session);
    if (is_before_save)
        session->log_state(session, true);
    bool accepted = rollback_submit(session->rollback, &admitted, result, err);
    end_change(session);
    if (accepted || late) {
        RecordType type = accepted ? RECORD_INPUT : RECORD_REFUSED_INPUT;
        recorder_add_input(session->recorder, type, input);
        recorder_add_input(session->log_recorder, type, input);
    }
    return accepted;
}

void input_batch_end(InputBatch *batch)
{
    for (; batch->first; batch->first = batch->first->next_in_batch) {
        catch_up(batch->first);
        world_drop_despawned(batch->first->world);
        batch->first->batch = NULL;
        session_commit(batch->first);
    }
}

static bool record_snapshot(Session *session, RecordType type, int64_t number)
{
    record_number(session, type, number);
    session_commit(session);
    return true;
}

bool session_snapshot(Session *session, int64_t *number, Error *err)
{
    assert(!session->batch);
    return rollback_snapshot(session->rollback, number, err) &&
           record_snapshot(session, RECORD_SNAPSHOT, *number);
}

bool session_restore(Session *session, int64_t number, Error *err)
{
    assert(!session->batch);
    if (!rollback_restore(session->rollback, number, err))
        return false;
    LogReach *reach = &session->log_reach;
    bool is_before_save = number < reach->first_snapshot && number != reach->older_snapshot;
    reach->earliest_tick = session->world->tick;
    session->log_needs_state |= is_before_save;
    record_snapshot(session, RECORD_RESTORE, number);
    /* The state that has been logged is the snapshot, so restoring it again costs only a record. */
    if (is_before_save) {
        reach->older_snapshot = number;
        recorder_add_number(session->log_recorder, RECORD_SNAPSHOT, number);
        session_commit(session);
    }
    announce_restart(session, "world.restored");
    return true;
}

bool session_release(Session *session, int64_t number, Error *err)
{
    return rollback_release(session->rollback, number, err) &&
           record_snapshot(session, RECORD_RELEASE, number);
}

static uint64_t read_clock(const Session *session)
{
    return session->settings->clock ? session->settings->clock() : 0;
}

static void run_phases(Session *session, bool stepped)
{
    uint64_t times[COUNT_OF(session->phase_nanoseconds) + 1] = {read_clock(session)};
    world_tick_graphs(session->world);
    times[1] = read_clock(session);
    world_tick_physics(session->world);
    world_tick_history(session->world);
    times[2] = read_clock(session);
    if (session->observer.ticked)
        session->observer.ticked(session->observer.context, stepped);
    times[3] = read_clock(session);
    for (int i = 0; i < COUNT_OF(session->phase_nanoseconds); i++)
        session->phase_nanoseconds[i] += times[i + 1] - times[i];
}

void session_tick(Session *session, bool stepped)
{
    if (session->replay)
        session->replay_tick(session->replay, stepped);
    else
        session_run_tick(session, stepped);
}

void session_run_tick(Session *session, bool stepped)
{
    assert(!session->batch);
    begin_change(session);
    run_phases(session, stepped);
    rollback_ticked(session->rollback);
    end_change(session);
    recorder_add_state(session->recorder, RECORD_TICK);
    recorder_add_state(session->log_recorder, RECORD_TICK);
    session_commit(session);
}

void session_log(const Session *session, LogLevel level, const char *message)
{
    if (session->settings->script.log)
        session->settings->script.log(session->name, level, message);
}

/* Only a swap switches a stopped callback on again. */
static bool needs_swap(const Session *session, const CompiledScript *compiled)
{
    return !compiled->script || !script_is_same(session->script, compiled->script) ||
           session->known_stops;
}

bool session_reload(Session *session, CompiledScript *compiled, Error *err)
{
    bool changeable = session_check_changeable(session, err);
    if (changeable && needs_swap(session, compiled))
        return session_swap(session, compiled, err);
    compiled_script_free(compiled);
    if (!changeable) {
        session_log(session, LOG_ERROR, err->message);
        return false;
    }
    if (session->is_reload_awaited)
        announce_restart(session, "world.reloaded");
    session->is_reload_awaited = false;
    session_log(session, LOG_INFO, "reloaded, and nothing has changed");
    return true;
}

static uint64_t version_of(const CompiledScript *compiled)
{
    return hash_bytes(0, compiled->sources.data, compiled->sources.size);
}

static void note_refused(Session *session, const CompiledScript *compiled)
{
    uint64_t version = version_of(compiled);
    session_put_note(session, REFUSED_NOTE, (Bytes){(const uint8_t *)&version, sizeof version});
}

bool session_has_refused(const Session *session, const CompiledScript *compiled)
{
    uint64_t version = version_of(compiled);
    Bytes noted = notes_get(&session->notes, REFUSED_NOTE);
    return noted.size == sizeof version && memcmp(noted.data, &version, sizeof version) == 0;
}

bool session_swap(Session *session, CompiledScript *compiled, Error *err)
{
    Script *script = compiled->script;
    assert(!session->batch);
    begin_change(session);
    bool reloaded = script && world_reload(session->world, script_definition(script),
                                           script_hooks(script), &compiled->error);
    if (reloaded) {
        recorder_add_stops(session->recorder, session->script, session->known_stops);
        recorder_add_files(session->recorder, &compiled->contents);
        compiled->script = session->script;
        session->script = script;
        take_sources(session, compiled);
        rollback_reloaded(session->rollback);
        session->log_needs_state = true;
        record_load(session);
        path_list_free(&session->files);
        announce_restart(session, "world.reloaded");
        session_log(session, LOG_INFO, "reloaded");
    } else {
        *err = compiled->error;
        if (script && session->settings->saved)
            note_refused(session, compiled);
        session_announce(session, "world.reload_failed", err->message);
        error_prepend(&compiled->error, "not reloaded, so the old version runs on: ");
        session_log(session, LOG_ERROR, compiled->error.message);
    }
    session->is_reload_awaited = !reloaded;
    add_watched_files(session, &compiled->files);
    compiled_script_free(compiled);
    return reloaded;
}
