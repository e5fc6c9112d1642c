/* How often a duration fell in each of a fixed set of ranges. Any thread may add to it. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

/* Upper bounds, in microseconds. A last bucket takes the rest. */
static const uint32_t HISTOGRAM_BOUNDS[] = {100,  250,   500,   1000,   2000,   4000,
                                            8000, 16000, 33000, 100000, 250000, 1000000};
enum { HISTOGRAM_BUCKETS = sizeof HISTOGRAM_BOUNDS / sizeof *HISTOGRAM_BOUNDS + 1 };

typedef struct {
    _Atomic uint64_t counts[HISTOGRAM_BUCKETS], nanoseconds;
} Histogram;

static inline void histogram_add(Histogram *histogram, uint64_t nanoseconds)
{
    int bucket = 0;
    while (bucket < HISTOGRAM_BUCKETS - 1 &&
           nanoseconds > HISTOGRAM_BOUNDS[bucket] * UINT64_C(1000))
        bucket++;
    atomic_fetch_add_explicit(&histogram->counts[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&histogram->nanoseconds, nanoseconds, memory_order_relaxed);
}
