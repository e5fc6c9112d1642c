#include "rpc/host.h"

#include "base/json_write.h"
#include "rpc/playback.h"
#include "rpc/recorder.h"
#include "rpc/sources.h"
#include "rpc/timeline.h"

Revision revision_compile_over(const char *name, const char *path, const HostSettings *settings,
                               FileSet files)
{
    Revision revision = {.contents = files};
    ScriptOptions options = settings->script;
    options.log_context = name;
    FileSource *outer = file_source;
    if (settings->record_file || settings->saved)
        file_source = file_set_source(&revision.contents, FILES_GATHER);
    revision.script = script_load(path, &options, &revision.files, &revision.error);
    file_source = outer;
    if (settings->saved)
        sources_describe(&revision.contents, path, &revision.sources);
    return revision;
}

Revision revision_compile(const char *name, const char *path, const HostSettings *settings)
{
    return revision_compile_over(name, path, settings, (FileSet){0});
}

void revision_free(Revision *revision)
{
    script_free(revision->script);
    revision->script = NULL;
    path_list_free(&revision->files);
    file_set_free(&revision->contents);
    buffer_free(&revision->sources);
}

/* After a broken edit, the files of both versions matter. */
static void note_files(Host *host, const PathList *files)
{
    for (int i = 0; i < files->count; i++)
        path_list_add(&host->files, files->items[i]);
    host->loads++;
}

static void take_sources(Host *host, Revision *revision)
{
    buffer_free(&host->sources);
    host->sources = revision->sources;
    revision->sources = (Buffer){0};
}

Host *host_adopt(const char *name, const char *path, const HostSettings *settings,
                 Revision *revision, World *world, Resumption resumption)
{
    Host *host = memory_new(sizeof *host);
    *host = (Host){memory_copy_text(name), memory_copy_text(path), settings,
                   .script = revision->script, .world = world};
    revision->script = NULL;
    script_log_as(host->script, host->name);
    note_files(host, &revision->files);
    take_sources(host, revision);
    host->stream = stream_new(host->name, host->world);
    host->recorder = recorder_new(host);
    recorder_add_files(host->recorder, &revision->contents);
    recorder_add_resumption(host->recorder, resumption);
    host->timeline = timeline_new(host);
    revision_free(revision);
    return host;
}

Host *host_start(const char *name, const char *path, const HostSettings *settings,
                 Revision *revision)
{
    World *world = world_new(script_definition(revision->script), script_hooks(revision->script),
                             settings->workers, settings->simd);
    return host_adopt(name, path, settings, revision, world, (Resumption){0});
}

Host *host_open(const char *name, const char *path, const HostSettings *settings, Error *err)
{
    Revision revision = revision_compile(name, path, settings);
    if (revision.script)
        return host_start(name, path, settings, &revision);
    *err = revision.error;
    revision_free(&revision);
    return NULL;
}

void host_close(Host *host)
{
    timeline_free(host->timeline);
    recorder_free(host->recorder);
    stream_free(host->stream);
    world_free(host->world);
    script_free(host->script);
    path_list_free(&host->files);
    buffer_free(&host->sources);
    free(host->name);
    free(host->path);
    free(host);
}

bool host_check_changeable(const Host *host, Error *err)
{
    return !host->playback ||
           FAIL(err, "world '%s' is a replay, which only its recording changes", host->name);
}

void host_end_subscriptions(Host *host)
{
    stream_free(host->stream);
    host->stream = stream_new(host->name, host->world);
}

static uint64_t read_clock(const Host *host)
{
    return host->settings->clock ? host->settings->clock() : 0;
}

static void run_stages(Host *host, bool stepped)
{
    uint64_t times[COUNT_OF(host->stage_nanoseconds) + 1] = {read_clock(host)};
    world_tick_graphs(host->world);
    times[1] = read_clock(host);
    world_tick_physics(host->world);
    world_tick_history(host->world);
    times[2] = read_clock(host);
    stream_publish(host->stream, stepped);
    times[3] = read_clock(host);
    for (int i = 0; i < COUNT_OF(host->stage_nanoseconds); i++)
        host->stage_nanoseconds[i] += times[i + 1] - times[i];
}

void host_tick(Host *host, bool stepped)
{
    if (host->playback)
        playback_tick(host->playback, stepped);
    else
        host_run_tick(host, stepped);
}

void host_run_tick(Host *host, bool stepped)
{
    timeline_begin_change(host->timeline);
    run_stages(host, stepped);
    timeline_ticked(host->timeline);
    /* Often at first, when someone is likely to be reading the log, and then rarely. */
    int64_t tick = host->world->tick;
    if ((tick & (tick - 1)) == 0 || tick % 1024 == 0)
        script_warn_of_hidden_state(host->script);
}

void host_announce(Host *host, const char *method, const char *message)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", host->name);
    json_integer(&params, "tick", host->world->tick);
    if (message)
        json_text(&params, "message", message);
    json_close_object(&params);
    stream_notify(host->stream, method, buffer_bytes(&params));
    buffer_free(&params);
}

void host_log(const Host *host, LogLevel level, const char *message)
{
    if (host->settings->script.log)
        host->settings->script.log(host->name, level, message);
}

bool host_reload(Host *host, Revision *revision, Error *err)
{
    if (host_check_changeable(host, err))
        return host_swap(host, revision, err);
    revision_free(revision);
    return false;
}

bool host_swap(Host *host, Revision *revision, Error *err)
{
    Script *script = revision->script;
    timeline_begin_change(host->timeline);
    bool reloaded = script && world_reload(host->world, script_definition(script),
                                           script_hooks(script), &revision->error);
    if (reloaded) {
        recorder_add_stops(host->recorder, host->script, host->timeline->stops);
        recorder_add_files(host->recorder, &revision->contents);
        revision->script = host->script;
        host->script = script;
        take_sources(host, revision);
        timeline_reloaded(host->timeline);
        path_list_free(&host->files);
        host_announce(host, "world.reloaded", NULL);
        stream_restart(host->stream);
        host_log(host, LOG_INFO, "reloaded");
    } else {
        *err = revision->error;
        host_announce(host, "world.reload_failed", err->message);
        error_prepend(&revision->error, "not reloaded, so the old version runs on: ");
        host_log(host, LOG_ERROR, revision->error.message);
    }
    note_files(host, &revision->files);
    revision_free(revision);
    return reloaded;
}
