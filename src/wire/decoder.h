/* Decodes the binary frames of one subscription. No input can make it crash. */
#pragma once
#include "base/arena.h"
#include "wire/channel.h"
#include "wire/frame.h"
#include "wire/hair_decoder.h"

/* An actor's pose is its position and rotation, these for each joint, then morphs and curves. */
enum { PLACEMENT_FLOATS = 7, JOINT_FLOATS = 10 };

typedef struct {
    const char *character;
    float scale;
    bool has_root_motion;
    int joint_count, morph_count, curve_count;
    const char *const *joints, *const *morphs, *const *curves;
    const int32_t *parents;
    int float_count, channel_count;
    const float *rest; /* packed only: what each channel after the actor's own starts at */
} DecodedRig;

typedef struct {
    uint32_t id, teleports;
    int rig;
    bool is_new; /* in the last frame */
    char *name;
    float *pose;
    double root_motion[3];
    WireChannel *channels; /* packed only */
} DecodedActor;

typedef LIST(DecodedActor) DecodedActors;

/* All zeroes is a decoder that waits for a key frame. Its members describe the last frame. */
typedef struct {
    bool in_step;
    FrameHeader header;
    const char *world;
    double tick_rate;
    uint32_t interval;
    LIST(DecodedRig) rigs;
    DecodedActors actors; /* by ascending id */
    DecodedHeads heads;   /* a frame has these or actors */
    size_t channel_total;
    Arena arena;
} Decoder;

/* After a failure the decoder is empty, and waits for a key frame. */
bool decoder_read(Decoder *decoder, Bytes message, Error *err);
void decoder_free(Decoder *decoder);
