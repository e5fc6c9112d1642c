/* Makes the bodies of binary frames: all that follows the header, and so can be shared. */
#pragma once
#include "base/workers.h"
#include "pose/skeleton.h"
#include "wire/encoded_actor.h"
#include "wire/frame.h"

typedef struct {
    const char *character;
    const Skeleton *skeleton;
    float scale;
    bool has_root_motion;
} EncoderRig;

/* The actor's local pose, which may live in `scratch`. Called on several threads at once. */
typedef const Row *PoseReader(const void *context, const EncodedActor *actor, Arena *scratch);

/* What these point to must outlive the encoder. */
typedef struct {
    Encoding encoding;
    double precision; /* packed: in metres, in world space, 3 cm out from each joint */
    const char *world;
    double tick_rate;
    uint32_t interval;
    const EncoderRig *rigs;
    int rig_count;
    PoseReader *read_pose;
    const void *context;
    Workers workers;
    Simd simd;
} EncoderSettings;

typedef struct Encoder Encoder;

Encoder *encoder_new(const EncoderSettings *settings);
void encoder_free(Encoder *encoder);

/* Adds the next frame of `actors`, which are in order of id: as a delta from the last one, as a
 * key frame that leaves a decoder in the same state, or both. Without `delta` it starts afresh. The
 * bytes depend on neither the workers nor the kernel set. */
void encoder_write(Encoder *encoder, const EncodedActor *actors, int count, Buffer *delta,
                   Buffer *key);
