#include "server/server.h"

#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "net/listener.h"
#include "net/tokens.h"
#include "os/log.h"
#include "os/signals.h"
#include "os/system_memory.h"
#include "os/terminal.h"
#include "scheduler/file_watcher.h"
#include "scheduler/resume.h"

enum { SHUTDOWN_SECONDS = 5, FLUSH_MILLISECONDS = 500, MAX_DEFAULT_THREADS = 16 };

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    const ServerSettings *settings;
    Arena arena;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(SIGNALS)];
    uv_poll_t input;
    Threads *threads;
    ConnectionSet connections;
    Listener *listeners;
    Web *web;
    FileWatcher *watcher;
    RecordFile *record_file;
    StateFolder *state;
    bool saved; /* whether every world was saved at shutdown */
    uv_timer_t flush_timer;
} Server;

static void log_error(const char *message)
{
    log_line(LOG_ERROR, "%s", message);
}

static bool open_worlds(Server *server, Error *err)
{
    const ServerSettings *settings = server->settings;
    server->watcher = settings->watch ? file_watcher_new(&server->loop) : NULL;
    Workers workers = threads_workers(server->threads);
    workers.hair_device = settings->hair_device;
    server->connections.registry = registry_new(&(RegistrySettings){
        .sessions = {workers, settings->simd, settings->script_options, .vmc = settings->vmc,
                     .clock = clock_now, .record_file = server->record_file,
                     .hash_interval = settings->hash_interval,
                     .saved = server->state || settings->extension},
        .threads = server->threads,
        .access = server->connections.access,
        .state = server->state,
        .paused = settings->paused,
        .replay = settings->replay,
        .script = settings->script,
        .script_folder = path_folder(&server->arena, settings->script),
        .files_changed = server->watcher ? file_watcher_refresh : NULL,
        .context = server->watcher,
    });
    if (!resume_worlds(server->connections.registry, server->state, settings->script, err))
        return false;
    /* What loading has freed is in this thread's heap, which the pool's threads never use. */
    heap_trim();
    if (server->watcher)
        file_watcher_start(server->watcher, server->connections.registry);
    return true;
}

static bool open_web(Server *server, Error *err)
{
    const WebSettings *settings = &server->settings->web;
    if (server->web)
        return true;
    server->web = web_open(&server->loop, &server->connections, settings, err);
    return server->web && (!settings->certificate || web_load_certificate(server->web, err));
}

static bool open_listeners(Server *server, Error *err)
{
    for (int i = 0; i < server->settings->address_count; i++) {
        Listener *listener = &server->listeners[i];
        listener->address = server->settings->addresses[i];
        listener->connections = &server->connections;
        listener->socket_mode = server->settings->socket_mode;
        if (listener->address.kind >= ADDRESS_HTTP) {
            if (!open_web(server, err))
                return false;
            listener->web = server->web;
        }
        if (!listener_open(listener, &server->loop, err))
            return false;
    }
    return true;
}

static void reload_everything(Server *server)
{
    const ServerSettings *settings = server->settings;
    Error err;
    if (!tokens_load(server->connections.access, settings->token_file, settings->watch_token_file,
                     &err))
        log_line(LOG_ERROR, "the old tokens stay: %s", err.message);
    if (server->web && settings->web.certificate && !web_load_certificate(server->web, &err))
        log_line(LOG_ERROR, "the old certificate stays: %s", err.message);
    log_line(LOG_INFO, "reloading on SIGHUP");
    registry_reload(server->connections.registry, NULL);
}

static void on_signal(uv_signal_t *handle, int number)
{
    if (number == SIGHUP) {
        reload_everything(CONTAINER_OF(handle->loop, Server, loop));
        return;
    }
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    uv_stop(handle->loop);
}

static void catch_signals(Server *server)
{
    for (int i = 0; i < COUNT_OF(SIGNALS); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, SIGNALS[i]);
    }
}

/* Signals often come twice, to the process and to its group, and the second must not cut the
 * shutdown short. With the pool gone, blocking them in this thread blocks them in all. */
static void block_signals(Server *server)
{
    signals_block_termination();
    for (int i = 0; i < COUNT_OF(SIGNALS) && server->signals[i].loop; i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void on_input(uv_poll_t *input, int status, int events)
{
    (void)events;
    if (status == 0 && stdin_discard())
        return;
    log_line(LOG_INFO, "stopping, as standard input has ended");
    uv_poll_stop(input);
    uv_stop(input->loop);
}

static bool watch_input(Server *server, Error *err)
{
    int status = uv_poll_init(&server->loop, &server->input, fileno(stdin));
    if (status == 0)
        status = uv_poll_start(&server->input, UV_READABLE, on_input);
    return status == 0 || FAIL(err, "cannot watch standard input: %s", uv_strerror(status));
}

/* Until the script has loaded, a signal simply ends the process, since there is nothing to clean
 * up. */
static bool serve(Server *server, Error *err)
{
    if (!open_worlds(server, err))
        return false;
    catch_signals(server);
    if ((server->settings->stop_on_eof && !watch_input(server, err)) ||
        !open_listeners(server, err))
        return false;
    for (int i = 0; i < server->settings->address_count; i++)
        log_address(address_format(&server->listeners[i].address).text);
    Extension *extension = server->connections.extension = server->settings->extension;
    if (extension && !extension->start(extension, &server->connections, err))
        return false;
    uv_run(&server->loop, UV_RUN_DEFAULT);
    return true;
}

static void on_flush_timeout(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

/* Gives the clients a moment to read their queued output. */
static void flush_clients(Server *server)
{
    uv_update_time(&server->loop);
    uv_timer_init(&server->loop, &server->flush_timer);
    uv_timer_start(&server->flush_timer, on_flush_timeout, FLUSH_MILLISECONDS, 0);
    connections_flush(&server->connections);
    sockets_finish_all(&server->loop, &server->connections);
    if (server->web)
        web_finish(server->web);
    while (server->connections.admission.count && uv_is_active((uv_handle_t *)&server->flush_timer))
        uv_run(&server->loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&server->flush_timer, NULL);
}

/* Requests that are under way or waiting are refused. */
static void shut_down(Server *server)
{
    for (int i = 0; i < server->settings->address_count; i++)
        listener_close(&server->listeners[i]);
    if (server->input.loop)
        uv_close((uv_handle_t *)&server->input, NULL);
    Extension *extension = server->settings->extension;
    bool left = !extension || extension->leave(extension);
    server->connections.closing = true;
    registry_stop(server->connections.registry);
    if (server->state)
        state_folder_drain(server->state);
    uint64_t deadline = clock_now() + (uint64_t)SHUTDOWN_SECONDS * 1000000000;
    bool saved = registry_save_all(server->connections.registry, deadline);
    exit_timer_start(saved ? SHUTDOWN_SECONDS : 1,
                     "error: a script is still running, so the daemon stops without it\n");
    threads_finish(server->threads);
    exit_timer_cancel();
    block_signals(server);
    server->saved = saved && left;
    if (server->watcher)
        file_watcher_close(server->watcher);
    registry_free(server->connections.registry);
    flush_clients(server);

    sockets_close_all(&server->loop, &server->connections);
    if (server->web)
        web_close(server->web);
    connections_close(&server->connections);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    if (server->web)
        web_free(server->web);
    free(server->watcher);
}

static bool open_storage(Server *server, Error *err)
{
    const ServerSettings *settings = server->settings;
    if (settings->state)
        server->state = state_folder_open(
            &(StateSettings){settings->state, settings->save_interval, settings->no_sync},
            server->threads, err);
    if (settings->state && !server->state)
        return false;
    server->record_file =
        settings->record ? record_file_create(settings->record, log_error, err) : NULL;
    const char *path = server->record_file ? record_file_path(server->record_file) : NULL;
    if (path && strcmp(path, settings->record) != 0)
        log_line(LOG_INFO, "recording to %s, as %s is taken", path, settings->record);
    return !settings->record || server->record_file;
}

static bool run_with(const ServerSettings *settings, Access *access, Error *err)
{
    /* With two at least, loading a script does not hold up the ticks. */
    int fitting = CLAMP((int)uv_available_parallelism(), 2, MAX_DEFAULT_THREADS);
    Server server = {settings,
                     .threads = threads_new(settings->threads ? settings->threads : fitting, err)};
    if (!server.threads)
        return false;
    if (!threads_allow_spares(server.threads, err) || !open_storage(&server, err)) {
        state_folder_close(server.state);
        threads_finish(server.threads);
        threads_free(server.threads);
        return false;
    }
    uv_loop_init(&server.loop);
    connections_open(&server.connections, &server.loop, server.threads, access,
                     &settings->script_options.limits);
    server.listeners = ARENA_NEW(&server.arena, Listener, settings->address_count);

    bool started = serve(&server, err);
    shut_down(&server);
    uv_loop_close(&server.loop);
    state_folder_close(server.state);
    threads_free(server.threads);
    arena_free(&server.arena);
    Error ignored;
    bool recorded = !server.record_file ||
                    record_file_close(server.record_file, started, started ? err : &ignored);
    return started && recorded && (server.saved || FAIL(err, "not every world could be saved"));
}

bool server_run(const ServerSettings *settings, Error *err)
{
    Access *access = access_new();
    bool started = tokens_load(access, settings->token_file, settings->watch_token_file, err) &&
                   run_with(settings, access, err);
    access_free(access);
    return started;
}
