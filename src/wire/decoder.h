/* Decodes the binary frames of one subscription. No input can make it crash. */
#pragma once
#include "base/arena.h"
#include "physics/physics.h"
#include "wire/decoded_actor.h"
#include "wire/hair_decoder.h"

typedef LIST(DecodedActor) DecodedActors;

/* All zeroes is a decoder that waits for a key frame. Its members describe the last frame. */
typedef struct {
    bool in_step;
    FrameHeader header;
    const char *world;
    double tick_rate;
    uint32_t interval;
    Weather weather; /* recipes only */
    LIST(DecodedRig) rigs;
    DecodedActors actors; /* by ascending id */
    DecodedHeads heads;   /* a frame has these or actors */
    size_t channel_total;
    Arena arena;
} Decoder;

/* After a failure the decoder is empty, and waits for a key frame. */
bool decoder_read(Decoder *decoder, Bytes message, Error *err);
void decoder_free(Decoder *decoder);
