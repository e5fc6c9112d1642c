/* The analytic solver: the elbow folds until the tip is as far from the root as the target is, and
 * the root then swings the limb onto the target. */
#include "math/exact.h"
#include "rig/angles.h"
#include "rig/ik_chain.h"

/* The sine of the bend below which an elbow is too straight to be trusted alone. */
static const float NEARLY_STRAIGHT = 0.02f;

/* One is exact for one elbow. More are for several, and for uneven scales within the limb. */
enum { MAX_PASSES = 24 };

float two_bone_length(const IkChain *chain, const IkWorkChain *limb)
{
    float length = 0;
    for (int i = 0, from = 0; i <= chain->elbow_count; i++) {
        int to = i < chain->elbow_count ? chain->elbows[i] : limb->count - 1;
        length += glms_vec3_norm(work_chain_span(limb, from, to));
        from = to;
    }
    return length;
}

/* Over the last part of its length, the limb only approaches the straight. */
static float soften(float distance, float length, float softness)
{
    float soft = length * softness, excess = distance - (length - soft);
    return soft > 0 && excess > 0 ? length - soft * (float)exact_exp(-excess / soft) : distance;
}

static Vec3 fold_axis(const IkChain *chain, const IkWorkChain *limb, int elbow, Vec3 upper,
                      Vec3 lower)
{
    Vec3 axis = glms_vec3_cross(upper, lower);
    float doubt = NEARLY_STRAIGHT - glms_vec3_norm(axis);
    if (doubt <= 0)
        return vec3_unit(axis);
    Vec3 usual = vec3_across(affine_axis(&limb->above[elbow], chain->folds[elbow]), upper);
    axis = glms_vec3_add(vec3_across(axis, upper), glms_vec3_scale(usual, doubt));
    return vec3_unit(glms_vec3_norm2(axis) > 1e-12f ? axis : usual);
}

/* Folds one elbow to put the tip at `distance` from the root, or as near as it can. Returns the
 * axis. */
static Vec3 fold(const IkChain *chain, IkWorkChain *limb, int elbow, double distance)
{
    Vec3 upper = work_chain_span(limb, 0, elbow),
         lower = work_chain_span(limb, elbow, limb->count - 1);
    double a = glms_vec3_norm(upper), b = glms_vec3_norm(lower);
    if (a * b == 0)
        return VEC3(0, 0, 0);
    upper = vec3_unit(upper);
    Vec3 axis = fold_axis(chain, limb, elbow, upper, vec3_unit(lower));
    double cosine = (distance * distance - a * a - b * b) / (2 * a * b);
    cosine = CLAMP(cosine, -1, 1);
    Vec3 aside = glms_vec3_scale(glms_vec3_cross(axis, upper), (float)sqrt(1 - cosine * cosine));
    work_chain_aim(limb, elbow, lower, glms_vec3_add(glms_vec3_scale(upper, (float)cosine), aside),
                   axis);
    work_chain_refresh(limb, elbow, limb->count);
    return axis;
}

/* Each elbow makes an equal part of the change. Returns the first one's axis. */
static Vec3 fold_elbows(const IkChain *chain, IkWorkChain *limb, float distance, float tolerance)
{
    Vec3 first_axis = VEC3(0, 0, 0);
    float now = glms_vec3_norm(work_chain_span(limb, 0, limb->count - 1));
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        float before = now;
        for (int i = 0; i < chain->elbow_count; i++) {
            float part = (distance - now) / (float)(chain->elbow_count - i);
            Vec3 axis = fold(chain, limb, chain->elbows[i], (double)now + part);
            first_axis = i == 0 ? axis : first_axis;
            now = glms_vec3_norm(work_chain_span(limb, 0, limb->count - 1));
        }
        if (fabsf(now - distance) <= tolerance || fabsf(now - before) <= tolerance)
            break;
    }
    return first_axis;
}

void solve_two_bone(const IkChain *chain, IkWorkChain *limb, const IkRequest *request,
                    Arena *scratch)
{
    (void)scratch;
    Vec3 direction = glms_vec3_sub(request->point, work_chain_position(limb, 0));
    float length = two_bone_length(chain, limb);
    float distance = soften(glms_vec3_norm(direction), length, request->softness);
    Vec3 animated = work_chain_span(limb, 0, limb->count - 1);
    Vec3 axis = fold_elbows(chain, limb, distance, 1e-6f * length), bend = request->bend;
    if (glms_vec3_norm2(bend) == 0)
        bend =
            quat_rotate(turn_between(animated, direction, axis), glms_vec3_cross(animated, axis));
    Quat swing = turn_between(work_chain_span(limb, 0, limb->count - 1), direction, axis);
    direction = vec3_unit(direction);
    Vec3 side = glms_vec3_cross(direction, quat_rotate(swing, axis));
    work_chain_rotate(limb, 0,
                      quat_mul(turn_between(side, vec3_across(bend, direction), direction), swing));
}
