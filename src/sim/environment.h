/* The settings of a thread that change results: its floating-point mode and its locale. The library
 * computes under the C defaults, and gives the host its own back. */
#pragma once
#include <fenv.h>
#include <locale.h>
#include <stdint.h>

typedef struct {
#if defined(__x86_64__)
    uint32_t sse;
    uint16_t x87; /* by which the C library rounds numbers that it reads and prints */
#else
    fenv_t floats;
#endif
#if defined(_WIN32)
    int locale_scope;
    char locale[1024];
#elif !defined(__EMSCRIPTEN__)
    locale_t locale;
#endif
} HostEnvironment;

void environment_set_default(HostEnvironment *saved);
void environment_restore(const HostEnvironment *saved);
