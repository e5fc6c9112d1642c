/* The live view of `animd watch` in a terminal. It redraws in place and sets no terminal mode, so
 * there is nothing to restore when it is interrupted. */
#pragma once
#include "cli/figure.h"

enum { DASHBOARD_FIGURES = 6, DASHBOARD_NOTES = 5 };

/* All zeroes is empty. */
typedef struct {
    Figure figures[DASHBOARD_FIGURES];
    Buffer notes[DASHBOARD_NOTES]; /* a ring */
    int note_count;
    int lines_drawn;
    /* Counts since `counted_from`, and the rates of the previous interval. */
    double counted_from, bytes, frames, actor_frames;
    double bytes_per_second, frames_per_second, bytes_per_actor;
} Dashboard;

void dashboard_count(Dashboard *dashboard, const AnimdFrame *frame, double now);

/* Adds a line, already printable, to the recent events. */
void dashboard_note(Dashboard *dashboard, const char *line);

/* Adds what replaces the last drawing with a new one. `frame` may be NULL. */
void dashboard_draw(Dashboard *dashboard, const AnimdFrame *frame, double now, Buffer *out);
void dashboard_free(Dashboard *dashboard);
