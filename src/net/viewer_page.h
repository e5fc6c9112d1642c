/* The viewer, which the build compiles into the binary as one page. Without Node.js at build time,
 * it is a page that says how to get the real one. */
#pragma once
#include "base/buffer.h"

Bytes viewer_page(void);
