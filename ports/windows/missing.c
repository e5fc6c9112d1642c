#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* Knuth, Morris and Pratt's search, since a script's string.find counts on linear time. */
void *memmem(const void *text, size_t text_size, const void *pattern, size_t size)
{
    enum { SHORT_PATTERN = 64 };
    const char *haystack = text, *needle = pattern;
    if (!size || size > text_size)
        return size ? NULL : (void *)text;
    /* For each prefix of the needle, the longest shorter one that also ends it. */
    size_t few[SHORT_PATTERN],
        *border = size <= SHORT_PATTERN ? few : memory_resize(NULL, size * sizeof *border);
    border[0] = 0;
    for (size_t i = 1, length = 0; i < size; i++) {
        while (length && needle[i] != needle[length])
            length = border[length - 1];
        length += needle[i] == needle[length];
        border[i] = length;
    }
    size_t at = 0, matched = 0;
    for (; at < text_size && matched < size; at++) {
        while (matched && haystack[at] != needle[matched])
            matched = border[matched - 1];
        matched += haystack[at] == needle[matched];
    }
    if (border != few)
        free(border);
    return matched == size ? (void *)(haystack + at - size) : NULL;
}

char *strcasestr(const char *text, const char *pattern)
{
    size_t length = strlen(pattern);
    while (_strnicmp(text, pattern, length) != 0) {
        if (!*text++)
            return NULL;
    }
    return (char *)text;
}

_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                             const char *function);
_Noreturn void __wrap__assert(const char *condition, const char *file, unsigned line);

/* Windows' own would show a dialog, and end the process. */
_Noreturn void __wrap__assert(const char *condition, const char *file, unsigned line)
{
    __assert_fail(condition, file, line, NULL);
}
