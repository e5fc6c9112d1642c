#include "base/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 Huge;

/* All of these are exact. */
static const double TENS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { MAX_TEXT_LENGTH = 32 };

/* Adds `digits` divided by ten to the power `decimals`, without trailing zeroes. */
static void add_digits(Buffer *out, bool negative, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[2 * MAX_TEXT_LENGTH] = "", *end = text + MAX_TEXT_LENGTH, *at = end;
    for (; at > end - decimals; digits /= 10)
        *--at = (char)('0' + digits % 10);
    if (decimals)
        *--at = '.';
    do
        *--at = (char)('0' + digits % 10);
    while (digits /= 10);
    at[-1] = '-';
    at -= negative;
    memcpy(buffer_reserve(out, MAX_TEXT_LENGTH), at, MAX_TEXT_LENGTH);
    out->size += (size_t)(end - at);
}

void decimal_add_integer(Buffer *out, int64_t value)
{
    add_digits(out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* One division by an exact power of ten gives just what a reader's parser will. */
static bool add_usual_float(Buffer *out, float value)
{
    float size = fabsf(value);
    if (size >= 1e9f || (size < 1e-12f && size != 0))
        return false;
    int decimals = size != 0 && size < 100 ? 4 : 0;
    while (size != 0 && size * TENS[decimals] < 1e5)
        decimals++;
    for (int last = decimals + 3; decimals <= last; decimals++) {
        int64_t digits = llrint(size * TENS[decimals]);
        if ((float)((double)digits / TENS[decimals]) == size) {
            add_digits(out, value < 0, (uint64_t)digits, decimals);
            return true;
        }
    }
    return false;
}

void decimal_add_float(Buffer *out, float value)
{
    if (!add_usual_float(out, value))
        buffer_add_format(out, "%.9g", value);
}

/* The nearest whole number to `scaled` / 2^shift; a tie goes to the even one. */
static uint64_t round_off(Huge scaled, int shift)
{
    Huge half = (Huge)1 << (shift - 1);
    return (uint64_t)((scaled + half - 1 + (scaled >> shift & 1)) >> shift);
}

/* A double is mantissa / 2^shift, so 128-bit integers hold its decimals, and their error, exactly.
 * They read back the same if that is under half a step of the mantissa. */
static bool add_usual_double(Buffer *out, double value)
{
    double size = fabs(value);
    if (size < 1e-3 || size >= 1e15)
        return false;
    int exponent, decimals = 0;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    uint64_t power = 1;
    for (; ((Huge)mantissa * power) >> shift < (uint64_t)1e14; power *= 10)
        decimals++;
    for (int last = decimals + 2; decimals <= last; decimals++, power *= 10) {
        Huge scaled = (Huge)mantissa * power;
        uint64_t digits = round_off(scaled, shift);
        Huge shown = (Huge)digits << shift;
        Huge error = shown > scaled ? shown - scaled : scaled - shown;
        /* The step below a power of two is half as long. */
        if (error * (mantissa == (uint64_t)1 << 52 && shown < scaled ? 4 : 2) < power) {
            add_digits(out, value < 0, digits, decimals);
            return true;
        }
    }
    return false;
}

void decimal_add_double(Buffer *out, double value)
{
    if (value == 0) {
        add_digits(out, signbit(value) != 0, 0, 0);
        return;
    }
    if (add_usual_double(out, value))
        return;
    char text[MAX_TEXT_LENGTH];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_add_text(out, text);
}
