#include "base/hash.h"

#include <string.h>

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15u;

/* SplitMix64's finaliser: a bijection in which every input bit reaches every output bit. */
static uint64_t scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

uint64_t hash_word(uint64_t hash, uint64_t word)
{
    return scramble((hash + GOLDEN_RATIO) ^ word);
}

enum { STRANDS = 8, STRIDE = STRANDS * sizeof(uint64_t), SHORTEST_BRAIDED = 4 * STRIDE };

/* Words go to several hashes in turn, so that the processor need not wait for each multiplication.
 * Every step is a bijection, so a change to one word always shows. */
static uint64_t hash_braided(uint64_t hash, const char *data, size_t strides)
{
    uint64_t strands[STRANDS] = {0};
    for (; strides; strides--) {
        for (int i = 0; i < STRANDS; i++, data += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, data, sizeof word);
            strands[i] = scramble(strands[i] + GOLDEN_RATIO + word);
        }
    }
    for (int i = 0; i < STRANDS; i++)
        hash = hash_word(hash, strands[i]);
    return hash;
}

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    size_t strides = size >= SHORTEST_BRAIDED ? size / STRIDE : 0;
    hash = hash_word(hash, size);
    if (strides)
        hash = hash_braided(hash, data, strides);
    for (size_t at = strides * STRIDE; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, size - at < sizeof word ? size - at : sizeof word);
        hash = hash_word(hash, word);
    }
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

uint64_t random_bits(uint64_t *state)
{
    *state += GOLDEN_RATIO;
    return scramble(*state);
}

double random_next(uint64_t *state)
{
    return (double)(random_bits(state) >> 11) * 0x1p-53;
}
