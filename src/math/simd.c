#include "math/simd.h"

#include <stdint.h>
#include <string.h>

static Simd fastest_supported(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return SIMD_AVX512;
    return __builtin_cpu_supports("avx2") ? SIMD_AVX2 : SIMD_SSE2;
#elif defined(__aarch64__)
    return SIMD_NEON;
#elif defined(__wasm_simd128__)
    return SIMD_SIMD128;
#else
    return SIMD_SCALAR;
#endif
}

const char *simd_name(Simd simd)
{
    static const char *const names[] = {"scalar", "sse2", "avx2", "avx512", "neon", "simd128"};
    return names[simd];
}

static bool is_supported(Simd simd)
{
    Simd fastest = fastest_supported();
    return simd == SIMD_SCALAR || simd == fastest || (simd < fastest && fastest <= SIMD_AVX512);
}

bool simd_choose(const char *name, Simd *simd, Error *err)
{
    Simd fastest = fastest_supported();
    *simd = fastest;
    if (!name || !*name)
        return true;
    for (*simd = SIMD_SCALAR; *simd <= fastest; (*simd)++) {
        if (is_supported(*simd) && strcmp(name, simd_name(*simd)) == 0)
            return true;
    }
    return FAIL(err, "no kernel set '%s' on this machine; it has scalar%s%s%s%s", name,
                is_supported(SIMD_SSE2) ? ", sse2" : "", is_supported(SIMD_AVX2) ? ", avx2" : "",
                is_supported(SIMD_AVX512) ? ", avx512" : "",
                is_supported(SIMD_NEON) ? ", neon" : "");
}
