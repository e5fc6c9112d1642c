/* The functions of the C library that would bypass the host's allocator, end its process or share
 * state with it. The linker sends the library's calls of them here (SIM_WRAPPED in sim.mk), Lua's
 * too, so the daemon's objects serve unchanged. The host's own calls are not affected. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "sim/guard.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
_Noreturn void __real_abort(void);

void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
char *__wrap_strdup(const char *text);
void __wrap_free(void *memory);
void __wrap_qsort(void *items, size_t count, size_t size,
                  int (*compare)(const void *, const void *));
struct lconv *__wrap_localeconv(void);
_Noreturn void __wrap_abort(void);
_Noreturn void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                                    const char *function);

#if defined(__linux__)
/* Debian's static Lua refers to these in a way that only a program may. It uses them for what no
 * script is given. */
FILE *__wrap_stdin, *__wrap_stdout, *__wrap_stderr;
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

/* Even Lua's requests end the world if they fail. To go on would give other results than a machine
 * with more memory does. */
static void *resize(Guard *guard, void *memory, size_t size, size_t alignment)
{
    void *moved = heap_resize(&guard->heap, memory, size, alignment);
    if (moved)
        return moved;
    error_format(&guard->error, "out of memory: the allocator did not give %zu bytes", size);
    guard_escape(ANIMD_SIM_NO_MEMORY);
}

void *__wrap_malloc(size_t size)
{
    Guard *guard = guard_current();
    return guard ? resize(guard, NULL, size, 1) : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    void *memory = __wrap_malloc(total);
    return memory ? memset(memory, 0, total) : NULL;
}

void *__wrap_realloc(void *memory, size_t size)
{
    Guard *guard = guard_current();
    return guard ? resize(guard, memory, size, 1) : __real_realloc(memory, size);
}

/* Only the library's own code calls this, and so only inside a guard. */
void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return resize(guard_current(), NULL, size, alignment);
}

char *__wrap_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = __wrap_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void __wrap_free(void *memory)
{
    Guard *guard = guard_current();
    if (!guard)
        __real_free(memory);
    else if (memory)
        heap_give_back(&guard->heap, memory);
}

static void merge_sort(char *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *), char *spare)
{
    if (count < 2)
        return;
    char *right = items + count / 2 * size, *end = items + count * size;
    merge_sort(items, count / 2, size, compare, spare);
    merge_sort(right, count - count / 2, size, compare, spare);
    if (compare(right - size, right) <= 0)
        return;
    char *left = memcpy(spare, items, count / 2 * size);
    for (char *out = items; out < right; out += size) {
        char **from = right == end || compare(left, right) <= 0 ? &left : &right;
        memcpy(out, *from, size);
        *from += size;
    }
}

/* glibc's takes memory from its own malloc. This one is stable, on every system. */
void __wrap_qsort(void *items, size_t count, size_t size,
                  int (*compare)(const void *, const void *))
{
    _Alignas(32) char small[1024];
    size_t needed = count / 2 * size;
    char *spare = needed <= sizeof small ? small : memory_resize(NULL, needed);
    merge_sort(items, count, size, compare, spare);
    if (spare != small)
        free(spare);
}

/* Lua asks for the decimal point, and the real answer is in a buffer that all threads share. */
struct lconv *__wrap_localeconv(void)
{
    static const struct lconv plain = {.decimal_point = "."};
    return (struct lconv *)&plain;
}

static _Noreturn void fail(const char *what)
{
    Guard *guard = guard_current();
    if (!guard)
        __real_abort();
    error_format(&guard->error, "internal error, which is a fault of animd: %s", what);
    guard_escape(ANIMD_SIM_INTERNAL_ERROR);
}

_Noreturn void __wrap_abort(void)
{
    fail("abort was called");
}

_Noreturn void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                                    const char *function)
{
    (void)function;
    Error what;
    error_format(&what, "%s:%u: assertion '%s' failed", file, line, condition);
    fail(what.message);
}
