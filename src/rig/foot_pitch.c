#include "rig/foot_pitch.h"

#include <string.h>

#include "base/memory.h"
#include "math/turns.h"

/* An ankle may turn as far as the foot is from flat, and down by at most this. */
static const double MAX_DROP = DEGREES(20);
/* It turns at most one radian for each of these parts of the body's height that the sole is to
 * move, since a foot that hangs straight down gains nothing at first. */
static const float MIN_RAISE_LEVER = 0.04f, MIN_DROP_LEVER = 0.1f;
enum { BISECTIONS = 12 };

/* From flat, with the toes down, in radians. */
static double pitch_of(BodyPose body, int joint)
{
    Quat turn = avatar_turn(body.avatar, body.placed, joint);
    float sine = -quat_rotate(turn, BODY_FORWARD).y, cosine = quat_rotate(turn, BODY_UP).y;
    /* Pitch means less and less as the foot rolls onto its side. */
    return sine > 0 ? exact_atan2(sine, cosine) * (sine * sine + cosine * cosine) : 0;
}

static void turn_ankle(const Foot *foot, double angle)
{
    BodyPose body = foot->body;
    const int *joints = &body.avatar->bones[bone_on(foot->side, BONE_FOOT)];
    Vec3 axis = quat_rotate(avatar_turn(body.avatar, body.placed, joints[0]), BODY_LEFT);
    /* Toes that lie on the floor stay there. */
    double excess = joints[1] < 0 ? 0 : -angle - pitch_of(body, joints[1]);
    body_turn(body, joints[0], quat_about(axis, angle));
    if (excess > 0)
        body_turn(body, joints[1], quat_about(axis, excess));
}

/* How far the sole would move, down for a positive angle and up for a negative one. */
static float gain_of(const Foot *foot, double angle)
{
    BodyPose body = foot->body;
    Foot trial = *foot;
    trial.body.placed = memcpy(foot->spare, body.placed,
                               sizeof *body.placed * (size_t)body.avatar->skeleton->joint_count);
    turn_ankle(&trial, angle);
    float drop = sole_lowest(foot->soles, foot->side, body.placed) -
                 sole_lowest(foot->soles, foot->side, foot->spare);
    return angle > 0 ? drop : -drop;
}

static double foot_pitch(const Foot *foot)
{
    return pitch_of(foot->body, foot->body.avatar->bones[bone_on(foot->side, BONE_FOOT)]);
}

/* A foot that lies on its top, as when kneeling, is left to lie. */
static double max_angle(const Foot *foot, float distance, float lever)
{
    double pitch = foot_pitch(foot);
    return fmax(fmin(fmin(pitch, 1.2 * (PI - pitch)), distance / (lever * foot->soles->height)), 0);
}

static double max_drop(const Foot *foot, float distance)
{
    double angle = fmin(max_angle(foot, distance, MIN_DROP_LEVER), MAX_DROP);
    double worthwhile = angle * MIN_DROP_LEVER * foot->soles->height;
    return angle > 0 ? angle * CLAMP(gain_of(foot, angle) / worthwhile, 0, 1) : 0;
}

/* The angle up to `limit` that moves the sole by `distance`. */
static double solve(const Foot *foot, float distance, double limit)
{
    double short_of = 0;
    for (int step = 0; step < BISECTIONS && limit != 0; step++) {
        double middle = (short_of + limit) / 2;
        *(gain_of(foot, middle) < distance ? &short_of : &limit) = middle;
    }
    return short_of;
}

float foot_pitch_room(const Foot *foot)
{
    return fmaxf(gain_of(foot, -max_angle(foot, INFINITY, MIN_RAISE_LEVER)), 0);
}

float foot_pitch_reach(const Foot *foot)
{
    return fmaxf(gain_of(foot, max_drop(foot, INFINITY)), 0);
}

void foot_pitch_flatten(const Foot *foot, float angle)
{
    if (angle > 0)
        turn_ankle(foot, -fmin(angle, foot_pitch(foot)));
}

float foot_pitch_raise(const Foot *foot, float distance)
{
    float angle = (float)-solve(foot, distance, -max_angle(foot, distance, MIN_RAISE_LEVER));
    foot_pitch_flatten(foot, angle);
    return angle;
}

void foot_pitch_lower(const Foot *foot, float distance)
{
    double angle = solve(foot, distance, max_drop(foot, distance));
    if (angle > 0)
        turn_ankle(foot, angle);
}
