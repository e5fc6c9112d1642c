/* Encodes the guide strands of one source's frames. */
#pragma once
#include "base/buffer.h"
#include "world/hair.h"

typedef struct HairEncoder HairEncoder;

/* `share` of each head's strands are sent, each point within `precision` metres. */
HairEncoder *hair_encoder_new(double share, double precision);
void hair_encoder_free(HairEncoder *encoder);

/* Adds the heads of `actors`, which are in order of public id, to the bodies that are not NULL.
 * Those who had either can then take the next delta. The world's definition must not have changed.
 */
void hair_encoder_write(HairEncoder *encoder, Actor *const *actors, int count, Buffer *delta,
                        Buffer *key, Arena *scratch);
