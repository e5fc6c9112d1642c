#include "session/session_save.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/checksum.h"
#include "base/hash.h"
#include "base/version.h"
#include "history/history.h"
#include "save/world_state.h"
#include "session/session_fields.h"
#include "session/source_manifest.h"
#include "step/reload.h"
#include "step/world_hash.h"

static const char MAGIC[] = "ANIMDSAV";

enum { FORMAT = 1, MAGIC_SIZE = sizeof MAGIC - 1, HEADER_SIZE = MAGIC_SIZE + 4 + 8 };

struct SaveWriter {
    Buffer fields;
    History history; /* shared frames, which keep the definition alive */
    const WorldDefinition *definition;
    LogPoint log_point;
};

static SaveWriter *begin_save(Session *session, const PendingInputs *pending)
{
    SaveWriter *writer = memory_new(sizeof *writer);
    Buffer *out = &writer->fields;
    if (session->log)
        writer->log_point = (LogPoint){world_log_id(session->log), world_log_end(session->log)};
    session->log_reach = session_reach_from_now(session);
    put_integer(out, "log", (int64_t)writer->log_point.id);
    put_integer(out, "log_position", (int64_t)writer->log_point.position);
    put_text(out, "world", session->name);
    put_text(out, "script", session->path);
    put_text(out, "version", ANIMD_VERSION);
    put_integer(out, "simulation", SIMULATION_VERSION);
    put_integer(out, "hash", (int64_t)world_hash(session->world));
    put_integer(out, "paused", session->paused);
    put_bytes(out, "sources", buffer_bytes(&session->sources));
    world_put(out, session->world);
    session_fields_put(out, session, pending);
    history_share(&writer->history, &session->world->history);
    writer->definition = session->world->definition;
    return writer;
}

SaveWriter *save_writer_new(Session *session)
{
    assert(!session->batch && !recorder_has_unflushed(session->log_recorder));
    return begin_save(session, &session->rollback->pending);
}

LogPoint save_writer_log_point(const SaveWriter *writer)
{
    return writer->log_point;
}

void save_writer_write(const SaveWriter *writer, Buffer *out)
{
    size_t start = out->size;
    uint64_t size = 0;
    buffer_add(out, MAGIC, MAGIC_SIZE);
    buffer_add_u32(out, FORMAT);
    buffer_add(out, &size, sizeof size);
    buffer_add(out, writer->fields.data, writer->fields.size);
    world_put_history(out, &writer->history, writer->definition);
    size = out->size - start + sizeof(uint32_t);
    memcpy(out->data + start + HEADER_SIZE - sizeof size, &size, sizeof size);
    buffer_add_u32(out, checksum_crc32(0, out->data + start, out->size - start));
}

void save_writer_free(SaveWriter *writer)
{
    history_drop(&writer->history);
    buffer_free(&writer->fields);
    free(writer);
}

void session_save_with(Session *session, const PendingInputs *pending, Buffer *out)
{
    SaveWriter *writer = begin_save(session, pending);
    save_writer_write(writer, out);
    save_writer_free(writer);
}

void session_save(Session *session, Buffer *out)
{
    assert(!session->batch);
    session_save_with(session, &session->rollback->pending, out);
}

static bool check_whole(Bytes save, Error *err)
{
    uint32_t format, checksum;
    uint64_t size;
    if (!bytes_start_with(save, MAGIC))
        return FAIL(err, "the save is damaged, or is no save: it does not begin with %s", MAGIC);
    if (save.size < HEADER_SIZE + sizeof checksum)
        return FAIL(err, "the save is damaged: it ends after %zu bytes", save.size);
    memcpy(&format, save.data + MAGIC_SIZE, sizeof format);
    memcpy(&size, save.data + HEADER_SIZE - sizeof size, sizeof size);
    memcpy(&checksum, save.data + save.size - sizeof checksum, sizeof checksum);
    if (size != save.size)
        return FAIL(err, "the save is damaged: it has %zu bytes, and should have %" PRIu64,
                    save.size, size);
    if (checksum != checksum_crc32(0, save.data, save.size - sizeof checksum))
        return FAIL(err, "the save is damaged: its checksum is wrong");
    return format == FORMAT ||
           FAIL(err, "the save has format %u, and this animd reads format %d; upgrade animd",
                format, FORMAT);
}

static Fields fields_of(Bytes save, ReadError *fault)
{
    return (Fields){{save.data + HEADER_SIZE, save.size - HEADER_SIZE - sizeof(uint32_t)}, fault};
}

static uint64_t saved_hash(Fields fields)
{
    return (uint64_t)get_integer(fields, "hash", INT64_MIN, INT64_MAX);
}

bool save_read_heading(Bytes save, SaveHeading *heading, Error *err)
{
    if (!check_whole(save, err))
        return false;
    ReadError fault = {0};
    Fields fields = fields_of(save, &fault);
    *heading = (SaveHeading){get_text(fields, "world"),
                             get_text(fields, "script"),
                             get_integer(fields, "tick", 0, INT64_MAX),
                             saved_hash(fields),
                             get_integer(fields, "paused", 0, 1),
                             {(uint64_t)get_integer(fields, "log", INT64_MIN, INT64_MAX),
                              (uint64_t)get_integer(fields, "log_position", 0, INT64_MAX)}};
    if (!heading->log.id)
        heading->log.id = hash_bytes(0, save.data, save.size) | 1;
    node_require(fields, heading->world != NULL, "world");
    return node_require(fields, heading->script != NULL, "script") ||
           FAIL(err, "%s", fault.error.message);
}

/* Notes may hold secrets, and a recording is passed on. */
static Bytes blank_notes(Bytes save, Buffer *copy)
{
    buffer_add(copy, save.data, save.size);
    session_fields_blank_notes(fields_of(buffer_bytes(copy), &(ReadError){0}));
    copy->size -= sizeof(uint32_t);
    buffer_add_u32(copy, checksum_crc32(0, copy->data, copy->size));
    return buffer_bytes(copy);
}

static bool is_of_this_simulation(Fields fields)
{
    return get_integer(fields, "simulation", 0, INT64_MAX) == SIMULATION_VERSION;
}

Session *session_resume_compiled(const char *name, const char *path,
                                 const SessionSettings *settings, CompiledScript *compiled,
                                 ResumeInfo resume, Error *err)
{
    ReadError fault = {0};
    fault.found = !check_whole(resume.save, &fault.error);
    Fields fields = fault.found ? (Fields){.fault = &fault} : fields_of(resume.save, &fault);
    SessionFields own = session_fields_get(fields);
    bool paused = get_integer(fields, "paused", 0, 1), exact = !resume.edited;
    World *world =
        world_get(fields, script_definition(compiled->script), script_hooks(compiled->script),
                  settings->workers, settings->simd, &exact);
    if (!world) {
        *err = fault.error;
        compiled_script_free(compiled);
        session_fields_free(&own);
        return NULL;
    }
    Buffer recorded = {0};
    if (settings->record_file)
        resume.save = blank_notes(resume.save, &recorded);
    Session *session = session_adopt(name, path, settings, compiled, world, resume);
    buffer_free(&recorded);
    session->paused = paused;
    session_fields_apply(own, session);
    session->rollback->reset_reason = "was resumed";
    exact &= is_of_this_simulation(fields);
    if (exact && saved_hash(fields) != world_hash(session->world))
        session_log(session, LOG_WARNING, "resumed with another hash than it was saved with");
    session->log_needs_state = !exact;
    return session;
}

static bool is_edited(const CompiledScript *compiled, Bytes sources)
{
    return compiled->sources.size != sources.size ||
           (sources.size && memcmp(compiled->sources.data, sources.data, sources.size) != 0);
}

bool session_is_latest(const Session *session)
{
    CompiledScript latest = compiled_script_load(session->name, session->path, session->settings);
    bool is_latest = latest.script && !is_edited(&latest, buffer_bytes(&session->sources));
    compiled_script_free(&latest);
    return is_latest;
}

/* If the saved Lua no longer loads, as when a model has gone, the current script is used, and state
 * is matched to it by name. */
static CompiledScript compile_saved(const char *name, const char *path,
                                    const SessionSettings *settings, Bytes sources)
{
    FileSet lua = {0};
    source_manifest_add_lua(sources, path, &lua);
    CompiledScript compiled = compiled_script_load_over(name, path, settings, lua);
    if (compiled.script)
        return compiled;
    compiled_script_free(&compiled);
    return compiled_script_load(name, path, settings);
}

static Session *resume_compiled(const char *name, const char *path, const SessionSettings *settings,
                                CompiledScript compiled, Bytes save, Error *err)
{
    if (!compiled.script) {
        *err = compiled.error;
        compiled_script_free(&compiled);
        return NULL;
    }
    Bytes sources = get_bytes(fields_of(save, &(ReadError){0}), "sources");
    return session_resume_compiled(name, path, settings, &compiled,
                                   (ResumeInfo){save, is_edited(&compiled, sources)}, err);
}

Session *session_resume_as_saved(const char *name, const char *path,
                                 const SessionSettings *settings, Bytes save, bool *exact,
                                 Error *err)
{
    if (!check_whole(save, err))
        return NULL;
    Fields fields = fields_of(save, &(ReadError){0});
    Session *session = resume_compiled(
        name, path, settings, compile_saved(name, path, settings, get_bytes(fields, "sources")),
        save, err);
    if (!session)
        return NULL;
    *exact = !session->log_needs_state;
    session_fields_keep_stops(fields, session);
    return session;
}

/* An edit that is broken, or that the world ran on without, is only reported. Any other script that
 * does not suit the world may well be the wrong one, which the saved Lua must not stand in for. */
static bool reload_resumed(Session *session, CompiledScript *latest, Error *err)
{
    if (latest->script && !session_has_refused(session, latest) &&
        !world_check_reload(session->world, script_definition(latest->script), err))
        return false;
    session_swap(session, latest, &(Error){0});
    return true;
}

Session *session_resume(const char *name, const char *path, const SessionSettings *settings,
                        Bytes save, Error *err)
{
    if (!check_whole(save, err))
        return NULL;
    Fields fields = fields_of(save, &(ReadError){0});
    Bytes sources = get_bytes(fields, "sources");
    CompiledScript latest = compiled_script_load(name, path, settings);
    bool reloads = !latest.script || is_edited(&latest, sources);
    Session *session =
        resume_compiled(name, path, settings,
                        reloads ? compile_saved(name, path, settings, sources) : latest, save, err);
    if (session && reloads && !reload_resumed(session, &latest, err)) {
        session_close(session);
        session = NULL;
    }
    if (reloads)
        compiled_script_free(&latest);
    if (session)
        session->log_needs_state |= session_fields_have_stops(fields);
    return session;
}
