/* What the file of a write-ahead log begins with: see protocol/log.md. */
#pragma once
#include "session/world_log.h"

enum { LOG_HEADER_SIZE = 32 };

/* `start` is that of the bytes that follow. */
void log_header_write(LogPoint start, Buffer *out);

/* Finds the file's bytes from `from` on, and the position at which it starts. Fails unless the file
 * is of that log, and reaches back that far. The bytes may be anything. */
bool log_header_read(Bytes file, LogPoint from, uint64_t *start, Bytes *rest, Error *err);
