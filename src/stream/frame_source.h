/* Makes the frames of the subscriptions that have the same settings. Each frame is planned and then
 * written. The sources of a tick are all planned first, so that an actor is encoded once for all.
 */
#pragma once
#include "stream/encoder_pool.h"
#include "stream/json_frame.h"
#include "stream/selector.h"

typedef enum { FORMAT_RAW, FORMAT_PACKED, FORMAT_JSON, FORMAT_HAIR, FORMAT_RECIPE } Format;

static inline Encoding format_encoding(Format binary)
{
    return binary == FORMAT_PACKED   ? ENCODING_PACKED
           : binary == FORMAT_RECIPE ? ENCODING_RECIPE
           : binary == FORMAT_HAIR   ? ENCODING_HAIR
                                     : ENCODING_RAW;
}

typedef struct {
    Format format;
    uint32_t interval; /* ticks from one frame to the next */
    double precision;
    double share;        /* of the strands, for hair */
    const Names *joints; /* sorted, without repeats; NULL for all */
    bool morphs, clips;
    bool mixed_rates; /* tiers apply, and frames say which actors have a record */
    Selection selection;
    Selector *view; /* that it is confined to, or NULL; it must outlive the source */
} FrameSettings;

typedef struct FrameSource FrameSource;

typedef struct {
    bool delta, key; /* for those who had the last frame, and for those who did not */
    bool is_alone;   /* no other source is sent a frame with it, as between two ticks */
} FrameRequest;

typedef LIST(const char *) ActorNames;

/* A frame without what differs between subscribers: the header, or for JSON everything up to the
 * member `tick`. Valid until the world changes, or any source writes another. */
typedef struct {
    Bytes delta, key; /* without a delta, everyone takes the key frame */
    /* The actors that came or went since the last frame, other than by a spawn or a despawn. */
    const ActorNames *entered, *left;
    JsonFrame *json; /* for that format, in place of both bodies */
} FrameBodies;

/* Copies the settings. `encoders` and `index` must outlive the source. */
FrameSource *frame_source_new(EncoderPool *encoders, ActorIndex *index,
                              const FrameSettings *settings);
void frame_source_free(FrameSource *source);

/* A source that goes on from the same frame, and serves nobody else. */
FrameSource *frame_source_split(const FrameSource *source);

const FrameSettings *frame_source_settings(const FrameSource *source);
Selector *frame_source_selector(const FrameSource *source);

/* Roughly the bytes that it keeps alive, with its part of what is shared. */
size_t frame_source_memory(const FrameSource *source);

/* One with `near` or a view serves nobody else, since its actors depend on its past. */
bool frame_source_serves(const FrameSource *source, const FrameSettings *settings);

/* From the next frame. The source then serves nobody else. */
void frame_source_select(FrameSource *source, const Selection *selection);

/* With private copies of its actors' encoders it may skip frames, and go on with a delta. Going
 * back to the shared ones takes a key frame. Call it before any frame of the tick is written. */
void frame_source_set_private(FrameSource *source, bool is_private);

/* Forgets the frames so far, and all it knew of the world's definition. */
void frame_source_restart(FrameSource *source);

/* Of the world as it is now. All who take one of the bodies can then take the next delta. */
void frame_source_plan(FrameSource *source, FrameRequest request);
FrameBodies frame_source_write(FrameSource *source);
