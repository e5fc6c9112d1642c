/* How much memory the process may have, and has. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* In bytes. UINT64_MAX is no limit. */
typedef struct {
    uint64_t resident, address_space, data;
} MemorySizes;

/* Those of the machine, its cgroups and its rlimits. */
MemorySizes system_memory_limits(void);

/* The least limit of the process's cgroups and their ancestors, of version 1 or 2. `root` is put
 * before each path. */
uint64_t cgroup_memory_limit(const char *root);

MemorySizes system_memory_used(void);

/* Counts the pages that the calling thread has touched for the first time. */
uint64_t thread_page_faults(void);

/* Makes the allocator reserve little beyond what it uses. Call it before there are threads. */
void heap_fit_address_space(uint64_t limit);

/* Gives free pages back to the system. Returns the free bytes whose addresses the heap keeps. */
uint64_t heap_trim(void);

/* Has each thread keep no more than about `bytes` of freed memory that heap_trim cannot reach. */
void heap_limit_slack(uint64_t bytes);
