/* The encoder's side of one actor in a packed stream. */
#pragma once
#include "wire/layout.h"

/* The least and greatest values that a channel has had. */
typedef struct {
    float low, high;
} ValueRange;

static inline ValueRange span_with(ValueRange span, ValueRange other)
{
    return (ValueRange){MIN(span.low, other.low), MAX(span.high, other.high)};
}

typedef struct {
    WireChannel wire;
    int channel, slot;
    ValueRange recent, earlier; /* since the last review, and before that */
} LiveChannel;

/* All zeroes until it is started. */
typedef struct {
    Row *low, *high; /* the box of its plan; one allocation, with the next two */
    Row *sides;
    float *origins;         /* of each channel */
    LIST(LiveChannel) live; /* as the last plan left them; `rows` has what changes in each frame */
    LiveRow *rows;
    RangeCheck guard;
    int row_capacity;
    int light_reviews; /* that may still stand in for thorough ones */
    uint32_t frames;   /* counts from its id, so that actors' reviews fall on different frames */
} ActorEncoder;

void actor_encoder_start(ActorEncoder *packer, const Layout *layout, const EncodedActor *subject,
                         const Row *pose, Arena *scratch);
void actor_encoder_free(ActorEncoder *packer);

/* A crowd's packers do not fit the nearer caches. This starts to fetch what
 * actor_encoder_write_delta reads, and is best called before the pose is evaluated. */
void actor_encoder_prefetch(const ActorEncoder *packer, const Layout *layout);

/* Moves on to the next frame, and adds the record for decoders that had the last. */
void actor_encoder_write_delta(ActorEncoder *packer, const Layout *layout,
                               const EncodedActor *subject, const Row *pose, Buffer *out,
                               Arena *scratch);

/* Adds the record of the present frame for decoders that do not know the actor. */
void actor_encoder_write_whole(const ActorEncoder *packer, const Layout *layout, Buffer *out,
                               Arena *scratch);
