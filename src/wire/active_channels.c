#include "wire/active_channels.h"

/* In steps. It is well within what a constant channel may stray by, or the noise in a clip's keys
 * would activate a channel after every review. */
static const float STILL_SPAN = 1.0f / 256;

void active_fill_rows(ActorEncoder *encoder)
{
    int row_count = active_row_count(encoder->active.count);
    if (row_count > encoder->row_capacity) {
        free(encoder->rows);
        encoder->row_capacity = row_count + 2;
        encoder->rows = memory_new(sizeof(ActiveRow) * (size_t)encoder->row_capacity);
    }
    for (int i = 0; i < row_count; i++)
        encoder->rows[i] = (ActiveRow){0};
    for (int i = 0; i < encoder->active.count; i++) {
        const ActiveChannel *channel = &encoder->active.items[i];
        ActiveRow *row = &encoder->rows[i % row_count];
        int lane = i / row_count;
        row->slot.lane[lane] = channel->slot;
        row->origin.lane[lane] = channel->wire.origin;
        row->steps_per_unit.lane[lane] = (float)(1 / channel_step(channel->wire.code));
        row->low.lane[lane] = channel->recent.low;
        row->high.lane[lane] = channel->recent.high;
        row->count.lane[lane] = channel->wire.count;
        row->velocity.lane[lane] = channel->wire.velocity;
        row->change.lane[lane] = channel->wire.change;
        row->level.lane[lane] = (int32_t)channel->wire.level;
    }
}

ActiveChannel active_channel(const ActorEncoder *encoder, int index)
{
    int row_count = active_row_count(encoder->active.count), lane = index / row_count;
    const ActiveRow *row = &encoder->rows[index % row_count];
    ActiveChannel channel = encoder->active.items[index];
    channel.recent = (ValueRange){row->low.lane[lane], row->high.lane[lane]};
    channel.wire.count = row->count.lane[lane];
    channel.wire.velocity = row->velocity.lane[lane];
    channel.wire.change = row->change.lane[lane];
    channel.wire.level = (uint32_t)row->level.lane[lane];
    return channel;
}

bool active_has_stopped(const ActiveChannel *channel)
{
    return (double)channel->recent.high - channel->recent.low <=
           STILL_SPAN * channel_step(channel->wire.code);
}

bool active_review_lightly(ActorEncoder *encoder, const float *values)
{
    for (int i = 0; i < encoder->active.count; i++) {
        ActiveChannel channel = active_channel(encoder, i);
        if (active_has_stopped(&channel))
            return false;
    }
    for (int i = 0; i < encoder->active.count; i++) {
        ActiveChannel *channel = &encoder->active.items[i];
        *channel = active_channel(encoder, i);
        channel->earlier = range_union(channel->earlier, channel->recent);
        channel->recent = (ValueRange){values[channel->slot], values[channel->slot]};
    }
    active_fill_rows(encoder);
    return true;
}
