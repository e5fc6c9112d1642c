#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

enum { MAX_OPTIONS = 48, MAX_IN_USAGE = 4 };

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

static bool may_repeat(const Option *option)
{
    return option->texts || option->limits;
}

static void print_help(const Command *command, const Option *options)
{
    char spelt[MAX_OPTIONS][64];
    int optional = 0, width = 0;
    for (int i = 0; options[i].name; i++) {
        const Option *option = &options[i];
        int length = snprintf(spelt[i], sizeof spelt[i], "%s%s%s", option->name,
                              option->value ? " " : "", option->value ? option->value : "");
        width = MAX(width, length);
        optional += !option->required && !is_positional(option);
    }
    printf("Usage: animd %s", command->name);
    for (int i = 0; options[i].name; i++) {
        if (options[i].required)
            printf(" %s", spelt[i]);
        else if (is_positional(&options[i]) || optional <= MAX_IN_USAGE)
            printf(" [%s]%s", spelt[i], may_repeat(&options[i]) ? "..." : "");
    }
    printf("%s\n\n%s.\n\n", optional > MAX_IN_USAGE ? " [OPTION]..." : "", command->summary);
    for (int i = 0; options[i].name; i++)
        printf("  %-*s  %s%s\n", width, spelt[i], options[i].help,
               may_repeat(&options[i]) ? "; may be repeated" : "");
}

static bool store_integer(const Option *option, const char *text, Error *err)
{
    char *end;
    errno = 0;
    long value = *option->integer = strtol(text, &end, 10);
    return (!errno && end != text && !*end && (double)value >= option->least &&
            (double)value <= option->most) ||
           FAIL(err, "%s needs a whole number from %.0f to %.0f, not '%s'", option->name,
                option->least, option->most, text);
}

static bool store_number(const Option *option, const char *text, Error *err)
{
    char *end;
    double value = *option->number = strtod(text, &end);
    bool is_number = end != text && !*end && isfinite(value);
    if (!option->most)
        return is_number || FAIL(err, "%s needs a finite number, not '%s'", option->name, text);
    return (is_number && value >= option->least && value <= option->most) ||
           FAIL(err, "%s %s needs a plain number from %.9g to %.9g, not '%s'", option->name,
                option->value, option->least, option->most, text);
}

static bool store(const Option *option, const char *text, Error *err)
{
    if (option->integer)
        return store_integer(option, text, err);
    if (option->number)
        return store_number(option, text, err);
    if (option->limits)
        return limits_set(option->limits, text, err);
    if (option->texts)
        LIST_PUSH(*option->texts, text);
    else
        *option->text = text;
    return true;
}

static const Option *first_missing(const Option *options, const bool *seen)
{
    for (int i = 0; options[i].name; i++) {
        if (options[i].required && !seen[i])
            return &options[i];
    }
    return NULL;
}

static void report_surplus(const Option *options, const bool *seen, const char *word, Error *err)
{
    const Option *missing = first_missing(options, seen);
    if (missing)
        error_format(err, "unexpected argument '%s'; did you mean '%s %s'?", word, missing->name,
                     word);
    else
        error_format(err,
                     "unexpected argument '%s'; put single quotes around JSON, and around a name "
                     "that has spaces",
                     word);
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
        report_surplus(options, seen, word, err);
    return -1;
}

static bool check_complete(const Option *options, const bool *seen, Error *err)
{
    const Option *missing = first_missing(options, seen);
    if (missing)
        return FAIL(err, "%s%s%s is missing: %c%s", missing->name, missing->value ? " " : "",
                    missing->value ? missing->value : "", tolower(missing->help[0]),
                    missing->help + 1);
    for (int i = 0; options[i].name; i++) {
        if (seen[i] && options[i].needs && !seen[find_option(options, seen, options[i].needs, err)])
            return FAIL(err, "%s does nothing without %s", options[i].name, options[i].needs);
    }
    return true;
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
    return check_complete(options, seen, err);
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
