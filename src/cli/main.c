/* The entry point of `animd`, which dispatches to a subcommand. */
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/version.h"
#include "cli/commands.h"
#include "os/file.h"
#include "os/signals.h"

static const Command *const commands[] = {
    &serve_command,  &check_command,    &call_command,   &watch_command,
    &replay_command, &inspect_command,  &sample_command, &pack_command,
    &bake_command,   &retarget_command, &bench_command,  &limits_command,
};

static void print_usage(FILE *to)
{
    fprintf(to, "Usage: animd COMMAND [ARGUMENTS]\n\nAn animation server.\n\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(to, "\nEvery command has --help. 'animd --version' prints the version.\n");
}

static int refuse_command(const char *word)
{
    if (file_exists(word))
        return command_misused(NULL, "a command comes first, as in 'animd serve %s'", word);
    const char *names[COUNT_OF(commands)];
    for (int i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    Error err;
    names_report(names, COUNT_OF(commands), "command", word, &err);
    return command_misused(NULL, "%s", err.message);
}

static int run_command(const char *name, int argc, char **argv)
{
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            return commands[i]->run(commands[i], argc, argv);
    }
    return refuse_command(name);
}

int main(int argc, char **argv)
{
    signals_ignore_failed_writes();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        if (argc > 2)
            return run_command(argv[2], 1, (char *[]){"--help"});
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("animd " ANIMD_VERSION);
        return EXIT_SUCCESS;
    }
    return run_command(argv[1], argc - 2, argv + 2);
}
