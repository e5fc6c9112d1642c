#pragma once
#include <animd.h>

#include "base/buffer.h"

/* Writes a decoded frame as an object shaped like the params of a JSON frame. Hair has no such
 * frame, so each head's is shaped like the result of actor.points. */
void frame_write_json(Buffer *out, const AnimdFrame *frame, bool is_hair);
