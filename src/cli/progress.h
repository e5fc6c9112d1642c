/* A progress line on standard error, for long jobs. It is drawn only on a terminal, and only once
 * the job has taken a moment. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *verb;
    uint64_t next_draw; /* nanoseconds */
    bool on_terminal, drawn;
} ProgressBar;

/* `verb` is such as "Packing". */
ProgressBar progress_start(const char *verb);

/* Cheap enough to call often. `part_done` is 0 to 1; `item` is users' text, or NULL. */
void progress_show(ProgressBar *progress, double part_done, const char *item);

/* progress_show as a callback. */
void progress_report(void *progress, double part_done, const char *item);

/* Erases the line. Call it before printing anything else. */
void progress_end(ProgressBar *progress);
