/* The physics clock, and the wind at each of its steps. */
#include "base/hash.h"
#include "base/memory.h"
#include "math/exact.h"
#include "physics/physics.h"

/* Ripples pass through cloth at this rate. */
static const double FLUTTER_HERTZ = 1.7;

/* Wanders smoothly between -1 and 1, with a new value for each whole number. */
static double noise(uint64_t seed, double at)
{
    double whole = floor(at), t = at - whole, ends[2];
    for (int i = 0; i < 2; i++) {
        uint64_t state = hash_word(seed, (uint64_t)(int64_t)whole + (uint64_t)i);
        ends[i] = 2 * random_next(&state) - 1;
    }
    return ends[0] + (ends[1] - ends[0]) * t * t * (3 - 2 * t);
}

static WindSample air_at(const Weather *weather, uint64_t seed, double time)
{
    Vec3 wind = weather->wind, aside = VEC3(wind.z + wind.y, 0, -wind.x);
    double at = time / weather->gust_period, angle = 2 * PI * FLUTTER_HERTZ * time;
    double surge = 1 + weather->gusts * noise(hash_word(seed, 1), at);
    double veer = 0.3 * weather->gusts * noise(hash_word(seed, 2), 1.7 * at + 0.4);
    double ripple = 0.5 * weather->gusts * surge;
    return (WindSample){
        glms_vec3_add(glms_vec3_scale(wind, (float)surge), glms_vec3_scale(aside, (float)veer)),
        {glms_vec3_scale(aside, (float)(ripple * exact_cos(angle))),
         glms_vec3_scale(aside, (float)(ripple * exact_sin(angle)))}};
}

Substeps physics_substeps(Arena *arena, double tick, double length, double tick_rate,
                          double physics_rate, const Weather *weather, uint64_t seed)
{
    /* Counted from tick 0, so that no remainder builds up. */
    double start = (tick - length) * physics_rate / tick_rate;
    double end = tick * physics_rate / tick_rate;
    double done = floor(start + 1e-6), last = floor(end + 1e-6);
    Substeps substeps = {.count = (int)(last - done),
                         .seconds = (float)(1 / physics_rate),
                         .first = (float)((done + 1 - start) * tick_rate / physics_rate / length),
                         .spacing = (float)(tick_rate / physics_rate / length),
                         .left_over = (float)MAX(end - last, 0),
                         .gravity = weather->gravity};
    if (glms_vec3_norm2(weather->wind) == 0)
        return substeps;
    WindSample *air = ARENA_TAKE(arena, WindSample, substeps.count + 1);
    for (int i = 0; i <= substeps.count; i++)
        air[i] = air_at(weather, seed, (done + 1 + i) / physics_rate);
    substeps.air = air;
    return substeps;
}
