#include "pose/kernels.h"
#include "rig/stride.h"

enum { SAMPLES = 96 };

/* In leg lengths. A foot is down within the first of its lowest, unless that is above the second.
 */
static const float DOWN = 0.02f, AIRBORNE = 0.2f;

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Of the middle half, which leaves out a foot that skims the ground as it swings. */
static float middle_mean(float *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_floats);
    double sum = 0;
    int skipped = count / 4;
    for (int i = skipped; i < count - skipped; i++)
        sum += values[i];
    return count ? (float)(sum / (count - 2 * skipped)) : 0;
}

/* SAMPLES + 1 for each leg. */
static PosedFoot *sample_soles(const Stride *stride, const Clip *clip, const PoseContext *rest)
{
    PoseContext posed = *rest;
    posed.pose = pose_copy(rest->scratch, rest->skeleton, rest->pose);
    PosedFoot *soles = ARENA_TAKE(rest->scratch, PosedFoot, stride->leg_count * (SAMPLES + 1));
    for (int i = 0; i <= SAMPLES; i++) {
        BlendTerm moment = {clip, NULL, clip->duration * (float)i / SAMPLES, 1};
        SIMD_PICK(SIMD_SCALAR, pose_kernels)->blend(rest->skeleton, NULL, &moment, 1, posed.pose);
        for (int leg = 0; leg < stride->leg_count; leg++)
            soles[leg * (SAMPLES + 1) + i] = leg_find_sole(&stride->legs[leg], &posed);
    }
    return soles;
}

Gait gait_measure(const Stride *stride, const Clip *clip, const PoseContext *rest)
{
    const PosedFoot *soles = sample_soles(stride, clip, rest);
    float *x = ARENA_TAKE(rest->scratch, float, stride->leg_count *SAMPLES);
    float *z = ARENA_TAKE(rest->scratch, float, stride->leg_count *SAMPLES);
    Gait gait = {0};
    int count = 0;
    for (int leg = 0; leg < stride->leg_count; leg++, soles += SAMPLES + 1) {
        float floor = INFINITY;
        for (int i = 0; i < SAMPLES; i++)
            floor = MIN(floor, sole_lift(&soles[i]));
        if (!(floor < AIRBORNE * stride->length))
            continue;
        Vec3 under_hip = glms_vec3_add(stride->hips[leg], stride->toes[leg]);
        gait.floor = MAX(gait.floor, floor);
        for (int i = 0; i < SAMPLES; i++) {
            const PosedFoot *from = &soles[i], *to = &soles[i + 1];
            if (MAX(sole_lift(from), sole_lift(to)) > MAX(floor, 0) + DOWN * stride->length)
                continue;
            Vec3 step = to->toe_lift < to->ankle_lift ? glms_vec3_sub(from->toe, to->toe)
                                                      : glms_vec3_sub(from->ankle, to->ankle);
            gait.middle = glms_vec3_add(gait.middle, glms_vec3_sub(from->toe, under_hip));
            /* Adding zero leaves one kind of it, so that equal values may sort in any order. */
            x[count] = step.x * SAMPLES + 0.0f;
            z[count++] = step.z * SAMPLES + 0.0f;
        }
    }
    gait.travel = VEC3(middle_mean(x, count), 0, middle_mean(z, count));
    gait.middle = glms_vec3_divs(gait.middle, (float)MAX(count, 1));
    return gait;
}
