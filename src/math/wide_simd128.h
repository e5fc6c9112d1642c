/* The SIMD128 back end of math/wide.h, for WebAssembly. */
#pragma once
#include <wasm_simd128.h>

typedef float Wide __attribute__((vector_size(16)));
#define WIDE_LANES 4
#define WIDE_NAME(name) name##_simd128

WIDE_INLINE Wide wide(float x)
{
    return (Wide){x, x, x, x};
}

WIDE_INLINE Wide wide_load(const Row *row, int lane)
{
    return (Wide)wasm_v128_load(row->lane + lane);
}

WIDE_INLINE Wide wide_load_integers(const uint8_t *at, int lane)
{
    return (Wide)wasm_f32x4_convert_i32x4(wasm_v128_load(at + sizeof(int32_t) * lane));
}

WIDE_INLINE void wide_store(Row *row, int lane, Wide x)
{
    wasm_v128_store(row->lane + lane, (v128_t)x);
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return (Wide)wasm_f32x4_sqrt((v128_t)x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    return (Wide)((v128_t)x ^ ((v128_t)by & (v128_t)wide(-0.0f)));
}

/* With their operands exchanged, the pseudo-minimum and pseudo-maximum are SSE's. */
WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return (Wide)wasm_f32x4_pmin((v128_t)b, (v128_t)a);
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return (Wide)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
}

WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    return (Wide)wasm_v128_bitselect((v128_t)x, (v128_t)y, a < b);
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return wasm_v128_any_true(a < b);
}

WIDE_INLINE void transpose_block(Wide block[4])
{
    Wide ab_low = __builtin_shufflevector(block[0], block[1], 0, 4, 1, 5),
         ab_high = __builtin_shufflevector(block[0], block[1], 2, 6, 3, 7),
         cd_low = __builtin_shufflevector(block[2], block[3], 0, 4, 1, 5),
         cd_high = __builtin_shufflevector(block[2], block[3], 2, 6, 3, 7);
    block[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
    block[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
    block[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
    block[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}
