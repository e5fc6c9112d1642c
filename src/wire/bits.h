/* Streams of bits, the most significant of each byte first, and the Exp-Golomb code. */
#pragma once
#include <string.h>

#include "base/buffer.h"

/* A code word is at most this long after its leading zeroes. */
enum { MAX_CODE_LENGTH = 30 };

static inline int bit_length(uint32_t value)
{
    return 63 - __builtin_clzll((uint64_t)value << 1 | 1);
}

/* 0, -1, 1, -2... become 0, 1, 2, 3... */
static inline uint32_t zigzag(int32_t value)
{
    return (uint32_t)value << 1 ^ (uint32_t)(value >> 31);
}

static inline int32_t unzigzag(uint32_t value)
{
    return (int32_t)(value >> 1) ^ -(int32_t)(value & 1);
}

static inline int wide_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t wide_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t wide_unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

/* The caller makes room beforehand, and 8 bytes more than will be written. */
typedef struct {
    uint8_t *at;
    uint64_t pending; /* its low `count` bits belong to the byte at `at` */
    int count;
} BitWriter;

/* `count` is 0 to 56. */
static inline void bits_put(BitWriter *writer, uint64_t value, int count)
{
    writer->pending = writer->pending << count | value;
    writer->count += count;
    uint64_t bytes = __builtin_bswap64(writer->pending << (-writer->count & 63));
    memcpy(writer->at, &bytes, sizeof bytes);
    writer->at += writer->count >> 3;
    writer->count &= 7;
}

/* `value` + 2^`order` must be below 2^28. */
static inline void bits_put_code(BitWriter *writer, uint32_t value, int order)
{
    uint32_t word = value + (1u << order);
    bits_put(writer, word, 2 * bit_length(word) - 1 - order);
}

/* The first byte after what was written, which is padded with zeroes. */
static inline uint8_t *bits_end(const BitWriter *writer)
{
    return writer->at + (writer->count > 0);
}

/* Reading past the end gives zeroes. That, or too long a code, shows in bits_failed. */
typedef struct {
    Bytes bytes;
    size_t at; /* in bits */
    bool overlong;
} BitReader;

static inline uint32_t bits_peek32(const BitReader *reader)
{
    uint64_t window = 0;
    size_t first = reader->at / 8;
    if (first + sizeof window <= reader->bytes.size)
        memcpy(&window, reader->bytes.data + first, sizeof window);
    else if (first < reader->bytes.size)
        memcpy(&window, reader->bytes.data + first, reader->bytes.size - first);
    return (uint32_t)(__builtin_bswap64(window) << reader->at % 8 >> 32);
}

/* `count` is 1 to 32. */
static inline uint32_t bits_get(BitReader *reader, int count)
{
    uint32_t value = bits_peek32(reader) >> (32 - count);
    reader->at += (size_t)count;
    return value;
}

static inline uint32_t bits_get_code(BitReader *reader, int order)
{
    int zeroes = 32 - bit_length(bits_peek32(reader));
    if (zeroes + order >= MAX_CODE_LENGTH) {
        reader->overlong = true;
        return 0;
    }
    reader->at += (size_t)zeroes;
    return bits_get(reader, zeroes + order + 1) - (1u << order);
}

/* For values below 2^63. */
static inline uint64_t bits_get_wide_code(BitReader *reader, int order)
{
    int length = order + 1;
    for (int zeroes = 32; zeroes == 32 && length < 64; length += zeroes) {
        zeroes = 32 - bit_length(bits_peek32(reader));
        reader->at += (size_t)zeroes;
    }
    if (length >= 64) {
        reader->overlong = true;
        return 0;
    }
    uint64_t high = length > 32 ? (uint64_t)bits_get(reader, length - 32) << 32 : 0;
    return (high | bits_get(reader, length > 32 ? 32 : length)) - (UINT64_C(1) << order);
}

static inline bool bits_failed(const BitReader *reader)
{
    return reader->overlong || (reader->at + 7) / 8 > reader->bytes.size;
}
