#include "rpc/host.h"

#include "base/json_write.h"
#include "rpc/timeline.h"

Revision revision_compile(const char *name, const char *path, const HostSettings *settings)
{
    Revision revision = {0};
    ScriptOptions options = settings->script;
    options.log_context = name;
    revision.script = script_load(path, &options, &revision.files, &revision.error);
    return revision;
}

void revision_free(Revision *revision)
{
    script_free(revision->script);
    revision->script = NULL;
    path_list_free(&revision->files);
}

/* After a broken edit, the files of both versions matter. */
static void note_files(Host *host, const PathList *files)
{
    for (int i = 0; i < files->count; i++)
        path_list_add(&host->files, files->items[i]);
    host->loads++;
}

Host *host_open(const char *name, const char *path, const HostSettings *settings, Error *err)
{
    Host *host = memory_new(sizeof *host);
    *host = (Host){memory_copy_text(name), memory_copy_text(path), .settings = settings};
    Revision revision = revision_compile(host->name, path, settings);
    note_files(host, &revision.files);
    path_list_free(&revision.files);
    host->script = revision.script;
    if (!host->script) {
        *err = revision.error;
        host_close(host);
        return NULL;
    }
    host->world = world_new(script_definition(host->script), script_hooks(host->script),
                            settings->workers, settings->simd);
    host->stream = stream_new(host->name, host->world);
    host->timeline = timeline_new(host);
    return host;
}

void host_close(Host *host)
{
    if (host->world) {
        timeline_free(host->timeline);
        stream_free(host->stream);
        world_free(host->world);
    }
    script_free(host->script);
    path_list_free(&host->files);
    free(host->name);
    free(host->path);
    free(host);
}

void host_end_subscriptions(Host *host)
{
    stream_free(host->stream);
    host->stream = stream_new(host->name, host->world);
}

void host_tick(Host *host, bool stepped)
{
    world_tick(host->world);
    stream_publish(host->stream, stepped);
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

static void log_line(const Host *host, LogLevel level, const char *message)
{
    if (host->settings->script.log)
        host->settings->script.log(host->name, level, message);
}

bool host_reload(Host *host, Revision *revision, Error *err)
{
    Script *script = revision->script;
    bool reloaded = script && world_reload(host->world, script_definition(script),
                                           script_hooks(script), &revision->error);
    if (reloaded) {
        revision->script = host->script;
        host->script = script;
        timeline_reloaded(host->timeline);
        path_list_free(&host->files);
        host_announce(host, "world.reloaded", NULL);
        stream_restart(host->stream);
        log_line(host, LOG_INFO, "reloaded");
    } else {
        *err = revision->error;
        host_announce(host, "world.reload_failed", err->message);
        error_prepend(&revision->error, "not reloaded, so the old version runs on: ");
        log_line(host, LOG_ERROR, revision->error.message);
    }
    note_files(host, &revision->files);
    revision_free(revision);
    return reloaded;
}
