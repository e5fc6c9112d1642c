/* What the library uses of C17 and glibc, and Windows lacks. Every file is compiled with this. */
#pragma once
#include <stddef.h>

/* sim/c_library.c has this one. */
void *aligned_alloc(size_t alignment, size_t size);

void *memmem(const void *text, size_t text_size, const void *pattern, size_t size);
char *strcasestr(const char *text, const char *pattern);
