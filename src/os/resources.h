/* What the process uses of the machine, and may use. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Of all its threads, in user and system mode. */
uint64_t process_cpu_nanoseconds(void);

size_t process_resident_bytes(void);

/* Raises the limit on open files towards `wanted`, as far as the system allows. Never lowers it.
 * Returns the limit. */
uint64_t process_raise_open_file_limit(uint64_t wanted);
