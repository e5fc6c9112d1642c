/* The encoder's side of one actor in a packed stream. */
#pragma once
#include "wire/layout.h"

/* The least and greatest values that a channel has had. */
typedef struct {
    float low, high;
} Span;

static inline Span span_with(Span span, Span other)
{
    return (Span){MIN(span.low, other.low), MAX(span.high, other.high)};
}

typedef struct {
    WireChannel wire;
    int channel, slot;
    Span recent, earlier; /* since the last review, and before that */
} LiveChannel;

/* All zeroes until it is started. */
typedef struct {
    Row *low, *high; /* the box of its plan; one allocation, with the next two */
    Row *sides;
    float *origins;         /* of each channel */
    LIST(LiveChannel) live; /* as the last plan left them; `rows` has what changes in each frame */
    LiveRow *rows;
    Guard guard;
    int row_capacity;
    int light_reviews; /* that may still stand in for thorough ones */
    uint32_t frames;   /* counts from its id, so that actors' reviews fall on different frames */
} Packer;

void packer_start(Packer *packer, const Layout *layout, const Subject *subject, const Row *pose,
                  Arena *scratch);
void packer_free(Packer *packer);

/* A crowd's packers do not fit the nearer caches. This starts to fetch what packer_write_delta
 * reads, and is best called before the pose is evaluated. */
void packer_prefetch(const Packer *packer, const Layout *layout);

/* Moves on to the next frame, and adds the record for decoders that had the last. */
void packer_write_delta(Packer *packer, const Layout *layout, const Subject *subject,
                        const Row *pose, Buffer *out, Arena *scratch);

/* Adds the record of the present frame for decoders that do not know the actor. */
void packer_write_whole(const Packer *packer, const Layout *layout, Buffer *out, Arena *scratch);
