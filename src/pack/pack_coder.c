#include "pack/pack_coder.h"

#include "base/memory.h"

/* Probabilities follow about this many of the latest bits. No bit is ever certain, so each takes
 * some room, and a short stream cannot stand for a long one. */
enum { MEMORY = 60, MAX_LEAN = 32768 - 512 };

Coder coder_start_writing(Buffer *out)
{
    return (Coder){.out = out, .high = UINT32_MAX};
}

void coder_finish_writing(Coder *coder)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        buffer_add_byte(coder->out, (uint8_t)(coder->low >> shift));
}

static void take_byte(Coder *coder)
{
    uint8_t byte = 0;
    coder->overran |= !bytes_take(&coder->in, &byte, 1);
    coder->window = coder->window << 8 | byte;
}

Coder coder_start_reading(Bytes in)
{
    Coder coder = {.in = in, .high = UINT32_MAX};
    for (int i = 0; i < 4; i++)
        take_byte(&coder);
    return coder;
}

/* Keeps the part of the range that stands for the bit, and passes on the bytes that are settled. */
static bool narrow(Coder *coder, int lean, bool bit)
{
    uint64_t width = coder->high - coder->low;
    uint32_t split = coder->low + (uint32_t)(width * (uint64_t)(32768 + lean) >> 16);
    if (!coder->out)
        bit = coder->window > split;
    if (bit)
        coder->low = split + 1;
    else
        coder->high = split;
    while (coder->low >> 24 == coder->high >> 24) {
        if (coder->out)
            buffer_add_byte(coder->out, (uint8_t)(coder->low >> 24));
        else
            take_byte(coder);
        coder->low <<= 8;
        coder->high = coder->high << 8 | 255;
    }
    return bit;
}

bool code_bit(Coder *coder, BitModel *odds, bool bit)
{
    bit = narrow(coder, odds->lean, bit);
    odds->seen += odds->seen < MEMORY;
    int goal = bit ? -MAX_LEAN : MAX_LEAN;
    odds->lean = (int16_t)(odds->lean + (goal - odds->lean) / (odds->seen + 1));
    return bit;
}

int64_t code_number(Coder *coder, NumberModel *odds, BitModel *sign, int64_t value)
{
    uint64_t given = (uint64_t)llabs(value);
    int length = 0;
    while (length < MAX_NUMBER_LENGTH &&
           code_bit(coder, &odds->longer[length], bit_length(given) > length))
        length++;
    if (!length)
        return 0;
    int64_t magnitude = 1;
    for (int place = length - 2; place >= 0; place--) {
        bool bit = given >> place & 1;
        magnitude = 2 * magnitude + (magnitude == 1 ? code_bit(coder, &odds->second_bit[place], bit)
                                                    : narrow(coder, 0, bit));
    }
    return code_bit(coder, sign ? sign : &odds->negative, value < 0) ? -magnitude : magnitude;
}
