/* Error reporting. An error is a sentence for the user, naming the place and the cause. */
#pragma once
#include <stdbool.h>

#ifdef __MINGW32__
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

typedef struct {
    char message[768];
} Error;

void error_format(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prepend(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_append(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both yield false, so that a check can end with `return FAIL(err, ...)`. FAIL_IN puts the place
 * in front of the message that a callee left. */
#define FAIL(...) (error_format(__VA_ARGS__), false)
#define FAIL_IN(...) (error_prepend(__VA_ARGS__), false)
