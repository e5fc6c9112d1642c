#include "retarget/limb_lift.h"

#include "base/memory.h"
#include "math/rotations.h"

/* A limb folds about its anatomical hinge until the sine of its bend is well past this. */
static const float HINGE_BIAS = 0.25f;
/* That axis is a little off the limb's own, so one fold does not reach. */
enum { FOLD_STEPS = 3 };

/* From the limb's root to where its end is to be. Shortening a straight limb snaps its joint, so
 * one that slants swings outward instead. */
static Vec3 lifted_span(Vec3 span, float length, float lift)
{
    float height = span.y + lift, gained = fmaxf(span.y * span.y - height * height, 0);
    float bent = fmaxf(length * length - glms_vec3_norm2(span), 0);
    float spread = lift > 0 && gained > 0
                       ? sqrtf(1 + gained / (span.x * span.x + span.z * span.z + bent + gained))
                       : 1;
    return VEC3(span.x * spread, height, span.z * spread);
}

static void fold(BodyPose body, int upper, int end, Vec3 hinge, double distance)
{
    Vec3 first = body_span(body, upper, upper + 1), second = body_span(body, upper + 1, end);
    double a = glms_vec3_norm(first), b = glms_vec3_norm(second);
    double cosine = CLAMP((distance * distance - a * a - b * b) / (2 * a * b), -1, 1);
    double bend = exact_atan2(sqrt(1 - cosine * cosine), cosine);
    Vec3 axis =
        glms_vec3_muladds(hinge, HINGE_BIAS, glms_vec3_cross(vec3_unit(first), vec3_unit(second)));
    body_rotate(body, body.avatar->bones[upper + 1],
                quat_about(vec3_unit(axis), bend - vec3_angle_between(first, second)));
}

void limb_lift(BodyPose body, int upper, float lift)
{
    const int *joints = &body.avatar->bones[upper];
    bool is_arm = upper == BONE_UPPER_ARM || upper == bone_on(SIDE_RIGHT, BONE_UPPER_ARM);
    int side = upper == BONE_UPPER_ARM ? SIDE_LEFT : SIDE_RIGHT;
    /* Fingers may grow from the forearm. */
    int end = is_arm && joints[2] < 0 ? finger_bone(side, 1, 0) : upper + 2;
    float a = glms_vec3_norm(body_span(body, upper, upper + 1));
    float b = glms_vec3_norm(body_span(body, upper + 1, end));
    if (lift == 0 || !(a * b > 0))
        return;
    Vec3 hinge = !is_arm ? BODY_LEFT : side == SIDE_LEFT ? BODY_DOWN : BODY_UP;
    hinge = quat_rotate(avatar_rotation(body.avatar, body.placed, joints[0]), hinge);
    int last = body.avatar->bones[end];
    Quat kept = body.placed[last].rotation;
    Vec3 wanted = lifted_span(body_span(body, upper, end), a + b, lift);
    for (int step = 0; step < FOLD_STEPS; step++)
        fold(body, upper, end, hinge, glms_vec3_norm(wanted));
    body_rotate(body, joints[0], quat_arc(body_span(body, upper, end), wanted));
    body_rotate(body, joints[2], quat_mul(kept, quat_inverse(body.placed[last].rotation)));
}
