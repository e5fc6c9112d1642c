/* The wide float that kernels are written over. Only *_wide.c files include this; the build
 * compiles each once per kernel set.
 *
 * Wide takes + - * / like a float. Every operation here is correctly rounded and works lane by
 * lane, so all sets give the same bits. Add nothing fused, approximate or horizontal. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "math/simd.h"

#define WIDE_INLINE static inline __attribute__((always_inline))

/* Visits a row in steps of the set's width. */
#define FOR_EACH_WIDE(lane) for (int(lane) = 0; (lane) < LANES; (lane) += WIDE_LANES)

#if defined(WIDE_AVX512)
#include "math/wide_avx512.h"
#elif defined(WIDE_AVX2)
#include "math/wide_avx2.h"
#elif defined(WIDE_SSE2)
#include "math/wide_sse2.h"
#elif defined(WIDE_NEON)
#include "math/wide_neon.h"
#elif defined(WIDE_SIMD128)
#include "math/wide_simd128.h"
#else
#include "math/wide_scalar.h"
#endif

/* Each back end defines Wide, WIDE_LANES, WIDE_NAME(name) and:
 *   wide(x)                     x in every lane
 *   wide_load, wide_store       the part of a row that starts at a lane
 *   wide_load_integers(at, lane)  the same of a row of int32_t, which need not be aligned
 *   wide_sqrt
 *   wide_flip(x, by)            x, negated where the sign bit of `by` is set
 *   wide_min, wide_max          a < b ? a : b and a > b ? a : b, for zeros and NaNs too
 *   wide_if_less(a, b, x, y)    a < b ? x : y
 *   wide_any_less(a, b)         whether a < b in any lane. Use it only to skip work that leaves
 *                               every lane where it is false exactly as it was.
 *   wide_from_rows(in, row, out)   lane i of out[j] = in[i][row].lane[j], for WIDE_LANES of `in`
 *   wide_to_rows(in, out, row)  the reverse
 * Those of four lanes define transpose_block in place of the last two. */

#if WIDE_LANES == 4
WIDE_INLINE void wide_from_rows(const Row *const *in, int row, Wide out[LANES])
{
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++)
        out[i] = wide_load(in[i % 4] + row, i / 4 * 4);
    transpose_block(out);
    transpose_block(out + 4);
}

WIDE_INLINE void wide_to_rows(const Wide in[LANES], Row *const *out, int row)
{
    Wide blocks[LANES];
    memcpy(blocks, in, sizeof blocks);
    transpose_block(blocks);
    transpose_block(blocks + 4);
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++)
        wide_store(out[i % 4] + row, i / 4 * 4, blocks[i]);
}
#endif

WIDE_INLINE Wide wide_abs(Wide x)
{
    return wide_flip(x, x);
}

WIDE_INLINE Wide wide_clamp(Wide x, float low, float high)
{
    return wide_min(wide_max(x, wide(low)), wide(high));
}
