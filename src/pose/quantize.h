/* Quantizes a clip's keys from 32 bits to 16, where that cannot be seen. */
#pragma once
#include "pose/clip.h"

/* A copy in `arena`. It has 16-bit keys if that saves memory worth having, and moves no joint by
 * more than 0.01% of the skeleton's size or 0.02 degrees, nor by `max_error` unless that is 0. */
const Clip *clip_quantize(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                          float max_error);
