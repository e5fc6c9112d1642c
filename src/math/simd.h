/* The kernel sets, and the lane layout that all of them share. */
#pragma once
#include <stdint.h>

#include "base/error.h"

/* Data is always laid out in rows of this many floats; a narrower kernel set takes several steps
 * per row. That is what makes the results independent of the set. */
enum { LANES = 8 };

typedef struct {
    _Alignas(32) float lane[LANES];
} Row;

typedef struct {
    _Alignas(32) int32_t lane[LANES];
} IntegerRow;

typedef enum { SIMD_SCALAR, SIMD_SSE2, SIMD_AVX2, SIMD_AVX512, SIMD_NEON, SIMD_SIMD128 } Simd;

/* Picks the set called `name`, or for NULL or "" the fastest that this processor runs. */
bool simd_choose(const char *name, Simd *simd, Error *err);
const char *simd_name(Simd simd);

/* Declare, and choose among, the versions of what a *_wide.c file defines as WIDE_NAME(name).
 * Kernels that work on rows have no AVX-512 version, and use AVX2's. */
#define SIMD_DECLARE(Type, name)                                                                   \
    extern const Type name##_scalar, name##_sse2, name##_avx2, name##_avx512, name##_neon,         \
        name##_simd128
#if defined(__x86_64__)
#define SIMD_PICK(simd, name)                                                                      \
    ((simd) >= SIMD_AVX2 ? &name##_avx2 : (simd) == SIMD_SSE2 ? &name##_sse2 : &name##_scalar)
#elif defined(__aarch64__)
#define SIMD_PICK(simd, name) ((simd) == SIMD_NEON ? &name##_neon : &name##_scalar)
#elif defined(__wasm_simd128__)
/* A module runs only where SIMD128 does, so it has no other set. */
#define SIMD_PICK(simd, name) ((void)(simd), &name##_simd128)
#else
#define SIMD_PICK(simd, name) ((void)(simd), &name##_scalar)
#endif
