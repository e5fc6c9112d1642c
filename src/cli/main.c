#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/version.h"
#include "cli/commands.h"

static const Command *const commands[] = {
    &serve_command, &check_command,  &inspect_command, &sample_command,
    &pack_command,  &bake_command,   &call_command,    &watch_command,
    &bench_command, &replay_command, &limits_command,  &retarget_command,
};

static void print_usage(FILE *to)
{
    fprintf(to, "Usage: animd COMMAND [ARGUMENTS]\n\nAn animation server.\n\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(to, "\nEvery command has --help. 'animd --version' prints the version.\n");
}

int main(int argc, char **argv)
{
    /* A peer that hangs up is an error from write(), not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    simd_prepare_thread();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("animd " ANIMD_VERSION);
        return EXIT_SUCCESS;
    }
    const char *names[COUNT_OF(commands)];
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(argv[1], commands[i]->name))
            return commands[i]->run(commands[i], argc - 2, argv + 2);
        names[i] = commands[i]->name;
    }
    Error err;
    names_report(names, COUNT_OF(commands), "command", argv[1], &err);
    return command_misused(NULL, "%s", err.message);
}
