/* Tells what a power cut leaves at the end of a write-ahead log's file from damage to what was
 * synced: see protocol/log.md. */
#pragma once
#include "base/buffer.h"

/* For a framed record that is about to be written to a file of which all the rest is synced. */
void log_tail_flag(uint8_t *record);

/* Takes `records`, which run to the end of `file`, and gives them without the zeroes that follow
 * the last. If a hole has been left in what was not synced, they end with a torn record there. */
Bytes log_tail_trim(Bytes file, Bytes records);
