#pragma once
#include <stddef.h>

/* As glibc's snprintf, for a `format` that is one %a or %A. C leaves the first digit to each
 * library, and they choose differently. */
int hex_float_format(char *out, size_t size, const char *format, double value);
