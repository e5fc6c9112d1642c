#include "cli/options.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

enum { MAX_OPTIONS = 48 };

static void complain(const char *message)
{
    Buffer line = {0};
    text_add_printable(&line, message);
    fprintf(stderr, "animd: %s\n", buffer_text(&line));
    buffer_free(&line);
}

int command_failed(const Error *err)
{
    complain(err->message);
    return EXIT_FAILURE;
}

int command_misused(const Command *command, const char *format, ...)
{
    Error err;
    va_list args;
    va_start(args, format);
    vsnprintf(err.message, sizeof err.message, format, args);
    va_end(args);
    complain(err.message);
    fprintf(stderr, "Try 'animd %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}

static bool is_positional(const Option *option)
{
    return option->name[0] != '-';
}

static void print_help(const Command *command, const Option *options)
{
    char spelt[MAX_OPTIONS][64];
    printf("Usage: animd %s", command->name);
    for (int i = 0; options[i].name; i++) {
        const Option *option = &options[i];
        snprintf(spelt[i], sizeof spelt[i], "%s%s%s", option->name, option->value ? " " : "",
                 option->value ? option->value : "");
        printf(option->required ? " %s%s" : " [%s]%s", spelt[i],
               option->texts || option->limits ? "..." : "");
    }
    printf("\n\n%s.\n\n", command->summary);
    for (int i = 0; options[i].name; i++)
        printf("  %-24s  %s\n", spelt[i], options[i].help);
}

static bool store(const Option *option, const char *text, Error *err)
{
    char *end = NULL;
    errno = 0;
    if (option->integer) {
        *option->integer = strtol(text, &end, 10);
        if (errno || end == text || *end || *option->integer < option->least ||
            *option->integer > option->most)
            return FAIL(err, "%s needs a whole number from %ld to %ld, not '%s'", option->name,
                        option->least, option->most, text);
    } else if (option->number) {
        *option->number = strtod(text, &end);
        if (end == text || *end || !isfinite(*option->number))
            return FAIL(err, "%s needs a finite number, not '%s'", option->name, text);
    } else if (option->limits) {
        return limits_set(option->limits, text, err);
    } else if (option->texts) {
        LIST_PUSH(*option->texts, text);
    } else {
        *option->text = text;
    }
    return true;
}

/* The option that `word` names, or the next free positional one. Returns -1 if there is none. */
static int find_option(const Option *options, const bool *seen, const char *word, Error *err)
{
    const char *names[MAX_OPTIONS] = {"--help"};
    int name_count = 1;
    bool named = word[0] == '-' && word[1];
    size_t length = strcspn(word, "=");
    for (int i = 0; options[i].name; i++) {
        if (is_positional(&options[i])) {
            if (!named && !seen[i])
                return i;
        } else if (strncmp(options[i].name, word, length) == 0 && !options[i].name[length]) {
            return i;
        } else {
            names[name_count++] = options[i].name;
        }
    }
    if (named)
        names_report(names, name_count, "option", word, err);
    else
        error_format(err, "unexpected argument '%s'", word);
    return -1;
}

static bool read_arguments(const Option *options, int argc, char **argv, Error *err)
{
    bool seen[MAX_OPTIONS] = {false};
    for (int at = 0; at < argc; at++) {
        int index = find_option(options, seen, argv[at], err);
        if (index < 0)
            return false;
        const Option *option = &options[index];
        const char *equals = is_positional(option) ? NULL : strchr(argv[at], '=');
        seen[index] = true;
        if (option->flag && equals)
            return FAIL(err, "%s takes no value", option->name);
        if (option->value && !equals && ++at == argc)
            return FAIL(err, "%s needs a value: %s %s", option->name, option->name, option->value);
        if (option->flag)
            *option->flag = true;
        else if (!store(option, equals ? equals + 1 : argv[at], err))
            return false;
    }
    for (int i = 0; options[i].name; i++) {
        if (options[i].required && !seen[i])
            return FAIL(err, "%s is missing", options[i].name);
    }
    return true;
}

bool options_parse(const Command *command, const Option *options, int argc, char **argv,
                   int *status)
{
    for (int at = 0; at < argc; at++) {
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0) {
            print_help(command, options);
            *status = EXIT_SUCCESS;
            return false;
        }
    }
    Error err;
    if (read_arguments(options, argc, argv, &err))
        return true;
    *status = command_misused(command, "%s", err.message);
    return false;
}
