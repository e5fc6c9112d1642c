/* cmocka, and the assertions and fixtures that the unit tests share. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"

/* Unlike assert_float_equal, this fails for NaN. */
#define assert_near(got, wanted, tolerance)                                                        \
    check_near(got, wanted, tolerance, #got, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

static inline void check_near(double got, double wanted, double tolerance, const char *what,
                              const char *file, int line)
{
    if (fabs(got - wanted) <= tolerance)
        return;
    print_error("%s is %.9g, not within %g of %.9g\n", what, got, tolerance, wanted);
    _fail(file, line);
}

static inline void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text, part);
    _fail(file, line);
}

static inline int open_arena(void **fixture)
{
    *fixture = memory_new(sizeof(Arena));
    return 0;
}

static inline int close_arena(void **fixture)
{
    arena_free(*fixture);
    free(*fixture);
    return 0;
}

/* Defines a test whose body has `arena`, an empty arena. List it with CASE. */
#define TEST(name)                                                                                 \
    static void name##_body(Arena *arena);                                                         \
    static void name(void **fixture)                                                               \
    {                                                                                              \
        name##_body(*fixture);                                                                     \
    }                                                                                              \
    static void name##_body(Arena *arena __attribute__((unused)))

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_arena, close_arena)

static inline double random_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * random_next(seed);
}

static inline Bytes text_bytes(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}
