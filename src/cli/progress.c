#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum { REDRAW_NANOSECONDS = 100 * 1000 * 1000, BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

ProgressBar progress_start(const char *verb)
{
    const char *terminal = getenv("TERM");
    bool can_erase = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (ProgressBar){verb, now() + REDRAW_NANOSECONDS, can_erase, false};
}

/* A line that wrapped could not be redrawn. No character is wider than its count of bytes. */
static void fit_to_terminal(Buffer *line)
{
    struct winsize window;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    size_t size = (known ? window.ws_col : USUAL_COLUMNS) - 1u;
    if (line->size <= size)
        return;
    while (!utf8_is_valid(line->data, size))
        size--;
    line->size = size;
}

void progress_show(ProgressBar *progress, double part_done, const char *item)
{
    if (!progress->on_terminal || now() < progress->next_draw)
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
    progress->next_draw = now() + REDRAW_NANOSECONDS;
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
