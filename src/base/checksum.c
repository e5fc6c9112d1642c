#include "base/checksum.h"

/* The table is linear in its index, so the compiler can build it from its eight one-bit entries. */
#define BIT(i, bit, entry) ((i) >> (bit)&1 ? (entry) : 0u)
#define ENTRY(i)                                                                                   \
    (BIT(i, 0, 0x77073096u) ^ BIT(i, 1, 0xee0e612cu) ^ BIT(i, 2, 0x076dc419u) ^                    \
     BIT(i, 3, 0x0edb8832u) ^ BIT(i, 4, 0x1db71064u) ^ BIT(i, 5, 0x3b6e20c8u) ^                    \
     BIT(i, 6, 0x76dc4190u) ^ BIT(i, 7, 0xedb88320u))
#define ENTRIES_4(i) ENTRY(i), ENTRY((i) + 1), ENTRY((i) + 2), ENTRY((i) + 3)
#define ENTRIES_16(i) ENTRIES_4(i), ENTRIES_4((i) + 4), ENTRIES_4((i) + 8), ENTRIES_4((i) + 12)
#define ENTRIES_64(i)                                                                              \
    ENTRIES_16(i), ENTRIES_16((i) + 16), ENTRIES_16((i) + 32), ENTRIES_16((i) + 48)

static const uint32_t TABLE[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128),
                                    ENTRIES_64(192)};

uint32_t checksum_crc32(uint32_t so_far, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint32_t crc = ~so_far;
    for (size_t i = 0; i < size; i++)
        crc = TABLE[(crc ^ bytes[i]) & 0xff] ^ (crc >> 8);
    return ~crc;
}
