#include "cli/commands.h"

static int run_watch(const Command *command, int argc, char **argv)
{
    (void)argc, (void)argv;
    return command_misused(command, "this build has no binary frames; subscribe with format json");
}

const Command watch_command = {"watch", "Show a daemon's live pose stream", run_watch};
