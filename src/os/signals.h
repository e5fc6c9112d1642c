/* The process's signals, beyond the handlers that libuv runs on a loop. */
#pragma once

/* Makes writing to a closed pipe or socket, or past the limit on a file's size, an error instead of
 * the end of the process. */
void signals_ignore_failed_writes(void);

/* Blocks SIGINT, SIGTERM and SIGHUP in the calling thread, for good. */
void signals_block_termination(void);

/* Calls `task` with every signal blocked. Threads that it starts inherit that. */
void signals_run_blocked(void (*task)(void *context), void *context);

/* Unless cancelled within `seconds`, writes `message` to standard error and ends the process with a
 * failure. `message` must be static. It uses SIGALRM, so a process has one such timer. */
void exit_timer_start(unsigned seconds, const char *message);
void exit_timer_cancel(void);
