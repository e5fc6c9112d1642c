/* The AVX-512 back end of math/wide.h. It is wider than a row, so it serves only kernels that keep
 * their data in Wides. */
#pragma once
#include <immintrin.h>

typedef float Wide __attribute__((vector_size(64)));
#define WIDE_LANES 16
#define WIDE_NAME(name) name##_avx512

WIDE_INLINE Wide wide(float x)
{
    return _mm512_set1_ps(x);
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return _mm512_sqrt_ps(x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    return _mm512_xor_ps(x, _mm512_and_ps(by, wide(-0.0f)));
}

WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return _mm512_min_ps(a, b);
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return _mm512_max_ps(a, b);
}

WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x);
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ) != 0;
}

/* Transposes each of the four 4 x 4 blocks that lie side by side. */
WIDE_INLINE void transpose_blocks(const Wide in[4], Wide out[4])
{
    Wide ab_low = _mm512_unpacklo_ps(in[0], in[1]), ab_high = _mm512_unpackhi_ps(in[0], in[1]);
    Wide cd_low = _mm512_unpacklo_ps(in[2], in[3]), cd_high = _mm512_unpackhi_ps(in[2], in[3]);
    out[0] = _mm512_shuffle_ps(ab_low, cd_low, 0x44);
    out[1] = _mm512_shuffle_ps(ab_low, cd_low, 0xee);
    out[2] = _mm512_shuffle_ps(ab_high, cd_high, 0x44);
    out[3] = _mm512_shuffle_ps(ab_high, cd_high, 0xee);
}

WIDE_INLINE Wide load_two_rows(const Row *low, const Row *high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_load_ps(low->lane)),
                              _mm256_load_ps(high->lane), 1);
}

WIDE_INLINE void wide_from_rows(const Row *const *in, int row, Wide out[LANES])
{
    Wide halves[2][4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        Wide a = load_two_rows(in[i] + row, in[i + 4] + row);
        Wide b = load_two_rows(in[i + 8] + row, in[i + 12] + row);
        halves[0][i] = _mm512_shuffle_f32x4(a, b, 0x88);
        halves[1][i] = _mm512_shuffle_f32x4(a, b, 0xdd);
    }
    transpose_blocks(halves[0], out);
    transpose_blocks(halves[1], out + 4);
}

WIDE_INLINE void store_two_rows(Row *low, Row *high, Wide both)
{
    _mm256_store_ps(low->lane, _mm512_castps512_ps256(both));
    _mm256_store_ps(high->lane, _mm512_extractf32x8_ps(both, 1));
}

WIDE_INLINE void wide_to_rows(const Wide in[LANES], Row *const *out, int row)
{
    const __m512i first = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    const __m512i second = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
    Wide halves[2][4];
    transpose_blocks(in, halves[0]);
    transpose_blocks(in + 4, halves[1]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m512d low = (__m512d)halves[0][i], high = (__m512d)halves[1][i];
        store_two_rows(out[i] + row, out[i + 4] + row,
                       (Wide)_mm512_permutex2var_pd(low, first, high));
        store_two_rows(out[i + 8] + row, out[i + 12] + row,
                       (Wide)_mm512_permutex2var_pd(low, second, high));
    }
}
