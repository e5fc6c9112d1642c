/* The portable back end of math/wide.h. */
#pragma once

typedef float Wide;
#define WIDE_LANES 1
#define WIDE_NAME(name) name##_scalar

WIDE_INLINE Wide wide(float x)
{
    return x;
}

WIDE_INLINE Wide wide_load(const Row *row, int lane)
{
    return row->lane[lane];
}

WIDE_INLINE Wide wide_load_integers(const uint8_t *at, int lane)
{
    int32_t integer;
    memcpy(&integer, at + sizeof integer * lane, sizeof integer);
    return (float)integer;
}

WIDE_INLINE void wide_store(Row *row, int lane, Wide x)
{
    row->lane[lane] = x;
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return sqrtf(x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    uint32_t bits, sign;
    memcpy(&bits, &x, sizeof bits);
    memcpy(&sign, &by, sizeof sign);
    bits ^= sign & 0x80000000u;
    memcpy(&x, &bits, sizeof x);
    return x;
}

WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return a < b ? a : b;
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return a > b ? a : b;
}

WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    return a < b ? x : y;
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return a < b;
}

WIDE_INLINE void wide_from_rows(const Row *const *in, int row, Wide out[LANES])
{
    memcpy(out, in[0][row].lane, sizeof(Row));
}

WIDE_INLINE void wide_to_rows(const Wide in[LANES], Row *const *out, int row)
{
    memcpy(out[0][row].lane, in, sizeof(Row));
}
