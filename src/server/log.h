/* The daemon's log, on standard error. Any thread may write to it. */
#pragma once
#include "script/script.h"

void log_line(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* For ScriptOptions; the context is the world's name, or NULL. */
void log_for_world(const void *world_name, LogLevel level, const char *message);
