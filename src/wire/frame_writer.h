/* Puts the bodies of one subscription's frames together from encoders' shared records. A body is
 * all that follows the header. The writer keeps what its decoders have: rigs, actors and states. */
#pragma once
#include "wire/encoder.h"

/* A level of detail. */
typedef struct {
    Encoder *encoder;
    bool is_due; /* otherwise its actors keep their last records */
} FrameTier;

typedef struct {
    uint32_t id;
    int tier;
    void *source; /* for the encoders' ActorReader */
} FrameActor;

/* What the next frame holds. The tiers must last until it is written. */
typedef struct {
    /* The first is always due, and has the frames' interval. Only mixed rates have more. */
    const FrameTier *tiers;
    const FrameActor *actors; /* by ascending id */
    int count;
    bool mixed_rates;
    bool delta, key; /* which bodies are wanted: both leave a decoder in the same state */
} FramePlan;

typedef struct {
    uint32_t id, teleports;
    TrackState state;
    /* Of the frame that is being made. */
    ActorTrack *track; /* NULL if it is held */
    int tier;
    bool is_new, is_whole, teleported;
} KnownActor;

typedef LIST(KnownActor) KnownActors;

/* All zeroes has written no frame. */
typedef struct {
    FramePlan plan;
    bool has_frame;
    LIST(int) rigs;        /* in the decoders' order */
    LIST(int) rig_numbers; /* for each of the encoders' rigs, its place there plus one, or 0 */
    int known_rigs;
    KnownActors actors;
    uint32_t arrivals, teleports; /* in the frame that is being made */
    LIST(uint32_t) departed;
    Weather weather; /* that its decoders have, for recipes */
} FrameWriter;

/* Leaves it all zeroes. */
void frame_writer_free(FrameWriter *writer);

/* Another that goes on from the same frame. */
FrameWriter frame_writer_copy(const FrameWriter *writer);

/* Requests the records of the next frame. Plan every frame of a round before writing any. */
void frame_writer_plan(FrameWriter *writer, const FramePlan *plan, Arena *scratch);

/* Adds the planned bodies. If a delta was wanted and none can follow the last frame, it adds the
 * key frame in its place. */
void frame_writer_write(FrameWriter *writer, Buffer *delta, Buffer *key);
