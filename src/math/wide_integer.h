/* Integers in the lanes of a Wide. They take C's operators, shifts by a vector included, and a
 * comparison gives -1 where it holds and 0 elsewhere. The compiler's vectors serve every set. */
#pragma once
#include "math/wide.h"

typedef int32_t WideInt __attribute__((vector_size(sizeof(Wide))));
typedef uint32_t WideBits __attribute__((vector_size(sizeof(Wide))));

/* A Wide as a vector, which the scalar set's is not. */
typedef float WideFloats __attribute__((vector_size(sizeof(Wide))));

typedef union {
    Wide wide;
    WideFloats floats;
    WideInt pattern;
} WideCast;

WIDE_INLINE WideInt wint_load(const IntegerRow *row, int lane)
{
    return *(const WideInt *)(row->lane + lane);
}

WIDE_INLINE void wint_store(IntegerRow *row, int lane, WideInt x)
{
    *(WideInt *)(row->lane + lane) = x;
}

WIDE_INLINE Wide wint_to_wide(WideInt x)
{
    return (WideCast){.floats = __builtin_convertvector(x, WideFloats)}.wide;
}

/* The bits of each float. */
WIDE_INLINE WideInt wide_pattern(Wide x)
{
    return (WideCast){.wide = x}.pattern;
}

/* To the nearest, for |x| below 2^22. The sum has no bits left for a fraction. */
WIDE_INLINE WideInt wide_round(Wide x)
{
    return wide_pattern(x + 0x1.8p23f) - wide_pattern(wide(0x1.8p23f));
}

/* The logarithm to base 2 of a positive float, rounded down. */
WIDE_INLINE WideInt wide_exponent(Wide x)
{
    return (wide_pattern(x) >> 23) - 127;
}

WIDE_INLINE WideInt wide_at_most(Wide a, Wide b)
{
    return (WideCast){.wide = a}.floats <= (WideCast){.wide = b}.floats;
}

WIDE_INLINE Wide wide_gather(const float *values, const IntegerRow *indices, int lane)
{
    const int32_t *at = indices->lane + lane;
#if WIDE_LANES == 8
    return (Wide){values[at[0]], values[at[1]], values[at[2]], values[at[3]],
                  values[at[4]], values[at[5]], values[at[6]], values[at[7]]};
#elif WIDE_LANES == 4
    return (Wide){values[at[0]], values[at[1]], values[at[2]], values[at[3]]};
#else
    return values[at[0]];
#endif
}
