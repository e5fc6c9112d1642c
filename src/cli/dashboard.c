#include "cli/dashboard.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/terminal.h"

#define BOLD "\x1b[1m"
#define FAINT "\x1b[2m"
#define CYAN "\x1b[36m"
#define PLAIN "\x1b[m"

/* Besides the figures: two of heading, the names, two gaps, the events, and the cursor's own. */
enum { OTHER_LINES = 6 + DASHBOARD_NOTES, MIN_FIGURE_ROWS = 4 };

static const double RATE_SPAN = 0.5;

typedef struct {
    Buffer *out;
    int columns, rows, lines;
} Screen;

void dashboard_count(Dashboard *dashboard, const AnimdFrame *frame, double now)
{
    if (dashboard->counted_from == 0)
        dashboard->counted_from = now;
    dashboard->bytes += frame->size;
    dashboard->frames++;
    dashboard->actor_frames += frame->actor_count;
}

static void update_rates(Dashboard *dashboard, double now)
{
    double span = now - dashboard->counted_from;
    if (dashboard->counted_from == 0 || span < RATE_SPAN)
        return;
    dashboard->bytes_per_second = dashboard->bytes / span;
    dashboard->frames_per_second = dashboard->frames / span;
    dashboard->bytes_per_actor = dashboard->bytes / MAX(dashboard->actor_frames, 1);
    dashboard->bytes = dashboard->frames = dashboard->actor_frames = 0;
    dashboard->counted_from = now;
}

void dashboard_note(Dashboard *dashboard, const char *line)
{
    Buffer *note = &dashboard->notes[dashboard->note_count++ % DASHBOARD_NOTES];
    note->size = 0;
    buffer_add_text(note, line);
}

void dashboard_free(Dashboard *dashboard)
{
    for (int i = 0; i < DASHBOARD_NOTES; i++)
        buffer_free(&dashboard->notes[i]);
}

static void end_line(Screen *screen)
{
    buffer_add_text(screen->out, PLAIN "\x1b[K\n");
    screen->lines++;
}

static bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strcasestr(locale, "utf") != NULL;
    }
    return false;
}

static void draw_heading(const Dashboard *dashboard, const AnimdFrame *frame, Screen *screen)
{
    buffer_add_text(screen->out, BOLD);
    text_add_printable(screen->out, frame->world);
    buffer_add_format(screen->out, PLAIN "   tick %" PRId64 "   %.1f s   %d actor%s", frame->tick,
                      frame->time, frame->actor_count, frame->actor_count == 1 ? "" : "s");
    end_line(screen);
    if (dashboard->frames_per_second > 0)
        buffer_add_format(screen->out,
                          FAINT "%.0f frames/s   %.1f kB/s   %.0f bytes per actor-frame",
                          dashboard->frames_per_second, dashboard->bytes_per_second / 1000,
                          dashboard->bytes_per_actor);
    else
        buffer_add_text(screen->out, FAINT "waiting for frames; the world may be paused");
    end_line(screen);
    end_line(screen);
}

/* Centres it under its figure. The next one is put in place by column, whatever this one's width.
 */
static void draw_name(Buffer *out, const char *name, int figure)
{
    Buffer text = {0};
    text_add_printable(&text, name);
    int size = (int)MIN(text.size, FIGURE_COLUMNS - 2);
    while (size < (int)text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    buffer_add_format(out, "\x1b[%dG%.*s",
                      1 + figure * FIGURE_COLUMNS + (FIGURE_COLUMNS - size) / 2, size,
                      buffer_text(&text));
    buffer_free(&text);
}

static void draw_figures(Dashboard *dashboard, const AnimdFrame *frame, Screen *screen)
{
    int count = MIN(MIN(frame->actor_count, DASHBOARD_FIGURES), screen->columns / FIGURE_COLUMNS);
    int rows = MIN(screen->rows - OTHER_LINES, MAX_FIGURE_ROWS);
    bool braille = locale_is_utf8();
    if (!count || rows < MIN_FIGURE_ROWS)
        return;
    for (int i = 0; i < count; i++)
        figure_draw(&dashboard->figures[i], &frame->actors[i], rows);
    for (int row = 0; row < rows; row++) {
        buffer_add_text(screen->out, CYAN);
        for (int i = 0; i < count; i++)
            figure_add_row(screen->out, &dashboard->figures[i], row, braille);
        end_line(screen);
    }
    buffer_add_text(screen->out, "\x1b[K");
    for (int i = 0; i < count; i++)
        draw_name(screen->out, frame->actors[i].name, i);
    end_line(screen);
    end_line(screen);
}

static void draw_notes(Dashboard *dashboard, Screen *screen)
{
    int room = CLAMP(screen->rows - 1 - screen->lines, 0, DASHBOARD_NOTES);
    for (int i = MAX(dashboard->note_count - room, 0); i < dashboard->note_count; i++) {
        buffer_add_text(screen->out, i + 1 < dashboard->note_count ? FAINT : "");
        buffer_add_text(screen->out, buffer_text(&dashboard->notes[i % DASHBOARD_NOTES]));
        end_line(screen);
    }
}

void dashboard_draw(Dashboard *dashboard, const AnimdFrame *frame, double now, Buffer *out)
{
    TerminalSize size = terminal_size(stdout);
    Screen screen = {out, size.columns, size.rows, 0};
    update_rates(dashboard, now);
    /* Long lines are cut rather than wrapped while it draws, so that the lines can be counted. */
    buffer_add_text(out, "\r\x1b[?7l");
    if (dashboard->lines_drawn)
        buffer_add_format(out, "\x1b[%dA", dashboard->lines_drawn);
    if (frame) {
        draw_heading(dashboard, frame, &screen);
        draw_figures(dashboard, frame, &screen);
    }
    draw_notes(dashboard, &screen);
    buffer_add_text(out, "\x1b[J\x1b[?7h");
    dashboard->lines_drawn = screen.lines;
}
