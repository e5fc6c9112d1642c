/* `animd check`: loads a script and reports its mistakes, without serving it. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/script_options.h"
#include "load/script_load.h"
#include "step/lifecycle.h"

/* An error in on_start, or in the on_enter of what it spawns, has been logged. */
static bool started_cleanly(const World *world)
{
    for (int i = 0; i < world->queued.records.count; i++) {
        if (world->queued.records.items[i].kind == EVENT_ERROR)
            return false;
    }
    return true;
}

static int print_summary(const char *path, const World *world)
{
    int characters = world->definition->character_names.count, actors = world->actors.count;
    Buffer summary = {0};
    text_add_printable(&summary, path);
    buffer_add_format(&summary, ": ok, %d character%s and %d actor%s", characters,
                      characters == 1 ? "" : "s", actors, actors == 1 ? "" : "s");
    return command_print(&summary);
}

static int check(const char *path, ScriptOptions options)
{
    Error err;
    Simd simd;
    options.lint = true;
    Script *script =
        command_choose_simd(&simd, &err) ? script_load(path, &options, NULL, NULL, &err) : NULL;
    if (!script)
        return command_failed(&err);
    Arena scratch = {0};
    World *world =
        world_new(script_definition(script), script_hooks(script), workers_serial(&scratch), simd);
    int status = started_cleanly(world) ? print_summary(path, world) : EXIT_FAILURE;
    world_free(world);
    script_free(script);
    arena_free(&scratch);
    return status;
}

static int run(const Command *command, int argc, char **argv)
{
    const char *path = NULL;
    TextList assets = {0};
    Limits limits = limits_default();
    const Option options[] = {
        {"SCRIPT", .help = "A Lua script", .required = true, .text = &path},
        assets_option(&assets),
        limit_option(&limits),
        {0},
    };
    int status;
    if (options_parse(command, options, argc, argv, &status))
        status = check(path, script_options(&assets, limits));
    free(assets.items);
    return status;
}

const Command check_command = {"check", "Load a script and report its mistakes, without serving it",
                               run};
