#include "wire/active_channels.h"

/* In steps. It is well within what a held channel may stray by, or the noise in a clip's keys would
 * wake a channel after every review. */
static const float STILL_SPAN = 1.0f / 256;

void live_fill_rows(ActorEncoder *packer)
{
    int row_count = live_row_count(packer->live.count);
    if (row_count > packer->row_capacity) {
        free(packer->rows);
        packer->row_capacity = row_count + 2;
        packer->rows = memory_new(sizeof(LiveRow) * (size_t)packer->row_capacity);
    }
    for (int i = 0; i < row_count; i++)
        packer->rows[i] = (LiveRow){0};
    for (int i = 0; i < packer->live.count; i++) {
        const LiveChannel *channel = &packer->live.items[i];
        LiveRow *row = &packer->rows[i % row_count];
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

LiveChannel live_channel(const ActorEncoder *packer, int index)
{
    int row_count = live_row_count(packer->live.count), lane = index / row_count;
    const LiveRow *row = &packer->rows[index % row_count];
    LiveChannel channel = packer->live.items[index];
    channel.recent = (ValueRange){row->low.lane[lane], row->high.lane[lane]};
    channel.wire.count = row->count.lane[lane];
    channel.wire.velocity = row->velocity.lane[lane];
    channel.wire.change = row->change.lane[lane];
    channel.wire.level = (uint32_t)row->level.lane[lane];
    return channel;
}

bool live_has_stopped(const LiveChannel *channel)
{
    return (double)channel->recent.high - channel->recent.low <=
           STILL_SPAN * channel_step(channel->wire.code);
}

bool live_review_lightly(ActorEncoder *packer, const float *values)
{
    for (int i = 0; i < packer->live.count; i++) {
        LiveChannel channel = live_channel(packer, i);
        if (live_has_stopped(&channel))
            return false;
    }
    for (int i = 0; i < packer->live.count; i++) {
        LiveChannel *channel = &packer->live.items[i];
        *channel = live_channel(packer, i);
        channel->earlier = span_with(channel->earlier, channel->recent);
        channel->recent = (ValueRange){values[channel->slot], values[channel->slot]};
    }
    live_fill_rows(packer);
    return true;
}
