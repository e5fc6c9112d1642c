/* What the fuzz targets share. Each is one file that defines `fuzz`. */
#pragma once
#include <stdint.h>
#include <string.h>

#include "base/limits.h"
#include "io/file_set.h"

static void fuzz(Bytes input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((Bytes){data, size});
    return 0;
}

/* No input may reach the disk. */
static inline FileAccess no_files(void)
{
    static FileSet empty;
    return (FileAccess){file_set_source(&empty, FILES_ONLY, NULL), NULL};
}

/* As file_read gives it: with a zero byte after it. Release `data` with free(). */
static inline Bytes terminated(Bytes input)
{
    uint8_t *copy = calloc(input.size + 1, 1);
    if (input.size)
        memcpy(copy, input.data, input.size);
    return (Bytes){copy, input.size};
}

/* Small enough that an input which keeps within them is quick. */
static inline Limits small_limits(void)
{
    static const char *const settings[] = {"step=20",     "actors=20",        "snapshots=4",
                                           "events=1000", "subscriptions=4",  "vars=64KiB",
                                           "batch=50",    "lua-memory=16MiB", "callback-time=1s"};
    Limits limits = limits_default();
    for (int i = 0; i < COUNT_OF(settings); i++) {
        if (!limits_set(&limits, settings[i], &(Error){0}))
            abort();
    }
    return limits;
}
