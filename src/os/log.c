#include "os/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <uv.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "os/log_output.h"

enum { MAX_LINE_LENGTH = 8192 };

static const char *const LEVELS[] = {"debug", "info", "warning", "error"};
static const char *const FORMATS[] = {"text", "json"};

static LogLevel min_level = LOG_INFO;
static bool as_json;

static int choose(const char *const *names, int count, const char *what, const char *name,
                  Error *err)
{
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return i;
    }
    names_report(names, count, what, name, err);
    return -1;
}

bool log_configure(const char *level, const char *format, Error *err)
{
    int least = choose(LEVELS, COUNT_OF(LEVELS), "log level", level ? level : "info", err);
    int style = choose(FORMATS, COUNT_OF(FORMATS), "log format", format ? format : "text", err);
    if (least < 0 || style < 0)
        return false;
    min_level = (LogLevel)least;
    as_json = style;
    return true;
}

static void write_text(Buffer *line, const char *world, LogLevel level, const char *message)
{
    if (world) {
        buffer_add_byte(line, '[');
        text_add_printable(line, world);
        buffer_add_text(line, "] ");
    }
    if (level != LOG_INFO)
        buffer_add_format(line, "%s: ", LEVELS[level]);
    text_add_printable(line, message);
}

static void write_json(Buffer *line, const char *world, LogLevel level, const char *message)
{
    struct timespec now;
    struct tm utc;
    char time[48];
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(time, sizeof time, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    snprintf(time + length, sizeof time - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
    json_open_object(line, NULL);
    json_text(line, "time", time);
    json_text(line, "level", LEVELS[level]);
    if (world)
        json_text(line, "world", world);
    json_text(line, "message", message);
    json_close_object(line);
}

static void add_line(Buffer *out, const char *world, LogLevel level, const char *message)
{
    (as_json ? write_json : write_text)(out, world, level, message);
    buffer_add_byte(out, '\n');
}

static void tell_of_drops(Buffer *out, uint64_t count)
{
    Error text;
    error_format(&text, "dropped %" PRIu64 " lines here, as the log was not being read", count);
    add_line(out, NULL, LOG_WARNING, text.message);
}

void log_start(void)
{
    log_output_start(tell_of_drops);
}

void log_finish(void)
{
    log_output_finish();
}

static void write_line(const char *world_name, LogLevel level, const char *message, bool vital)
{
    char cut[MAX_LINE_LENGTH + sizeof "..."];
    if (strnlen(message, MAX_LINE_LENGTH + 1) > MAX_LINE_LENGTH) {
        snprintf(cut, sizeof cut, "%.*s...", MAX_LINE_LENGTH, message);
        message = cut;
    }
    Buffer line = {0};
    add_line(&line, world_name, level, message);
    log_output_write(buffer_bytes(&line), vital);
    buffer_free(&line);
}

void log_for_world(const void *world_name, LogLevel level, const char *message)
{
    if (level >= min_level)
        write_line(world_name, level, message, false);
}

void log_address(const char *address)
{
    Error line;
    error_format(&line, "listening on %s", address);
    write_line(NULL, LOG_INFO, line.message, true);
}

void log_line(LogLevel level, const char *format, ...)
{
    Error text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.message, sizeof text.message, format, args);
    va_end(args);
    log_for_world(NULL, level, text.message);
}

void log_throttled(LogThrottle *throttle, const char *message)
{
    const uint64_t quiet_nanoseconds = 10000000000;
    uint64_t now = uv_hrtime(), until = throttle->quiet_until;
    if (now < until ||
        !atomic_compare_exchange_strong(&throttle->quiet_until, &until, now + quiet_nanoseconds)) {
        throttle->skipped++;
        return;
    }
    uint64_t skipped = atomic_exchange(&throttle->skipped, 0);
    if (skipped)
        log_line(LOG_WARNING, "%s (and %" PRIu64 " more like it)", message, skipped);
    else
        log_for_world(NULL, LOG_WARNING, message);
}
