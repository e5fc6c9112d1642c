#include "hex_float.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Lua allows a width and a precision of two digits. */
enum { FRACTION_DIGITS = 13, MAX_TEXT = 128 };

/* What follows "0x". A `precision` of -1 is as many digits as it takes. */
static void write_digits(char *out, double value, int precision, bool needs_point)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff), exponent = value ? MAX(biased, 1) - 1023 : 0;
    uint64_t digits = (bits & ((1ull << 52) - 1)) | (uint64_t)(biased != 0) << 52;
    if (precision < 0)
        precision = digits ? FRACTION_DIGITS - __builtin_ctzll(digits) / 4 : 0;
    int kept = MIN(precision, (int)FRACTION_DIGITS), dropped = 4 * (FRACTION_DIGITS - kept);
    if (dropped) /* a tie goes to the even one */
        digits = (digits + (1ull << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    for (int i = 0; i <= precision; i++) {
        *out++ = "0123456789abcdef"[i <= kept ? digits >> 4 * (kept - i) & 15 : 0];
        if (i == 0 && (precision || needs_point))
            *out++ = '.';
    }
    sprintf(out, "p%+d", exponent);
}

int hex_float_format(char *out, size_t size, const char *format, double value)
{
    size_t flag_count = strspn(format + 1, "-+ #0");
#define HAS_FLAG(flag) (memchr(format + 1, flag, flag_count) != NULL)
    char *rest, digits[MAX_TEXT], text[2 * MAX_TEXT];
    int width = (int)strtol(format + 1 + flag_count, &rest, 10);
    int precision = *rest == '.' ? (int)strtol(rest + 1, &rest, 10) : -1;
    if (isfinite(value))
        write_digits(digits, value, precision, HAS_FLAG('#'));
    else
        strcpy(digits, isnan(value) ? "nan" : "inf");
    const char *sign = signbit(value) ? "-" : HAS_FLAG('+') ? "+" : HAS_FLAG(' ') ? " " : "";
    int length = sprintf(text, "%s%s", sign, isfinite(value) ? "0x" : "");
    while (isfinite(value) && HAS_FLAG('0') && !HAS_FLAG('-') &&
           length + (int)strlen(digits) < width)
        text[length++] = '0';
    strcpy(text + length, digits);
    for (char *at = text; *rest == 'A' && *at; at++)
        *at = (char)toupper(*at);
    return snprintf(out, size, "%*s", HAS_FLAG('-') ? -width : width, text);
}
