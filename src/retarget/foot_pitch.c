#include "retarget/foot_pitch.h"

#include <string.h>

#include "base/memory.h"
#include "math/rotations.h"

/* An ankle may rotate as far as the foot is from flat, and down by at most this. */
static const double MAX_DROP = DEGREES(20);
/* A foot that lies on its top, as when kneeling, is left to lie. */
static const double MAX_PITCH = DEGREES(145);
/* It rotates at most one radian for each of these parts of the body's height that the sole is to
 * move, since a foot that hangs straight down gains nothing at first. */
static const float MIN_RAISE_LEVER = 0.04f, MIN_DROP_LEVER = 0.1f;
enum { BISECTIONS = 10 };

/* How far a joint is from flat, with the toes down, in radians. That is given up again toward
 * `max_pitch`, and as the foot rolls onto its side, so it is continuous. */
static double pitch_of(BodyPose body, int joint, double max_pitch)
{
    Quat turn = avatar_rotation(body.avatar, body.placed, joint);
    float sine = -quat_rotate(turn, BODY_FORWARD).y, cosine = quat_rotate(turn, BODY_UP).y;
    double pitch = sine > 0 ? exact_atan2(sine, cosine) : 0;
    return fmax(fmin(pitch, 2 * (max_pitch - pitch)), 0) * (sine * sine + cosine * cosine);
}

static void turn_ankle(const PitchedFoot *foot, double angle)
{
    BodyPose body = foot->body;
    const int *joints = &body.avatar->bones[bone_on(foot->side, BONE_FOOT)];
    Vec3 axis = quat_rotate(avatar_rotation(body.avatar, body.placed, joints[0]), BODY_LEFT);
    /* Toes that lie on the floor stay there. */
    double excess = joints[1] < 0 ? 0 : -angle - pitch_of(body, joints[1], PI);
    body_rotate(body, joints[0], quat_about(axis, angle));
    if (excess > 0)
        body_rotate(body, joints[1], quat_about(axis, excess));
}

/* How far the sole would move, down for a positive angle and up for a negative one. */
static float gain_of(const PitchedFoot *foot, double angle)
{
    BodyPose body = foot->body;
    PitchedFoot trial = *foot;
    trial.body.placed = memcpy(foot->spare, body.placed,
                               sizeof *body.placed * (size_t)body.avatar->skeleton->joint_count);
    turn_ankle(&trial, angle);
    float drop = sole_lowest(foot->soles, foot->side, body.placed) -
                 sole_lowest(foot->soles, foot->side, foot->spare);
    return angle > 0 ? drop : -drop;
}

static double foot_pitch(const PitchedFoot *foot, double max_pitch)
{
    return pitch_of(foot->body, foot->body.avatar->bones[bone_on(foot->side, BONE_FOOT)],
                    max_pitch);
}

static double max_angle(const PitchedFoot *foot, float distance, float lever)
{
    return distance > 0
               ? fmin(foot_pitch(foot, MAX_PITCH), distance / (lever * foot->soles->height))
               : 0;
}

static double max_drop(const PitchedFoot *foot, float distance)
{
    double angle = fmin(max_angle(foot, distance, MIN_DROP_LEVER), MAX_DROP);
    double worthwhile = angle * MIN_DROP_LEVER * foot->soles->height;
    return angle > 0 ? angle * CLAMP(gain_of(foot, angle) / worthwhile, 0, 1) : 0;
}

/* The angle up to `limit` that moves the sole by `distance`. */
static double solve(const PitchedFoot *foot, float distance, double limit)
{
    double short_of = 0;
    for (int step = 0; step < BISECTIONS && limit != 0; step++) {
        double middle = (short_of + limit) / 2;
        *(gain_of(foot, middle) < distance ? &short_of : &limit) = middle;
    }
    return short_of;
}

float foot_pitch_room(const PitchedFoot *foot)
{
    return fmaxf(gain_of(foot, -max_angle(foot, INFINITY, MIN_RAISE_LEVER)), 0);
}

float foot_pitch_reach(const PitchedFoot *foot)
{
    double angle = max_drop(foot, INFINITY);
    return angle > 0 ? fmaxf(gain_of(foot, angle), 0) : 0;
}

void foot_pitch_flatten(const PitchedFoot *foot, float angle)
{
    if (angle > 0)
        turn_ankle(foot, -fmin(angle, foot_pitch(foot, PI)));
}

float foot_pitch_raise(const PitchedFoot *foot, float distance)
{
    float angle = (float)-solve(foot, distance, -max_angle(foot, distance, MIN_RAISE_LEVER));
    foot_pitch_flatten(foot, angle);
    return angle;
}

float foot_pitch_lower(const PitchedFoot *foot, float distance, float limit)
{
    float angle = fminf((float)solve(foot, distance, max_drop(foot, distance)), limit);
    if (angle > 0)
        turn_ankle(foot, angle);
    return angle;
}
