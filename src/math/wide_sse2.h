/* The SSE2 back end of math/wide.h. */
#pragma once
#include <emmintrin.h>

typedef float Wide __attribute__((vector_size(16)));
#define WIDE_LANES 4
#define WIDE_NAME(name) name##_sse2

WIDE_INLINE Wide wide(float x)
{
    return _mm_set1_ps(x);
}

WIDE_INLINE Wide wide_load(const Row *row, int lane)
{
    return _mm_load_ps(row->lane + lane);
}

WIDE_INLINE Wide wide_load_integers(const uint8_t *at, int lane)
{
    return _mm_cvtepi32_ps(_mm_loadu_si128((const void *)(at + sizeof(int32_t) * lane)));
}

WIDE_INLINE void wide_store(Row *row, int lane, Wide x)
{
    _mm_store_ps(row->lane + lane, x);
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return _mm_sqrt_ps(x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    return _mm_xor_ps(x, _mm_and_ps(by, wide(-0.0f)));
}

WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return _mm_min_ps(a, b);
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return _mm_max_ps(a, b);
}

WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    Wide less = _mm_cmplt_ps(a, b);
    return _mm_or_ps(_mm_and_ps(less, x), _mm_andnot_ps(less, y));
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return _mm_movemask_ps(_mm_cmplt_ps(a, b)) != 0;
}

WIDE_INLINE void transpose_block(Wide block[4])
{
    _MM_TRANSPOSE4_PS(block[0], block[1], block[2], block[3]);
}
