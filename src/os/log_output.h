/* Writes the log's lines to standard error, without waiting for its reader. */
#pragma once
#include "base/buffer.h"

/* Adds a line that says how many were dropped. */
typedef void DropNotice(Buffer *out, uint64_t count);

/* From now on, lines for a pipe, socket or terminal go through a queue and a thread. Call these two
 * while no other thread logs. */
void log_output_start(DropNotice *notice);

/* Waits a short while for the queue to empty. If it does not, nothing more is written to standard
 * error, so that the process can end. */
void log_output_finish(void);

/* A line that is not `vital` is dropped if the queue is full. */
void log_output_write(Bytes line, bool vital);

uint64_t log_output_dropped(void);
