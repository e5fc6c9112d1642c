/* An adaptive binary range coder. One call both writes and reads, so a format
 * is described once: each takes the value to write, and returns the value written or read. */
#pragma once
#include "base/buffer.h"

/* The probability of a bit. All zeroes is one half. */
typedef struct {
    int16_t lean; /* toward 0, in 65536ths */
    uint16_t seen;
} BitModel;

enum { MAX_NUMBER_LENGTH = 34 };

/* Of a signed number: how many bits it has, its second bit, and its sign. */
typedef struct {
    BitModel longer[MAX_NUMBER_LENGTH], second_bit[MAX_NUMBER_LENGTH], negative;
} NumberModel;

typedef struct {
    Buffer *out; /* NULL when reading */
    Bytes in;
    uint32_t low, high, window;
    bool overran; /* it has read past the end, and is making bits up */
} Coder;

Coder coder_start_writing(Buffer *out);
void coder_finish_writing(Coder *coder);
Coder coder_start_reading(Bytes in);

bool code_bit(Coder *coder, BitModel *odds, bool bit);

/* The magnitude is below 2^MAX_NUMBER_LENGTH. `sign` may be NULL, for the number's own model. */
int64_t code_number(Coder *coder, NumberModel *odds, BitModel *sign, int64_t value);

static inline int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}
