/* The compiled character: all that a client needs to evaluate recipes and to step cosmetic physics,
 * as bytes that are the same on every machine. protocol/character.md has the format. */
#pragma once
#include "character/definition.h"
#include "rig/constraints.h"

#define COMPILED_MAGIC "animdchr"
enum { COMPILED_VERSION = 1 };

/* What the bytes have that a Character otherwise does not keep. */
struct CompiledCharacter {
    double physics_rate;
    const int *joint_of_node;
    int node_count;
    NodeConstraints constraints;
    const double *cells;  /* an actor's at its start; 0 but for those that cosmetic physics reads */
    const Levels *levels; /* the world's; in a client only those that it meets have a tree */
    Bytes tables;         /* a TableRecord of the rigging and the cosmetic physics */
    /* Worked out when first asked for. Guarded by the world's lock. */
    char hash[17];
    size_t size;
};

/* The hash_bytes of all the bytes, in 16 hexadecimal digits. */
const char *compiled_character_hash(const Character *character);

/* Notes the size and the hash of a character's bytes. */
void compiled_character_measure(CompiledCharacter *compiled, Bytes bytes);

/* Adds at most `most` of the bytes to `out`, from `offset` on. Returns how many there are in all.
 */
size_t compiled_character_write(const Character *character, size_t offset, size_t most,
                                Buffer *out);

/* The character in `arena`, which needs nothing of `bytes`; or NULL and an error. It has no graph
 * but for some counts, no hitboxes, and of its authoritative physics only the list of results. */
const Character *compiled_character_read(Arena *arena, Bytes bytes, Error *err);
