/* Statistics over a body's sampled poses: a joint's median rotation, and how its feet are
 * planted. */
#include <assert.h>

#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/standing.h"

enum { MEDIAN_STEPS = 12 };
/* Points nearer to the median than this count alike, so that rounding decides nothing. */
static const float MEDIAN_RADIUS = 0.01f;

/* A shin that leans more is kneeling or lying. */
static const double MAX_SHIN_LEAN = DEGREES(50);
/* A foot that points up is on its heel. */
static const double MIN_FOOT_PITCH = DEGREES(-5);
/* In leg lengths. An ankle is lowest when its foot is flat, and is higher on the toes. */
static const float MAX_ANKLE_RISE = 0.02f, MAX_HIP_DEPTH = 0.1f;

/* Weiszfeld's iteration, from the mean. */
Quat standing_median(const Quat *points, int count)
{
    assert(count >= 1);
    Quat median = points[0];
    for (int step = 0; step < MEDIAN_STEPS; step++) {
        float sum[4] = {0}, total = 0;
        for (int i = 0; i < count; i++) {
            Quat gap = points[i];
            for (int axis = 0; axis < 4; axis++)
                gap.raw[axis] -= median.raw[axis];
            float weight = step == 0 ? 1 : 1 / fmaxf(sqrtf(quat_dot(gap, gap)), MEDIAN_RADIUS);
            for (int axis = 0; axis < 4; axis++)
                sum[axis] += weight * gap.raw[axis];
            total += weight;
        }
        for (int axis = 0; axis < 4; axis++)
            median.raw[axis] += sum[axis] / total;
    }
    return median;
}

/* A foot in a sample where it could be stood on flat. */
typedef struct {
    float ankle_height;
    int side;
    bool is_on_floor;
    Vec3 up; /* in its own space */
} FootSample;

static bool sample_foot(BodyPose body, int side, double max_pitch, FootSample *sample)
{
    int foot = body.avatar->bones[bone_on(side, BONE_FOOT)];
    if (foot < 0)
        return false;
    Transform ankle = body.placed[foot];
    *sample = (FootSample){ankle.position.y, side, standing_is_on_floor(body, BODY_UP),
                           quat_rotate(quat_inverse(ankle.rotation), BODY_UP)};
    float leg = body_leg_length(body);
    double pitch = standing_foot_pitch(body, side, BODY_UP);
    Vec3 shin = body_direction(body, bone_on(side, BONE_LOWER_LEG));
    return vec3_angle_between(shin, BODY_DOWN) <= MAX_SHIN_LEAN &&
           !(pitch > max_pitch || pitch < MIN_FOOT_PITCH) &&
           ankle.position.y <= MAX_ANKLE_HEIGHT * leg &&
           ankle.position.y <= body_middle(body, BONE_UPPER_LEG).y + MAX_HIP_DEPTH * leg;
}

/* Those on the floor first, and then the lowest. */
static bool comes_before(FootSample a, FootSample b)
{
    return a.is_on_floor != b.is_on_floor ? a.is_on_floor : a.ankle_height < b.ankle_height;
}

PlantedFeet standing_planted_feet(Arena *arena, PoseSamples samples, double max_pitch)
{
    FootSample *sorted = ARENA_TAKE(arena, FootSample, 2 * samples.count), foot;
    int count = 0;
    for (int i = 0; i < 2 * samples.count; i++) {
        if (!sample_foot(samples.bodies[i / 2], i % 2, max_pitch, &foot))
            continue;
        int place = count++;
        for (; place > 0 && comes_before(foot, sorted[place - 1]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = foot;
    }
    if (count == 0)
        return (PlantedFeet){.ankle_height = NAN};
    while (sorted[count - 1].is_on_floor != sorted[0].is_on_floor)
        count--;
    /* Not the very lowest, which may be a fault of the capture. */
    PlantedFeet feet = {.ankle_height = sorted[count / 6].ankle_height};
    float limit = feet.ankle_height + MAX_ANKLE_RISE * body_leg_length(samples.bodies[0]);
    Quat *ups = ARENA_TAKE(arena, Quat, count);
    for (int side = 0; side < 2; side++) {
        int planted = 0;
        for (int i = 0; i < count && sorted[i].ankle_height <= limit; i++) {
            if (sorted[i].side == side)
                ups[planted++] = (Quat){{sorted[i].up.x, sorted[i].up.y, sorted[i].up.z, 0}};
        }
        if (planted > 0) {
            Quat up = standing_median(ups, planted);
            feet.up[side] = vec3_unit(VEC3(up.x, up.y, up.z));
        }
    }
    return feet;
}

void standing_flatten_feet(BodyPose body, PlantedFeet feet)
{
    const int *bones = body.avatar->bones;
    double pitch = USUAL_FOOT_PITCH;
    for (int side = 0; side < 2; side++) {
        int foot = bones[bone_on(side, BONE_FOOT)];
        if (glms_vec3_norm2(feet.up[side]) == 0)
            continue;
        body_rotate(body, foot,
                    quat_arc(quat_rotate(body.placed[foot].rotation, feet.up[side]), BODY_UP));
        double seen = standing_foot_pitch(body, side, BODY_UP);
        pitch = isnan(seen) ? pitch : seen;
    }
    /* A foot that is never planted is like the other, or like most. */
    Vec3 flat = quat_rotate(quat_about(BODY_LEFT, pitch), BODY_FORWARD);
    for (int side = 0; side < 2; side++) {
        int foot = bone_on(side, BONE_FOOT);
        if (glms_vec3_norm2(feet.up[side]) == 0)
            body_rotate(body, bones[foot], quat_arc(body_direction(body, foot), flat));
        else
            body_roll(body, bones[foot], BODY_UP, body_direction(body, foot), BODY_FORWARD);
    }
}
