/* A compiled character as one subscription has it: with the joints and scalars that it asked for.
 */
#pragma once
#include "character/definition.h"
#include "wire/decoded_actor.h"

/* What never changes of a cosmetic hair, as wire/hair_decoder.h has it. */
typedef struct {
    uint8_t *counts;
    int32_t *neighbours;
} HairShape;

typedef struct {
    Arena arena;
    const Character *character;
    int joint_count, scalar_count;
    const int *joints, *scalars; /* the character's, for each of the rig's */
    const bool *groups;          /* that those need */
    const HairShape *hairs;
    uint32_t generation; /* of the playback, when a rig last named it */
} KnownCharacter;

/* NULL and an error, unless the bytes have the rig's hash and all that it names. */
KnownCharacter *known_character_read(const DecodedRig *rig, Bytes bytes, Error *err);
void known_character_free(KnownCharacter *known);

/* Writes the joints and scalars of a local pose, as they lie in DecodedActor.pose. */
void known_character_pick(const KnownCharacter *known, const Row *pose, float *floats);
