/* Keeps the frames of clients that are not in control within half of each tick's period.
 *
 * While they fit, all are sent. When they do not, each group that costs no more than an equal part
 * still is, and the costlier ones take turns with the time that is left. */
#pragma once
#include "stream/subscription.h"

/* Sets each group's `sits_out` for this tick. */
void frame_share_begin(Stream *stream);

/* Call these once the frames are planned, and once they are sent. */
void frame_share_count(Stream *stream);
void frame_share_end(Stream *stream);
