#include "server/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void log_for_world(const void *world_name, LogLevel level, const char *message)
{
    static const char *const labels[] = {"debug: ", "", "warning: ", "error: "};
    Buffer line = {0};
    if (world_name) {
        buffer_add_byte(&line, '[');
        text_add_printable(&line, world_name);
        buffer_add_text(&line, "] ");
    }
    buffer_add_text(&line, labels[level]);
    text_add_printable(&line, message);
    buffer_add_byte(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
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
