#include "pose/keyframes.h"

#include <string.h>

#include "base/memory.h"

/* Relative to a value's largest component. */
static const float KEY_NOISE = 1e-6f;

const float *channel_key(const Channel *channel, int key)
{
    size_t slot = channel->interpolation == INTERPOLATE_CUBIC ? 3 * (size_t)key + 1 : (size_t)key;
    return channel->values + slot * (size_t)channel->width;
}

static Quat as_quat(const float *value)
{
    return (Quat){{value[0], value[1], value[2], value[3]}};
}

static bool values_differ(const float *a, const float *b, int width)
{
    float size = 0, gap = 0;
    for (int i = 0; i < width; i++) {
        size = MAX(size, fabsf(a[i]));
        gap = MAX(gap, fabsf(a[i] - b[i]));
    }
    return gap > KEY_NOISE * size;
}

bool channel_keys_differ(const Channel *channel, int a, int b)
{
    const float *first = channel_key(channel, a), *second = channel_key(channel, b);
    if (channel->kind != CHANNEL_ROTATION || channel->interpolation == INTERPOLATE_CUBIC)
        return values_differ(first, second, channel->width);
    Quat aligned = quat_align(as_quat(second), as_quat(first));
    return values_differ(first, aligned.raw, 4);
}

/* Whether the curve that ends at `key` has a tangent other than zero. */
static bool has_slope_before(const Channel *channel, int key)
{
    const float *tangents = channel_key(channel, key - 1) + channel->width;
    for (int i = 0; i < 2 * channel->width; i++) {
        if (tangents[i] != 0)
            return true;
    }
    return false;
}

bool channel_is_constant(const Channel *channel)
{
    bool cubic = channel->interpolation == INTERPOLATE_CUBIC;
    for (int key = 1; key < channel->key_count; key++) {
        if (channel_keys_differ(channel, 0, key) || (cubic && has_slope_before(channel, key)))
            return false;
    }
    return true;
}

/* How many keys are earlier than `time`, or with `inclusive` no later. */
static int keys_passed(const Channel *channel, float time, bool inclusive)
{
    int low = 0, high = channel->key_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (inclusive ? channel->times[middle] <= time : channel->times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void store_rotation(Quat rotation, float *value)
{
    rotation = quat_normalize(rotation);
    memcpy(value, rotation.raw, sizeof rotation.raw);
}

static void hold_key(const Channel *channel, int key, float *value)
{
    if (channel->kind == CHANNEL_ROTATION)
        store_rotation(as_quat(channel_key(channel, key)), value);
    else
        memcpy(value, channel_key(channel, key), sizeof *value * (size_t)channel->width);
}

static void follow_line(const Channel *channel, int key, double t, float *value)
{
    const float *from = channel_key(channel, key), *to = channel_key(channel, key + 1);
    if (channel->kind == CHANNEL_ROTATION) {
        Quat turned = quat_slerp(quat_normalize(as_quat(from)), quat_normalize(as_quat(to)), t);
        memcpy(value, turned.raw, sizeof turned.raw);
        return;
    }
    for (int i = 0; i < channel->width; i++)
        value[i] = (float)(from[i] + ((double)to[i] - from[i]) * t);
}

static void follow_curve(const Channel *channel, int key, double t, float *value)
{
    const float *from = channel_key(channel, key), *to = channel_key(channel, key + 1);
    const float *leaving = from + channel->width, *arriving = to - channel->width;
    double span = (double)channel->times[key + 1] - channel->times[key];
    for (int i = 0; i < channel->width; i++) {
        double eased = from[i] + ((double)to[i] - from[i]) * t * t * (3 - 2 * t);
        value[i] = (float)(eased + span * t * (1 - t) * ((1 - t) * leaving[i] - t * arriving[i]));
    }
    if (channel->kind == CHANNEL_ROTATION)
        store_rotation(as_quat(value), value);
}

static void evaluate_after_keys(const Channel *channel, int passed, float time, float *value)
{
    int key = MAX(passed - 1, 0);
    const float *times = channel->times + key;
    if (passed == channel->key_count || time <= times[0] ||
        channel->interpolation == INTERPOLATE_STEP) {
        hold_key(channel, key, value);
        return;
    }
    double t = ((double)time - times[0]) / ((double)times[1] - times[0]);
    if (channel->interpolation == INTERPOLATE_LINEAR)
        follow_line(channel, key, t, value);
    else
        follow_curve(channel, key, t, value);
}

void channel_evaluate(const Channel *channel, float time, float *value)
{
    evaluate_after_keys(channel, keys_passed(channel, time, true), time, value);
}

void channel_evaluate_before(const Channel *channel, float time, float *value)
{
    evaluate_after_keys(channel, keys_passed(channel, time, false), time, value);
}
