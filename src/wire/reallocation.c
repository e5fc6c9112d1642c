#include "wire/reallocation.h"

#include <float.h>
#include <math.h>

#include "wire/bit_allocation.h"

/* Steps from its origin at which a channel gets a new one. This also keeps the rounding of a
 * decoded value to a float far below a step. */
enum { RANGE = MOTION_RANGE };

static ChannelPlan describe(ActiveChannel *channel, float value, Reallocation reason)
{
    ValueRange now = {value, value};
    bool moves = true;
    channel->recent = range_union(channel->recent, now);
    if (reason == REALLOCATE_REVIEW) {
        moves = !channel->wire.code || !active_has_stopped(channel);
        channel->earlier = channel->recent;
        channel->recent = now;
    }
    ValueRange span = moves ? range_union(channel->recent, channel->earlier) : now;
    return (ChannelPlan){value, span.low, span.high, moves, .code = channel->wire.code};
}

static ActiveChannel constant_channel(const ActorEncoder *encoder, const Layout *layout, int index)
{
    ValueRange held = {encoder->origins[index], encoder->origins[index]};
    return (ActiveChannel){{.origin = held.low}, index, layout->slots[index], held, held};
}

/* Fills a plan for every channel. Returns those that are active or have left the box, and then one
 * past the last channel. The others are most, and take a shorter path. */
static ActiveChannel *describe_all(const ActorEncoder *encoder, const Layout *layout, float *values,
                                   Reallocation reason, ChannelPlan *plans, Arena *scratch)
{
    const float *low = (float *)encoder->low, *high = (float *)encoder->high;
    ActiveChannel *moving = ARENA_TAKE(scratch, ActiveChannel, layout->channel_count + 1);
    ActiveChannel *next = moving;
    for (int i = 0, active = 0; i < layout->channel_count; i++) {
        int slot = layout->slots[i];
        float value = values[slot] = isfinite(values[slot]) ? values[slot] : 0;
        if (active < encoder->active.count && encoder->active.items[active].channel == i) {
            *next = active_channel(encoder, active++);
        } else if (reason != REALLOCATE_START && (value < low[slot] || value > high[slot])) {
            *next = constant_channel(encoder, layout, i);
        } else {
            plans[i] = (ChannelPlan){.value = value, .low = value, .high = value};
            continue;
        }
        plans[i] = describe(next++, value, reason);
    }
    next->channel = layout->channel_count;
    return moving;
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

/* Gives a constant channel its box, a little within its tolerance for the rounding of the edges.
 * Returns false, and does nothing, if its value would not be in that. */
static bool keep_constant(ActorEncoder *encoder, int channel, int slot, const ChannelPlan *plan)
{
    float origin = encoder->origins[channel];
    float room = (float)plan->tolerance * (1 - 0x1p-20f) - fabsf(origin) * 0x1p-23f;
    float low = origin - room, high = origin + room;
    if (!(low <= plan->value && plan->value <= high && high - low < FLT_MAX && room >= 0))
        return false;
    ((float *)encoder->low)[slot] = low;
    ((float *)encoder->high)[slot] = high;
    return true;
}

ChannelUpdates reallocate_channels(ActorEncoder *encoder, const Layout *layout, float *values,
                                   Reallocation reason, Arena *scratch)
{
    ChannelPlan *plans = ARENA_TAKE(scratch, ChannelPlan, layout->channel_count);
    const ActiveChannel *moving = describe_all(encoder, layout, values, reason, plans, scratch);
    plan_channels(layout, plans, reason == REALLOCATE_REVIEW, scratch);

    ChannelUpdates settings = {ARENA_TAKE(scratch, ChannelUpdate, layout->channel_count), 0};
    encoder->active.count = 0;
    for (int i = 0; i < layout->channel_count; i++) {
        if (moving->channel != i && keep_constant(encoder, i, layout->slots[i], &plans[i]))
            continue;
        ActiveChannel channel =
            moving->channel == i ? *moving++ : constant_channel(encoder, layout, i);
        if (adapt(&channel, &plans[i], &settings.items[settings.count]))
            channel.wire = settings.items[settings.count++].wire;
        keep(encoder, &channel, &plans[i]);
    }
    active_fill_rows(encoder);
    return settings;
}
