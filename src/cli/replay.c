/* `animd replay`: runs a recording again, and checks that its hashes match. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/script_options.h"
#include "cli/serve.h"
#include "os/file.h"
#include "session/replay.h"

static ReplayState play_all(Replay *replay, Buffer *events, Error *err)
{
    ProgressBar progress = progress_start("Replaying");
    ReplayState state;
    do {
        state = replay_advance(replay, err);
        if (!events) {
            progress_show(&progress, replay_progress(replay), NULL);
        } else if (events->size) {
            fwrite(events->data, 1, events->size, stdout);
            events->size = 0;
        }
    } while (state == REPLAY_RUNNING);
    progress_end(&progress);
    return state;
}

/* With the events on standard output, the results go to standard error. */
static int check(Replay *replay, const char *path, Buffer *events)
{
    Error err;
    bool failed = play_all(replay, events, &err) == REPLAY_FAILED, differs = false;
    for (int i = 0; replay_result(replay, i); i++) {
        const ReplayResult *result = replay_result(replay, i);
        differs |= result->differs;
        if (!result->ticks && !result->ended && failed)
            continue;
        Buffer line = {0};
        replay_describe(replay, result, &line);
        fprintf(events ? stderr : stdout, "%s\n", buffer_text(&line));
        buffer_free(&line);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_failed(&(Error){"cannot write to standard output"});
    if (!failed)
        return differs ? EXIT_FAILURE : EXIT_SUCCESS;
    error_prepend(&err, "%.300s: ", path);
    return command_failed(&err);
}

static int replay(const Command *command, const ReplaySettings *settings, ReplayServing *serving)
{
    Error err;
    Bytes recording = {0};
    Replay *replay =
        file_map(serving->path, &recording, &err) ? replay_new(recording, settings, &err) : NULL;
    int status;
    if (replay) {
        status = serving->listen.count ? serve_replay(command, replay, serving)
                                       : check(replay, serving->path, settings->events);
        replay_free(replay);
    } else {
        error_prepend(&err, "%.300s: ", serving->path);
        status = command_failed(&err);
    }
    file_unmap(recording);
    return status;
}

static const char *misuse(const ReplaySettings *settings, const ReplayServing *serving)
{
    if (settings->sessions.script.asset_folder_count && !settings->script)
        return "--assets is for --script; a recording has its own files";
    return settings->events && serving->listen.count ? "give --events or --listen, not both" : NULL;
}

static int run(const Command *command, int argc, char **argv)
{
    ReplaySettings settings = {0};
    ReplayServing serving = {0};
    TextList assets = {0};
    bool print_events = false;
    const Option options[] = {
        {"FILE", .help = "A recording from 'animd serve --record'", .required = true,
         .text = &serving.path},
        {"--world", "NAME", "Only this world (default: all, or main with --script or --listen)",
         .text = &settings.world},
        {"--script", "FILE", "Give the recorded inputs to this script", .text = &settings.script},
        assets_option(&assets),
        {"--events", .help = "Print each event as a line of JSON", .flag = &print_events},
        {"--listen", "ADDR", "Serve it in real time; the viewer is at an http:// address",
         .texts = &serving.listen},
        {"--paused", .help = "Serve it stopped, so that a client owns the clock",
         .flag = &serving.paused, .needs = "--listen"},
        {0},
    };
    int status;
    Arena scratch = {0};
    Buffer events = {0};
    if (options_parse(command, options, argc, argv, &status)) {
        Error err;
        settings.sessions = (SessionSettings){workers_serial(&scratch),
                                              .script = script_options(&assets, limits_default())};
        settings.events = print_events ? &events : NULL;
        if (!settings.world && (settings.script || serving.listen.count))
            settings.world = "main";
        const char *wrong = misuse(&settings, &serving);
        if (wrong)
            status = command_misused(command, "%s", wrong);
        else if (!command_choose_simd(&settings.sessions.simd, &err))
            status = command_failed(&err);
        else
            status = replay(command, &settings, &serving);
    }
    buffer_free(&events);
    arena_free(&scratch);
    free(serving.listen.items);
    free(assets.items);
    return status;
}

const Command replay_command = {"replay", "Run a recording again, and check that it agrees", run};
