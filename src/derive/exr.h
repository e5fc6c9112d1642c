/* Writes OpenEXR images. */
#pragma once
#include "base/buffer.h"

/* Adds an uncompressed image of 32-bit floats. `pixels` are RGBA, from the top row down. */
void exr_write(Buffer *out, const float *pixels, int width, int height);
