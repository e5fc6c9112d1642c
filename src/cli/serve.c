#include "cli/commands.h"
#include "cli/script_options.h"
#include "server/server.h"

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
    if (!status && !(command_choose_simd(&settings->simd, &err) && server_run(settings, &err)))
        status = command_failed(&err);
    free(addresses);
    return status;
}

static int run(const Command *command, int argc, char **argv)
{
    ServerSettings settings = {0};
    TextList listen = {0}, assets = {0};
    long threads = 0;
    Limits limits = limits_default();
    const Option options[] = {
        {"FILE", .help = "A Lua script, or a model to serve with a state for each clip",
         .required = true, .text = &settings.script},
        {"--listen", "ADDR",
         "unix:PATH, tcp://HOST:PORT or http://HOST:PORT (default: ports 7420 and 7421)",
         .texts = &listen},
        {"--paused", .help = "Start worlds stopped, so that a client owns the clock",
         .flag = &settings.paused},
        {"--threads", "N", "Threads for ticks and requests (default: one per core)",
         .integer = &threads, .least = 1, .most = MOST_THREADS},
        {"--watch", .help = "Reload when a script, module or model changes",
         .flag = &settings.watch},
        assets_option(&assets),
        limit_option(&limits),
        {0},
    };
    int status;
    if (options_parse(command, options, argc, argv, &status)) {
        settings.threads = (int)threads;
        settings.script_options = limited_script_options(&assets, &limits);
        status = serve(command, &settings, &listen);
    }
    free(listen.items);
    free(assets.items);
    return status;
}

const Command serve_command = {"serve", "Run a script as the world \"main\"", run};
