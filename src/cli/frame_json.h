/* Writes decoded binary frames as JSON, for `animd watch`. */
#pragma once
#include <animd.h>

#include "base/buffer.h"

/* Writes a decoded frame as an object shaped like the params of a JSON frame. */
void frame_write_json(Buffer *out, const AnimdFrame *frame);

/* The same with `hair` in place of `actors`, each head being like the result of actor.points. */
void frame_write_hair_json(Buffer *out, const AnimdFrame *frame);
