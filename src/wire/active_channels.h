/* A packer's live channels, between the list that plans use and the rows that frames use. */
#pragma once
#include "wire/actor_encoder.h"

/* Fills the rows from the list. */
void live_fill_rows(ActorEncoder *packer);

/* An item of the list, as it is now. */
LiveChannel live_channel(const ActorEncoder *packer, int index);

/* Whether a channel has as good as stood still since the last review. */
bool live_has_stopped(const LiveChannel *channel);

/* Starts the next period between reviews under the same plan, at `values`, which are within its
 * box. If a channel has stopped, it does nothing and returns false. */
bool live_review_lightly(ActorEncoder *packer, const float *values);
