/* `animd limits`: lists the resource limits that --limit changes. */
#include "cli/commands.h"
#include "cli/script_options.h"

static int run(const Command *command, int argc, char **argv)
{
    Limits limits = limits_default();
    const Option options[] = {limit_option(&limits), {0}};
    int status;
    if (!options_parse(command, options, argc, argv, &status))
        return status;
    Buffer list = {0};
    limits_describe(&limits, &list);
    list.size--; /* the last line end */
    return command_print(&list);
}

const Command limits_command = {"limits", "List the limits that --limit changes", run};
