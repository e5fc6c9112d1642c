#include "server/server.h"

#include <signal.h>
#include <unistd.h>

#include "asset/file.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/watcher.h"

enum { SHUTDOWN_SECONDS = 5, MOST_DEFAULT_THREADS = 16 };

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM};

typedef struct {
    const ServerSettings *settings;
    Arena arena;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(STOP_SIGNALS)];
    Threads *threads;
    Switchboard board;
    Listener *listeners;
    Web *web;
    Watcher *watcher;
} Server;

static bool open_first_world(Server *server, Error *err)
{
    const ServerSettings *settings = server->settings;
    server->watcher = settings->watch ? watcher_new(&server->loop) : NULL;
    server->board.registry = registry_new(&(RegistrySettings){
        .hosts = {threads_workers(server->threads), settings->simd, settings->script_options},
        .threads = server->threads,
        .paused = settings->paused,
        .script_folder = path_folder(&server->arena, settings->script),
        .files_changed = server->watcher ? watcher_refresh : NULL,
        .context = server->watcher,
    });
    const Worlds *worlds = registry_worlds(server->board.registry);
    int code;
    if (!worlds->create(worlds->context, "main", settings->script, NULL, &code, err))
        return false;
    if (server->watcher)
        watcher_start(server->watcher, server->board.registry);
    return true;
}

static bool open_listeners(Server *server, Error *err)
{
    for (int i = 0; i < server->settings->address_count; i++) {
        Listener *listener = &server->listeners[i];
        listener->address = server->settings->addresses[i];
        listener->board = &server->board;
        if (listener->address.kind == ADDRESS_HTTP) {
            server->web = server->web ? server->web : web_open(&server->loop, &server->board, err);
            listener->web = server->web;
            if (!listener->web)
                return false;
        }
        if (!listener_open(listener, &server->loop, err))
            return false;
    }
    return true;
}

static void on_signal(uv_signal_t *handle, int number)
{
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    uv_stop(handle->loop);
}

static void serve(Server *server)
{
    for (int i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, STOP_SIGNALS[i]);
    }
    for (int i = 0; i < server->settings->address_count; i++)
        log_line(LOG_INFO, "listening on %s", address_format(&server->listeners[i].address).text);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    for (int i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void give_up(int number)
{
    (void)number;
    static const char message[] =
        "error: a script is still running, so the daemon stops without it\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_FAILURE);
}

/* Requests that have arrived are answered, and the answers sent as far as the sockets take them. */
static void shut_down(Server *server)
{
    for (int i = 0; i < server->settings->address_count; i++)
        listener_close(&server->listeners[i]);
    signal(SIGALRM, give_up);
    alarm(SHUTDOWN_SECONDS);
    server->board.closing = true;
    registry_stop(server->board.registry);
    threads_finish(server->threads);
    alarm(0);
    if (server->watcher)
        watcher_close(server->watcher);
    registry_free(server->board.registry);
    switchboard_flush(&server->board);
    uv_run(&server->loop, UV_RUN_NOWAIT);

    sockets_close_all(&server->loop, &server->board);
    if (server->web)
        web_close(server->web);
    switchboard_close(&server->board);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    if (server->web)
        web_free(server->web);
    free(server->watcher);
}

bool server_run(const ServerSettings *settings, Error *err)
{
    /* With two at least, loading a script does not hold up the ticks. */
    int fitting = CLAMP((int)uv_available_parallelism(), 2, MOST_DEFAULT_THREADS);
    Server server = {settings,
                     .threads = threads_new(settings->threads ? settings->threads : fitting, err)};
    if (!server.threads)
        return false;
    uv_loop_init(&server.loop);
    switchboard_open(&server.board, &server.loop, server.threads);
    server.listeners = ARENA_NEW(&server.arena, Listener, settings->address_count);

    bool started = open_first_world(&server, err) && open_listeners(&server, err);
    if (started)
        serve(&server);
    shut_down(&server);
    uv_loop_close(&server.loop);
    threads_free(server.threads);
    arena_free(&server.arena);
    return started;
}
