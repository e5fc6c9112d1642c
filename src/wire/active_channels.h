/* The channels of one actor that are sent in every frame. Bit allocation uses them as a list, and
 * the kernels as rows. */
#pragma once
#include "wire/layout.h"

/* The least and greatest values that a channel has had. */
typedef struct {
    float low, high;
} ValueRange;

static inline ValueRange range_union(ValueRange span, ValueRange other)
{
    return (ValueRange){MIN(span.low, other.low), MAX(span.high, other.high)};
}

typedef struct {
    WireChannel wire;
    int channel, slot;
    ValueRange recent, earlier; /* since the last review, and before that */
} ActiveChannel;

/* All zeroes until it is started. */
typedef struct {
    Row *low, *high; /* the box of its plan; one allocation, with the next two */
    Row *sides;
    float *origins; /* of each channel */
    LIST(ActiveChannel)
    active; /* as the last plan left them; `rows` has what changes in each frame */
    ActiveRow *rows;
    RangeCheck range_check;
    int row_capacity;
    int light_reviews; /* that may still stand in for thorough ones */
    uint32_t frames;   /* counts from its id, so that actors' reviews fall on different frames */
} ActorEncoder;

/* Fills the rows from the list. */
void active_fill_rows(ActorEncoder *encoder);

/* An item of the list, as it is now. */
ActiveChannel active_channel(const ActorEncoder *encoder, int index);

/* Whether a channel has as good as stood still since the last review. */
bool active_has_stopped(const ActiveChannel *channel);

/* Starts the next period between reviews under the same plan, at `values`, which are within its
 * box. If a channel has stopped, it does nothing and returns false. */
bool active_review_lightly(ActorEncoder *encoder, const float *values);
