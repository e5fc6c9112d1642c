/* Hashing and random numbers that are the same on every machine. Neither is cryptographic. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Each folds more data into the hash so far. Start from 0. */
uint64_t hash_word(uint64_t hash, uint64_t word);
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);
uint64_t hash_text(uint64_t hash, const char *text);

/* Any value is a valid `state`. The second returns a number in [0, 1). */
uint64_t random_bits(uint64_t *state);
double random_next(uint64_t *state);
