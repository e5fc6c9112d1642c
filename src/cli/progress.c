#include "cli/progress.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/terminal.h"
#include "os/threads.h"

enum { REDRAW_NANOSECONDS = 100 * 1000 * 1000, BAR_WIDTH = 20 };

ProgressBar progress_start(const char *verb)
{
    return (ProgressBar){verb, clock_now() + REDRAW_NANOSECONDS, terminal_is_interactive(stderr),
                         false};
}

/* A line that wrapped could not be redrawn. No character is wider than its count of bytes. */
static void fit_to_terminal(Buffer *line)
{
    size_t size = (size_t)terminal_size(stderr).columns - 1;
    if (line->size <= size)
        return;
    while (!utf8_is_valid(line->data, size))
        size--;
    line->size = size;
}

void progress_show(ProgressBar *progress, double part_done, const char *item)
{
    if (!progress->on_terminal || clock_now() < progress->next_draw)
        return;
    int percent = (int)(100 * CLAMP(part_done, 0, 1));
    Buffer line = {0};
    buffer_add_format(&line, "%s [", progress->verb);
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_add_byte(&line, i < percent * BAR_WIDTH / 100 ? '#' : '-');
    buffer_add_format(&line, "] %3d%% ", percent);
    text_add_printable(&line, item ? item : "");
    fit_to_terminal(&line);
    fprintf(stderr, "\r%s\x1b[K", buffer_text(&line));
    buffer_free(&line);
    progress->drawn = true;
    progress->next_draw = clock_now() + REDRAW_NANOSECONDS;
}

void progress_report(void *progress, double part_done, const char *item)
{
    progress_show(progress, part_done, item);
}

void progress_end(ProgressBar *progress)
{
    if (progress->drawn)
        fputs("\r\x1b[K", stderr);
    progress->drawn = false;
}
