/* Command-line options, described as data, with the help that follows from them. */
#pragma once
#include "base/limits.h"
#include "base/memory.h"

enum { EXIT_USAGE = 2 };

typedef LIST(const char *) TextList;

typedef struct {
    const char *name;  /* "--threads", or "FILE" for a positional argument; NULL ends the list */
    const char *value; /* its placeholder, such as "N"; NULL for flags and positionals */
    const char *help;  /* capitalised, and ending in "(default: ...)" if there is one */
    bool required;
    /* Exactly one of these says where the value goes. It is left alone if the option is absent. */
    bool *flag;
    const char **text;
    TextList *texts; /* may be repeated; the caller frees `items` */
    long *integer;
    double *number;
    Limits *limits;     /* may be repeated */
    double least, most; /* the range of an integer, and of a number if `most` is not 0 */
    const char *needs;  /* another option, without which this one would do nothing */
} Option;

typedef struct Command Command;
struct Command {
    const char *name, *summary;
    /* `argv` holds what follows the command's name. Returns the exit status. */
    int (*run)(const Command *command, int argc, char **argv);
};

/* Returns false if the command should end with `status`: after --help, or wrong usage. */
bool options_parse(const Command *command, const Option *options, int argc, char **argv,
                   int *status);

/* Each prints a message on standard error and returns the exit status that goes with it. */
int command_misused(const Command *command, const char *format, ...) PRINTF_LIKE(2, 3);
int command_failed(const Error *err);
