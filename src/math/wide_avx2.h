/* The AVX2 back end of math/wide.h. */
#pragma once
#include <immintrin.h>

typedef float Wide __attribute__((vector_size(32)));
#define WIDE_LANES 8
#define WIDE_NAME(name) name##_avx2

WIDE_INLINE Wide wide(float x)
{
    return _mm256_set1_ps(x);
}

/* A row is one Wide, so `lane` is always 0. An intrinsic's store could alias anything, and would
 * make the compiler read every pointer and count again. */
WIDE_INLINE Wide wide_load(const Row *row, int lane)
{
    (void)lane;
    return *(const Wide *)row->lane;
}

WIDE_INLINE Wide wide_load_integers(const uint8_t *at, int lane)
{
    (void)lane;
    return _mm256_cvtepi32_ps(_mm256_loadu_si256((const void *)at));
}

WIDE_INLINE void wide_store(Row *row, int lane, Wide x)
{
    (void)lane;
    *(Wide *)row->lane = x;
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return _mm256_sqrt_ps(x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    return _mm256_xor_ps(x, _mm256_and_ps(by, wide(-0.0f)));
}

WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return _mm256_min_ps(a, b);
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return _mm256_max_ps(a, b);
}

/* Given the mask from _mm256_cmp_ps, gcc 12 spends an instruction on testing its sign again. */
WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    return _mm256_blendv_ps(y, x, (Wide)(a < b));
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)) != 0;
}

/* Four lanes of one pose beside the same four of the pose four further on. */
WIDE_INLINE Wide load_halves(const Row *const *in, int row, int lane)
{
    return _mm256_loadu2_m128(in[4][row].lane + lane, in[0][row].lane + lane);
}

/* Transposes each of the two 4 x 4 blocks that lie side by side. */
WIDE_INLINE void transpose_blocks(Wide a, Wide b, Wide c, Wide d, Wide out[4])
{
    Wide ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
    Wide cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
    out[0] = _mm256_shuffle_ps(ab_low, cd_low, 0x44);
    out[1] = _mm256_shuffle_ps(ab_low, cd_low, 0xee);
    out[2] = _mm256_shuffle_ps(ab_high, cd_high, 0x44);
    out[3] = _mm256_shuffle_ps(ab_high, cd_high, 0xee);
}

/* Loading by halves does the step that crosses the two 128-bit halves, the costly one. */
WIDE_INLINE void wide_from_rows(const Row *const *in, int row, Wide out[LANES])
{
#pragma GCC unroll 2
    for (int lane = 0; lane < LANES; lane += 4)
        transpose_blocks(load_halves(in, row, lane), load_halves(in + 1, row, lane),
                         load_halves(in + 2, row, lane), load_halves(in + 3, row, lane),
                         out + lane);
}

WIDE_INLINE void wide_to_rows(const Wide in[LANES], Row *const *out, int row)
{
    Wide low[4], high[4];
    transpose_blocks(in[0], in[1], in[2], in[3], low);
    transpose_blocks(in[4], in[5], in[6], in[7], high);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        wide_store(out[i] + row, 0, _mm256_permute2f128_ps(low[i], high[i], 0x20));
        wide_store(out[i + 4] + row, 0, _mm256_permute2f128_ps(low[i], high[i], 0x31));
    }
}
