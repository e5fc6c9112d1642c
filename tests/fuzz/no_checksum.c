/* A fuzzer cannot guess a checksum, so in its build every one is 0. */
#include "base/checksum.h"

uint32_t checksum_crc32(uint32_t so_far, const void *data, size_t size)
{
    (void)so_far, (void)data, (void)size;
    return 0;
}
