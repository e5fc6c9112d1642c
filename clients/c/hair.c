/* Full hair from guides: splines, followers and ribbons. clients/js/src/hair.ts does the same. */
#include <math.h>
#include <stdbool.h>

#include "animd.h"
#include "base/memory.h"

enum { SOURCES = 3 };

/* The shortest follower, as a part of its guides' length. */
static const float MIN_FOLLOWER_LENGTH = 0.8f;

/* How one drawn strand is made from a guide and its two neighbours. */
typedef struct {
    int32_t guides[SOURCES];
    float weights[SOURCES], offset[3], length;
} Follower;

/* From 0 to 1. */
static float next_random(uint32_t *state)
{
    uint32_t x = *state += 0x9e3779b9u;
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return (float)((x ^ x >> 15) >> 8) / (1 << 24);
}

static Follower follower_of(const AnimdHair *hair, const AnimdHairLook *look, int32_t strand)
{
    int32_t guide = strand % hair->strand_count;
    Follower follower = {
        {guide, hair->neighbours[2 * guide], hair->neighbours[2 * guide + 1]}, {1}, .length = 1};
    if (strand == guide)
        return follower;
    uint32_t state = (uint32_t)strand;
    float u = next_random(&state), v = next_random(&state);
    follower.weights[1] = look->spread * (u + v > 1 ? 1 - u : u);
    follower.weights[2] = look->spread * (u + v > 1 ? 1 - v : v);
    follower.weights[0] = 1 - follower.weights[1] - follower.weights[2];
    for (int axis = 0; axis < 3; axis++)
        follower.offset[axis] = look->scatter * (2 * next_random(&state) - 1);
    follower.length = MIN_FOLLOWER_LENGTH + (1 - MIN_FOLLOWER_LENGTH) * next_random(&state);
    return follower;
}

/* Adds `weight` times the Catmull-Rom spline of a guide, `along` the way from root to tip. */
static void add_spline(const AnimdHair *hair, int32_t guide, float along, float weight, float *sum)
{
    int last = hair->counts[guide] - 1, span = MIN((int)(along * (float)last), last - 1);
    float t = along * (float)last - (float)span;
    const float *b = hair->positions + 3 * ((size_t)guide * (size_t)hair->points + (size_t)span),
                *c = b + 3;
    for (int i = 0; i < 3; i++) {
        float chord = c[i] - b[i];
        float leaving = span > 0 ? (c[i] - b[i - 3]) / 2 : chord;
        float arriving = span + 1 < last ? (c[i + 3] - b[i]) / 2 : chord;
        float cubic = leaving + arriving - 2 * chord;
        sum[i] += weight * (b[i] + t * (leaving + t * (chord - leaving - cubic + t * cubic)));
    }
}

static void cross(const float *a, const float *b, float *out)
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static float dot(const float *a, const float *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void to_world(const AnimdHair *hair, const float *point, float *out)
{
    float once[3], twice[3];
    cross(hair->rotation, point, once);
    cross(hair->rotation, once, twice);
    for (int i = 0; i < 3; i++)
        out[i] = hair->position[i] +
                 hair->scale * (point[i] + 2 * (hair->rotation[3] * once[i] + twice[i]));
}

int32_t animd_hair_strand_count(const AnimdHair *hair, const AnimdHairLook *look)
{
    return hair->strand_count * (1 + look->followers);
}

void animd_grow_hair(const AnimdHair *hair, const AnimdHairLook *look, float *points)
{
    for (int32_t strand = 0; strand < animd_hair_strand_count(hair, look); strand++) {
        Follower follower = follower_of(hair, look, strand);
        for (int32_t i = 0; i < look->samples; i++, points += 3) {
            float along = follower.length * (float)i / (float)(look->samples - 1);
            float point[3] = {follower.offset[0], follower.offset[1], follower.offset[2]};
            for (int source = 0; source < SOURCES && (!source || strand >= hair->strand_count);
                 source++)
                add_spline(hair, follower.guides[source], along, follower.weights[source], point);
            to_world(hair, point, points);
        }
    }
}

/* Returns false, and leaves it as it was, if it is too short to have a direction. */
static bool normalize(const float *v, float min_square, float *out)
{
    float square = dot(v, v);
    if (!(square > min_square))
        return false;
    for (int i = 0; i < 3; i++)
        out[i] = v[i] / sqrtf(square);
    return true;
}

/* Perpendicular to the strand and the line of sight. Where those are parallel, it keeps the last
 * `side`. */
static void turn_to_face(const float *tangent, const float *to_eye, float *side)
{
    float across[3], flat[3], depth = dot(side, to_eye) / MAX(dot(to_eye, to_eye), 1e-30f);
    cross(tangent, to_eye, across);
    if (normalize(across, 1e-8f * dot(to_eye, to_eye), side))
        return;
    for (int i = 0; i < 3; i++)
        flat[i] = side[i] - depth * to_eye[i];
    normalize(flat, 1e-8f, side);
}

static void write_ribbon(const float *points, const AnimdHairLook *look, const float *eye,
                         AnimdHairVertex *vertices)
{
    float tangent[3] = {0, 1, 0}, side[3] = {0.8f, 0.36f, 0.48f};
    for (int32_t i = 0, last = look->samples - 1; i <= last; i++) {
        const float *at = points + 3 * i, *before = at - 3 * (i > 0), *after = at + 3 * (i < last);
        float way[3], to_eye[3], along = (float)i / (float)last;
        for (int axis = 0; axis < 3; axis++) {
            way[axis] = after[axis] - before[axis];
            to_eye[axis] = eye[axis] - at[axis];
        }
        normalize(way, 1e-30f, tangent);
        turn_to_face(tangent, to_eye, side);
        float half_width = look->width / 2 * (1 - look->taper * along * along);
        for (int edge = -1; edge <= 1; edge += 2, vertices++) {
            *vertices = (AnimdHairVertex){.along = along, .across = (float)edge};
            for (int axis = 0; axis < 3; axis++) {
                vertices->position[axis] = at[axis] + (float)edge * half_width * side[axis];
                vertices->tangent[axis] = tangent[axis];
            }
        }
    }
}

void animd_hair_ribbons(const float *points, int32_t strand_count, const AnimdHairLook *look,
                        const float eye[3], AnimdHairVertex *vertices)
{
    size_t samples = (size_t)look->samples;
    for (size_t strand = 0; strand < (size_t)strand_count; strand++)
        write_ribbon(points + 3 * samples * strand, look, eye, vertices + 2 * samples * strand);
}

void animd_hair_indices(int32_t strand_count, const AnimdHairLook *look, uint32_t *indices)
{
    static const uint32_t corners[] = {0, 1, 2, 2, 1, 3};
    uint32_t samples = (uint32_t)look->samples;
    for (uint32_t point = 0; point < (uint32_t)strand_count * samples; point++) {
        for (int i = 0; i < COUNT_OF(corners) && (point + 1) % samples; i++)
            *indices++ = 2 * point + corners[i];
    }
}
