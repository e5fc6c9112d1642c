/* The daemon's log, on standard error. Any thread may write to it. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"
#include "base/log_level.h"

/* Before there are threads. Either may be NULL, for "info" and "text". */
bool log_configure(const char *level, const char *format, Error *err);

/* Between these two, no line waits for the log's reader: see os/log_output.h. */
void log_start(void);
void log_finish(void);

void log_line(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whatever the level, since programs wait for it. */
void log_address(const char *address);

/* For ScriptOptions; the context is the world's name, or NULL. */
void log_for_world(const void *world_name, LogLevel level, const char *message);

/* One for each warning that clients can cause as often as they like. All zeroes at first. */
typedef struct {
    _Atomic uint64_t quiet_until, skipped;
} LogThrottle;

/* Logs at most one in ten seconds, with a count of those left out. */
void log_throttled(LogThrottle *throttle, const char *message);
