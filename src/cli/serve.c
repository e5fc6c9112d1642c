#include <string.h>

#include "cli/commands.h"
#include "cli/script_options.h"
#include "cli/serve.h"
#include "fleet/fleet.h"
#include "os/log.h"
#include "os/memory_budget.h"
#include "os/terminal.h"
#include "scheduler/vmc.h"
#include "server/server.h"

enum { SAVE_SECONDS = 30, FLEET_SAVE_SECONDS = 5 };

static bool check_web(const ServerSettings *settings, Error *err)
{
    const WebSettings *web = &settings->web;
    bool secure = false;
    for (int i = 0; i < settings->address_count; i++)
        secure |= settings->addresses[i].kind == ADDRESS_HTTPS;
    if (secure != (web->certificate != NULL) || secure != (web->key != NULL))
        return FAIL(err, "--tls-cert, --tls-key and an https:// address for --listen go together");
    for (int i = 0; i < web->origin_count; i++) {
        const char *host = strstr(web->origins[i], "://");
        if (!host || !host[3] || strpbrk(host + 3, "/*"))
            return FAIL(err,
                        "--allow-origin needs a scheme and a host with no path, such as "
                        "https://game.example, not '%s'",
                        web->origins[i]);
    }
    return true;
}

static bool has_memory(size_t bytes, bool is_starting)
{
    return memory_make_room(NULL, bytes, is_starting ? FOR_PLAY : FOR_SURVIVAL, &(Error){0});
}

static bool run_server(ServerSettings *settings, Error *err)
{
    int64_t *budget = &settings->script_options.limits.of[LIMIT_MEMORY];
    *budget = (int64_t)memory_budget_open((uint64_t)*budget);
    settings->script_options.has_memory = has_memory;
    log_start();
    bool succeeded = server_run(settings, err);
    log_finish();
    return succeeded;
}

static int serve(const Command *command, ServerSettings *settings, TextList *listen)
{
    if (!listen->count) {
        LIST_PUSH(*listen, DEFAULT_TCP_ADDRESS);
        LIST_PUSH(*listen, DEFAULT_HTTP_ADDRESS);
    }
    Error err;
    Address *addresses = memory_new(sizeof(Address) * (size_t)listen->count);
    settings->addresses = addresses;
    int status = EXIT_SUCCESS;
    for (; settings->address_count < listen->count && !status; settings->address_count++) {
        if (!address_parse(listen->items[settings->address_count],
                           &addresses[settings->address_count], &err))
            status = command_misused(command, "%s", err.message);
    }
    if (!status && !check_web(settings, &err))
        status = command_misused(command, "%s", err.message);
    if (!status && !(command_choose_simd(&settings->simd, &err) && run_server(settings, &err)))
        status = command_failed(&err);
    free(addresses);
    return status;
}

int serve_replay(const Command *command, Replay *replay, ReplayServing *serving)
{
    ServerSettings settings = {serving->path, .paused = serving->paused, .replay = replay,
                               .script_options = script_options(&(TextList){0}, limits_default())};
    return serve(command, &settings, &serving->listen);
}

static int open_vmc(const Command *command, ServerSettings *settings, const TextList *destinations,
                    long rate)
{
    Error err;
    for (int i = 0; i < destinations->count; i++) {
        if (!vmc_check_destination(destinations->items[i], &err))
            return command_misused(command, "%s", err.message);
    }
    if (!destinations->count)
        return EXIT_SUCCESS;
    settings->script_options.vmc_skeletons = true;
    settings->vmc = vmc_open(destinations->items, destinations->count, (int)rate, &err);
    return settings->vmc ? EXIT_SUCCESS : command_failed(&err);
}

static int join_fleet(const Command *command, ServerSettings *settings, const char *url,
                      FleetSettings *fleet)
{
    Error err;
    if (!url)
        return EXIT_SUCCESS;
    if (!fleet_address_parse(url, &fleet->address, &err))
        return command_misused(command, "--nats: %s", err.message);
    if (settings->state)
        return command_misused(command, "a fleet keeps its saves in NATS, so leave out --state");
    if (settings->save_interval == 0)
        return command_misused(command, "a fleet needs its saves, so --save-every cannot be 0");
    fleet->save_interval = settings->save_interval;
    settings->extension = fleet_new(fleet, &err);
    return settings->extension ? EXIT_SUCCESS : command_failed(&err);
}

/* What the command line says. */
typedef struct {
    ServerSettings settings;
    FleetSettings fleet;
    Limits limits;
    TextList listen, assets, vmc, origins;
    const char *log_level, *log_format, *hair_device, *nats, *socket_mode;
    long threads, vmc_rate;
} Given;

static bool parse(const Command *command, int argc, char **argv, Given *given, int *status)
{
    const Option options[] = {
        {"FILE", .help = "A Lua script, or a model to serve with a state for each clip",
         .required = true, .text = &given->settings.script},
        {"--listen", "ADDR",
         "Serve at unix:PATH, or tcp|http|https://HOST:PORT (default: TCP 7420, HTTP 7421)",
         .texts = &given->listen},
        {"--socket-mode", "MODE", "Who may use a unix: socket, as for chmod (default: 600)",
         .text = &given->socket_mode, .needs = "--listen"},
        {"--paused", .help = "Start worlds stopped, so that a client owns the clock",
         .flag = &given->settings.paused},
        {"--watch", .help = "Reload when a script, module or model changes",
         .flag = &given->settings.watch},
        assets_option(&given->assets),
        {"--threads", "N", "Threads for ticks and requests (default: one per core)",
         .integer = &given->threads, .least = 1, .most = MAX_THREADS},
        limit_option(&given->limits),
        {"--stop-on-eof", .help = "Stop when standard input, a pipe from the parent, is closed",
         .flag = &given->settings.stop_on_eof},
        {"--state", "DIR", "Save the worlds there, and resume those that are",
         .text = &given->settings.state},
        {"--save-every", "SECONDS", "Between saves, or 0 for never (default: 30; with --nats, 5)",
         .number = &given->settings.save_interval, .most = 1e6},
        {"--no-sync", .help = "Answer before the log is synced: safe from a crash, not a power cut",
         .flag = &given->settings.no_sync, .needs = "--state"},
        {"--record", "FILE", "Write a recording, for 'animd replay'",
         .text = &given->settings.record},
        {"--hash-every", "TICKS", "Between the recording's hashes (default: 1)",
         .integer = &given->settings.hash_interval, .least = 1, .most = 1e6, .needs = "--record"},
        {"--nats", "ADDR", "Join a fleet: nats:// or tls://, and HOST:PORT[/FLEET]",
         .text = &given->nats},
        {"--nats-lease", "SECONDS", "Of silence, until others take its worlds (default: 4)",
         .number = &given->fleet.lease, .least = 0.5, .most = 3600, .needs = "--nats"},
        {"--nats-replicas", "N", "Copies that a new fleet keeps in JetStream (default: 1)",
         .integer = &given->fleet.replicas, .least = 1, .most = 5, .needs = "--nats"},
        {"--vmc", "DEST", "Send an actor to a VMC receiver: [ACTOR@]HOST[:PORT]",
         .texts = &given->vmc},
        {"--vmc-rate", "HZ", "VMC frames a second (default: 60)", .integer = &given->vmc_rate,
         .least = 1, .most = 1000, .needs = "--vmc"},
        hair_device_option(&given->hair_device),
        {"--token-file", "FILE", "The token that gives control (default: $ANIMD_TOKEN)",
         .text = &given->settings.token_file},
        {"--watch-token-file", "FILE",
         "The token that may only watch (default: $ANIMD_WATCH_TOKEN)",
         .text = &given->settings.watch_token_file},
        {"--tls-cert", "FILE", "The PEM certificate chain for https://",
         .text = &given->settings.web.certificate},
        {"--tls-key", "FILE", "Its PEM key", .text = &given->settings.web.key},
        {"--allow-origin", "ORIGIN", "Another site whose pages may connect",
         .texts = &given->origins},
        {"--log-level", "LEVEL", "The least to log: debug, info, warning or error (default: info)",
         .text = &given->log_level},
        {"--log-format", "FORMAT", "Of the log: text or json (default: text)",
         .text = &given->log_format},
        {0},
    };
    return options_parse(command, options, argc, argv, status);
}

static bool parse_mode(const char *text, int *mode)
{
    long number = strtol(text, NULL, 8);
    *mode = (int)number;
    return strspn(text, "01234567") == strlen(text) && number > 0 && number <= 0777;
}

static int open_and_serve(const Command *command, Given *given)
{
    ServerSettings *settings = &given->settings;
    settings->threads = (int)given->threads;
    settings->script_options = script_options(&given->assets, given->limits);
    settings->web.origins = given->origins.items;
    settings->web.origin_count = given->origins.count;
    Error err;
    if (!log_configure(given->log_level, given->log_format, &err))
        return command_misused(command, "%s", err.message);
    if (settings->save_interval < 0)
        settings->save_interval = given->nats ? FLEET_SAVE_SECONDS : SAVE_SECONDS;
    else if (!settings->state && !given->nats)
        return command_misused(command, "--save-every does nothing without --state or --nats");
    else if (settings->save_interval > 0 && settings->save_interval < 0.05)
        return command_misused(command, "--save-every needs at least 0.05 seconds");
    if (given->socket_mode && !parse_mode(given->socket_mode, &settings->socket_mode))
        return command_misused(command, "--socket-mode needs an octal mode, such as 660");
    if (settings->stop_on_eof && !stdin_is_pipe())
        return command_misused(command, "--stop-on-eof needs a pipe as standard input");
    int status = open_vmc(command, settings, &given->vmc, given->vmc_rate);
    if (!status)
        status = command_open_hair_device(command, given->hair_device, &settings->hair_device);
    if (!status)
        status = join_fleet(command, settings, given->nats, &given->fleet);
    return status ? status : serve(command, settings, &given->listen);
}

static int run(const Command *command, int argc, char **argv)
{
    Given given = {.settings = {.hash_interval = 1, .save_interval = -1},
                   .fleet = {.lease = 4, .replicas = 1},
                   .limits = limits_default(),
                   .vmc_rate = VMC_DEFAULT_RATE};
    int status;
    if (parse(command, argc, argv, &given, &status))
        status = open_and_serve(command, &given);
    if (given.settings.extension)
        given.settings.extension->free(given.settings.extension);
    hair_device_close(given.settings.hair_device);
    vmc_close(given.settings.vmc);
    free(given.vmc.items);
    free(given.listen.items);
    free(given.assets.items);
    free(given.origins.items);
    return status;
}

const Command serve_command = {"serve", "Run a script or a model as the world \"main\"", run};
