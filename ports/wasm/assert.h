/* Takes the place of the C library's. The place of an assertion is enough to find it, and its text
 * would add to every download. */
#pragma once

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                             const char *function);

#define assert(condition) ((condition) ? (void)0 : __assert_fail("", __FILE__, __LINE__, 0))
#endif
