/* Textbook formulas in doubles, which share no code with what they check. */
#pragma once
#include "check.h"
#include "pose/keyframes.h"

typedef struct {
    double v[4]; /* a vector's x, y, z, or a quaternion's x, y, z, w */
} Plain;

typedef struct {
    Plain position, rotation, scale;
} PlainTransform;

/* A joint in model space. */
typedef struct {
    Plain axes[3], origin, rotation;
} PlainFrame;

static const PlainFrame PLAIN_ROOT = {
    {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, {{0}}, {{0, 0, 0, 1}}};

static inline Plain plain_vector(Vec3 v)
{
    return (Plain){{v.x, v.y, v.z}};
}

static inline Plain plain_quat(Quat q)
{
    return (Plain){{q.x, q.y, q.z, q.w}};
}

static inline PlainTransform plain_transform(Transform t)
{
    return (PlainTransform){plain_vector(t.position), plain_quat(t.rotation),
                            plain_vector(t.scale)};
}

static inline Plain plain_mix(Plain a, double a_weight, Plain b, double b_weight)
{
    for (int i = 0; i < 4; i++)
        a.v[i] = a.v[i] * a_weight + b.v[i] * b_weight;
    return a;
}

static inline double plain_dot(Plain a, Plain b)
{
    return a.v[0] * b.v[0] + a.v[1] * b.v[1] + a.v[2] * b.v[2] + a.v[3] * b.v[3];
}

static inline double plain_distance(Plain a, Plain b)
{
    Plain gap = plain_mix(a, 1, b, -1);
    return sqrt(plain_dot(gap, gap));
}

static inline Plain plain_unit(Plain q)
{
    return plain_mix(q, 1 / sqrt(plain_dot(q, q)), q, 0);
}

static inline Plain plain_align(Plain q, Plain side)
{
    return plain_mix(q, plain_dot(q, side) < 0 ? -1 : 1, q, 0);
}

static inline double plain_degrees_between(Plain a, Plain b)
{
    return 4 * asin(plain_distance(plain_unit(a), plain_unit(plain_align(b, a))) / 2) * 180 / M_PI;
}

static inline Plain plain_product(Plain a, Plain b)
{
    Plain product = {{0, 0, 0, a.v[3] * b.v[3]}};
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        product.v[i] = a.v[3] * b.v[i] + b.v[3] * a.v[i] + a.v[j] * b.v[k] - a.v[k] * b.v[j];
        product.v[3] -= a.v[i] * b.v[i];
    }
    return product;
}

static inline Plain plain_rotate(Plain q, Plain v)
{
    return plain_product(plain_product(q, v), (Plain){{-q.v[0], -q.v[1], -q.v[2], q.v[3]}});
}

static inline Plain plain_slerp(Plain a, Plain b, double t)
{
    double arc = plain_degrees_between(a, b) * M_PI / 360;
    if (arc == 0)
        return plain_unit(a);
    return plain_unit(
        plain_mix(plain_unit(a), sin((1 - t) * arc), plain_unit(plain_align(b, a)), sin(t * arc)));
}

static inline Plain plain_direction(const PlainFrame *frame, Plain v)
{
    return plain_mix(plain_mix(frame->axes[0], v.v[0], frame->axes[1], v.v[1]), 1, frame->axes[2],
                     v.v[2]);
}

static inline PlainFrame plain_child(const PlainFrame *parent, PlainTransform local)
{
    PlainFrame child = {
        .origin = plain_mix(parent->origin, 1, plain_direction(parent, local.position), 1),
        .rotation = plain_product(parent->rotation, local.rotation)};
    for (int i = 0; i < 3; i++) {
        Plain axis = {{0}};
        axis.v[i] = local.scale.v[i];
        child.axes[i] = plain_direction(parent, plain_rotate(local.rotation, axis));
    }
    return child;
}

/* Up to four components of a channel's stored value, starting at `first`. */
static inline Plain plain_stored(const Channel *channel, int slot, int first)
{
    Plain value = {{0}};
    for (int i = 0; i < 4 && first + i < channel->width; i++)
        value.v[i] = channel->values[slot * channel->width + first + i];
    return value;
}

/* The interpolation appendix of the glTF specification. Rotations are not yet unit length. */
static inline Plain plain_evaluate(const Channel *channel, double time, int first)
{
    bool cubic = channel->interpolation == INTERPOLATE_CUBIC;
    int key = 0, last = channel->key_count - 1;
    while (key < last && channel->times[key + 1] <= time)
        key++;
    Plain from = plain_stored(channel, cubic ? 3 * key + 1 : key, first);
    if (key == last || time < channel->times[0] || channel->interpolation == INTERPOLATE_STEP)
        return from;
    Plain to = plain_stored(channel, cubic ? 3 * key + 4 : key + 1, first);
    double span = (double)channel->times[key + 1] - channel->times[key];
    double t = (time - channel->times[key]) / span, t2 = t * t, t3 = t2 * t;
    if (!cubic)
        return channel->kind == CHANNEL_ROTATION ? plain_slerp(from, to, t)
                                                 : plain_mix(from, 1 - t, to, t);
    Plain tangents = plain_mix(plain_stored(channel, 3 * key + 2, first), t3 - 2 * t2 + t,
                               plain_stored(channel, 3 * key + 3, first), t3 - t2);
    return plain_mix(plain_mix(from, 2 * t3 - 3 * t2 + 1, to, -2 * t3 + 3 * t2), 1, tangents, span);
}

static inline void plain_apply(const Channel *channel, double time, PlainTransform *local)
{
    Plain value = plain_evaluate(channel, time, 0);
    if (channel->kind == CHANNEL_ROTATION)
        local->rotation = plain_unit(value);
    else
        *(channel->kind == CHANNEL_POSITION ? &local->position : &local->scale) = value;
}

static inline Quat turn_about(int axis, double degrees)
{
    Quat q = {{0, 0, 0, (float)cos(degrees * M_PI / 360)}};
    q.raw[axis] = (float)sin(degrees * M_PI / 360);
    return q;
}

static inline Quat random_rotation(uint64_t *seed)
{
    Plain q;
    for (int i = 0; i < 4; i++)
        q.v[i] = random_between(seed, -1, 1);
    q = plain_unit(q);
    return (Quat){{(float)q.v[0], (float)q.v[1], (float)q.v[2], (float)q.v[3]}};
}

static inline Transform random_transform(uint64_t *seed)
{
    Transform transform = {.rotation = random_rotation(seed)};
    for (int i = 0; i < 3; i++) {
        transform.position.raw[i] = (float)random_between(seed, -1, 1);
        transform.scale.raw[i] = (float)random_between(seed, 0.7, 1.3);
    }
    return transform;
}

#define assert_vector(got, wanted, tolerance)                                                      \
    assert_near(plain_distance(plain_vector(got), wanted), 0, tolerance)
#define assert_rotation(got, wanted, degrees)                                                      \
    assert_near(plain_degrees_between(plain_quat(got), wanted), 0, degrees)
