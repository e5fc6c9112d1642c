#include "wire/unpack.h"

#include <math.h>

static void start_at_rest(const DecodedRig *rig, DecodedActor *actor)
{
    free(actor->channels);
    actor->channels = memory_new(sizeof(WireChannel) * (size_t)rig->channel_count);
    for (int i = ACTOR_CHANNELS; i < rig->channel_count; i++)
        actor->channels[i].origin = rig->rest[i - ACTOR_CHANNELS];
}

static bool read_setting(BitReader *bits, WireChannel *channel)
{
    *channel = (WireChannel){.origin = channel_value(channel)};
    if (bits_get(bits, 1)) {
        uint32_t pattern = bits_get(bits, 32);
        memcpy(&channel->origin, &pattern, sizeof pattern);
    }
    if (!bits_get(bits, 1))
        return isfinite(channel->origin);
    channel->code = (int32_t)bits_get(bits, 8);
    channel->count = unzigzag(bits_get_code(bits, 0));
    channel->velocity = unzigzag(bits_get_code(bits, MOTION_ORDER));
    channel->change = unzigzag(bits_get_code(bits, MOTION_ORDER));
    channel->level = bits_get_code(bits, MOTION_ORDER);
    return isfinite(channel->origin) && channel->code && abs(channel->count) <= MAX_COUNT &&
           abs(channel->velocity) <= MAX_VELOCITY && abs(channel->change) <= MAX_CHANGE &&
           channel->level <= MAX_LEVEL;
}

static bool read_settings(BitReader *bits, WireChannel *channels, int count)
{
    int next = 0;
    for (uint32_t left = bits_get_code(bits, 0); left > 0; left--) {
        next += (int)bits_get_code(bits, GAP_ORDER);
        if (next >= count || !read_setting(bits, &channels[next++]))
            return false;
    }
    return true;
}

static bool read_motion(BitReader *bits, WireChannel *channels, int count)
{
    bool coded = bits_get(bits, 1);
    int gain = coded ? (int)bits_get(bits, GAIN_BITS) - GAIN_BIAS : 0;
    int shift = coded ? (int)bits_get(bits, SHIFT_BITS) - SHIFT_BIAS : 0;
    for (WireChannel *channel = channels; channel < channels + count; channel++) {
        if (!channel->code)
            continue;
        uint32_t residual = coded ? bits_get_code(bits, channel_order(channel, shift)) : 0;
        channel_advance(channel, channel_predict(channel, gain) + unzigzag(residual), residual);
        if (abs(channel->count) > MAX_COUNT)
            return false;
    }
    return true;
}

static void write_values(const WireChannel *channels, int count, float *out)
{
    for (int i = 0; i < count; i++)
        out[i] = channel_value(&channels[i]);
}

/* The inverse of the stereographic projection. */
static void write_rotation(const WireChannel *channels, float *out)
{
    double a = channel_value(&channels[0]), b = channel_value(&channels[1]);
    double c = channel_value(&channels[2]), square = a * a + b * b + c * c;
    double factor = 2 / (1 + square);
    out[0] = (float)(a * factor);
    out[1] = (float)(b * factor);
    out[2] = (float)(c * factor);
    out[3] = (float)(factor - 1);
}

static void write_pose(const DecodedRig *rig, DecodedActor *actor)
{
    const WireChannel *channels = actor->channels;
    float *out = actor->pose;
    write_values(channels + ACTOR_POSITION, 3, out);
    write_rotation(channels + ACTOR_ROTATION, out + 3);
    for (int i = 0; i < 3 && rig->has_root_motion; i++)
        actor->root_motion[i] = (double)channel_value(&channels[ACTOR_TRAVEL + i]) +
                                channel_value(&channels[ACTOR_COARSE_TRAVEL + i]);
    channels += ACTOR_CHANNELS;
    out += PLACEMENT_FLOATS;
    for (int joint = 0; joint < rig->joint_count; joint++) {
        write_values(channels, 3, out);
        write_rotation(channels + 3, out + 3);
        write_values(channels + 6, 3, out + 7);
        channels += JOINT_CHANNELS;
        out += JOINT_FLOATS;
    }
    write_values(channels, rig->morph_count + rig->curve_count, out);
}

bool unpack_actor(Bytes *bytes, const DecodedRig *rig, DecodedActor *actor, bool whole)
{
    BitReader bits = {.bytes = *bytes};
    if (whole)
        start_at_rest(rig, actor);
    if (!read_settings(&bits, actor->channels, rig->channel_count) ||
        (!whole && !read_motion(&bits, actor->channels, rig->channel_count)) || bits_failed(&bits))
        return false;
    size_t used = (bits.at + 7) / 8;
    *bytes = (Bytes){bytes->data + used, bytes->size - used};
    write_pose(rig, actor);
    return true;
}
