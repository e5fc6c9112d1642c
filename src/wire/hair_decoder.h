/* Decodes the body of a hair frame. No input can make it crash. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"
#include "wire/fields.h"

/* Arrays of points have `points` for each strand; a shorter strand repeats its tip. */
typedef struct {
    uint32_t id, number, teleports;
    float place[8]; /* the joint's position and rotation in the world, and its scale */
    char *actor, *part, *joint;
    float step;
    int strand_count, points;
    uint8_t *counts;
    int32_t *neighbours, *at, *velocity;
    float *positions;
} DecodedHead;

typedef LIST(DecodedHead) DecodedHeads;

/* Replaces the last frame's heads with this one's. After a failure they are fit only to be freed.
 */
bool heads_read(DecodedHeads *heads, ByteReader *reader, Error *err);
void heads_free(DecodedHeads *heads);
