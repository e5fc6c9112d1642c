#include "wire/reallocation.h"

#include <float.h>
#include <math.h>

#include "wire/bit_allocation.h"

/* Steps from its origin at which a channel gets a new one. This also keeps the rounding of a
 * decoded value to a float far below a step. */
enum { RANGE = MOTION_RANGE };

/* Every channel as an ActiveChannel; a constant one has the code 0. */
static ActiveChannel *spread(const ActorEncoder *encoder, const Layout *layout, Arena *scratch)
{
    ActiveChannel *all = ARENA_TAKE(scratch, ActiveChannel, layout->channel_count);
    for (int i = 0; i < layout->channel_count; i++) {
        ValueRange held = {encoder->origins[i], encoder->origins[i]};
        all[i] = (ActiveChannel){{.origin = held.low}, i, layout->slots[i], held, held};
    }
    for (int i = 0; i < encoder->active.count; i++)
        all[encoder->active.items[i].channel] = active_channel(encoder, i);
    return all;
}

static ChannelPlan describe(ActiveChannel *channel, float value, bool escaped, Reallocation reason)
{
    ValueRange now = {value, value};
    bool moves = reason != REALLOCATE_START && (channel->wire.code || escaped);
    if (!moves)
        return (ChannelPlan){.value = value, .low = value, .high = value};
    channel->recent = range_union(channel->recent, now);
    if (reason == REALLOCATE_REVIEW) {
        moves = !channel->wire.code || !active_has_stopped(channel);
        channel->earlier = channel->recent;
        channel->recent = now;
    }
    ValueRange span = moves ? range_union(channel->recent, channel->earlier) : now;
    return (ChannelPlan){value, span.low, span.high, moves, .code = channel->wire.code};
}

/* The float nearest to `centre + offset` that is no further out. */
static float inner_edge(float centre, double offset)
{
    float edge = (float)CLAMP(centre + offset, -FLT_MAX, FLT_MAX);
    /* Floats of one sign are in the order of their bits. */
    uint32_t pattern;
    memcpy(&pattern, &edge, sizeof pattern);
    uint32_t inward = (edge < centre) == (pattern >> 31) ? -1u : 1;
    pattern += fabs((double)edge - centre) > fabs(offset) ? inward : 0;
    memcpy(&edge, &pattern, sizeof edge);
    return edge;
}

static int32_t in_steps(double steps)
{
    return (int32_t)lrint(CLAMP(steps, -RANGE, RANGE));
}

/* Carries its motion over to the new step, so that prediction goes on undisturbed. */
static ChannelUpdate restep(const ActiveChannel *channel, const ChannelPlan *plan)
{
    const WireChannel *old = &channel->wire;
    float last = channel_value(old);
    double step = channel_step(plan->code), leap = ((double)plan->value - last) / step;
    if (fabs(leap) > RANGE / 2.0)
        return (ChannelUpdate){channel->channel, true, {.origin = plan->value, .code = plan->code}};
    WireChannel wire = {.origin = last, .code = plan->code};
    double ratio = channel_step(old->code) / step;
    wire.velocity = in_steps(old->code ? old->velocity * ratio : leap);
    wire.change = in_steps(old->change * ratio);
    wire.level = (uint32_t)in_steps(old->code ? old->level * ratio : fabs(leap) + 8);
    return (ChannelUpdate){channel->channel, false, wire};
}

/* Returns whether the channel needs `setting` to follow its plan. */
static bool adapt(const ActiveChannel *channel, const ChannelPlan *plan, ChannelUpdate *setting)
{
    double gap = fabs((double)plan->value - channel->wire.origin);
    if (plan->code == channel->wire.code &&
        gap <= (plan->code ? RANGE * channel_step(plan->code) : plan->tolerance))
        return false;
    *setting = plan->code ? restep(channel, plan)
                          : (ChannelUpdate){channel->channel, true, {.origin = plan->value}};
    return true;
}

static void keep(ActorEncoder *encoder, ActiveChannel *channel, const ChannelPlan *plan)
{
    float origin = encoder->origins[channel->channel] = channel->wire.origin;
    double room = plan->tolerance > 0 ? plan->tolerance : 0;
    if (plan->code) {
        room = RANGE * channel_step(plan->code);
        LIST_PUSH(encoder->active, *channel);
    }
    float low = inner_edge(origin, -room), high = inner_edge(origin, room);
    ((float *)encoder->low)[channel->slot] = plan->code ? MAX(low, plan->low) : low;
    ((float *)encoder->high)[channel->slot] = plan->code ? MIN(high, plan->high) : high;
}

ChannelUpdates reallocate_channels(ActorEncoder *encoder, const Layout *layout, float *values,
                                   Reallocation reason, Arena *scratch)
{
    const float *low = (float *)encoder->low, *high = (float *)encoder->high;
    ActiveChannel *channels = spread(encoder, layout, scratch);
    ChannelPlan *plans = ARENA_TAKE(scratch, ChannelPlan, layout->channel_count);
    for (int i = 0; i < layout->channel_count; i++) {
        int slot = layout->slots[i];
        float value = values[slot] = isfinite(values[slot]) ? values[slot] : 0;
        plans[i] = describe(&channels[i], value, value < low[slot] || value > high[slot], reason);
    }
    plan_channels(layout, plans, reason == REALLOCATE_REVIEW, scratch);

    ChannelUpdates settings = {ARENA_TAKE(scratch, ChannelUpdate, layout->channel_count), 0};
    encoder->active.count = 0;
    for (int i = 0; i < layout->channel_count; i++) {
        if (adapt(&channels[i], &plans[i], &settings.items[settings.count]))
            channels[i].wire = settings.items[settings.count++].wire;
        keep(encoder, &channels[i], &plans[i]);
    }
    active_fill_rows(encoder);
    return settings;
}
