#include "sim/environment.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)

/* fesetenv would cost more than most calls of the library do. */
static void set_floats(uint32_t sse, uint16_t x87)
{
    __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

static void set_default_floats(HostEnvironment *saved)
{
    enum { SSE_DEFAULT = 0x1f80, SSE_FLAGS = 0x3f, X87_DEFAULT = 0x37f };
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(saved->sse), "=m"(saved->x87));
    set_floats(SSE_DEFAULT | (saved->sse & SSE_FLAGS), X87_DEFAULT);
}

static void restore_floats(const HostEnvironment *saved)
{
    set_floats(saved->sse, saved->x87);
}

#else

static void set_default_floats(HostEnvironment *saved)
{
    fegetenv(&saved->floats);
    fesetenv(FE_DFL_ENV);
}

static void restore_floats(const HostEnvironment *saved)
{
    fesetenv(&saved->floats);
}

#endif

void environment_set_default(HostEnvironment *saved)
{
    set_default_floats(saved);
#if defined(_WIN32)
    const char *name = setlocale(LC_ALL, NULL);
    saved->locale[0] = 0;
    if (name && strcmp(name, "C") != 0) {
        snprintf(saved->locale, sizeof saved->locale, "%s", name);
        saved->locale_scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
        setlocale(LC_ALL, "C");
    }
#elif !defined(__EMSCRIPTEN__)
    /* The C locale is built in, so this allocates nothing. */
    saved->locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
#endif
}

void environment_restore(const HostEnvironment *saved)
{
#if defined(_WIN32)
    if (saved->locale[0]) {
        setlocale(LC_ALL, saved->locale);
        _configthreadlocale(saved->locale_scope);
    }
#elif !defined(__EMSCRIPTEN__)
    locale_t own = uselocale(saved->locale);
    if (own != saved->locale)
        freelocale(own);
#endif
    restore_floats(saved);
}
