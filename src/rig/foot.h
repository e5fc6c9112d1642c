/* One foot of the `feet` stage. Its state is kept in world space, so that it holds while the actor
 * moves, and is turned into a change in model space on each tick. */
#pragma once
#include "rig/feet_settings.h"

typedef struct {
    Vec3 ankle, heel, toe; /* where the animation last had them */
    Vec3 slip;             /* from there to where the lock holds the foot */
    Vec3 held;             /* and on to where it is, having waited to clear a step */
    float braking;         /* the part of its move that it gives up for that */
    float recent_speed;    /* horizontal, and smoothed */
    Vec3 slip_velocity;    /* when it was last planted */
    float lifted;          /* seconds since it was planted, until its lock has let go */
    Ground ground;         /* smoothed */
    float lag, speed;      /* of its floor: above that ground, and upward */
    float depth;           /* in ground that it could not be kept out of */
    float unsupported;     /* 1 if there is no ground under it */
    float carrier;         /* 1 + the level under it, if that rides on an actor; otherwise 0 */
    Placement carrier_at;
    /* The result. */
    Vec3 shift;
    Quat tilt;
} Foot;

/* The world height of the level floor that it is posed as if on. */
static inline float foot_floor(const Foot *foot)
{
    return foot->ground.height + foot->lag;
}

/* One leg on one tick. */
typedef struct {
    const Feet *feet;
    const Leg *leg;
    const double *inputs; /* the leg's */
    const LatchContext *latching;
    LevelSet levels;
    bool restarts;         /* nothing is remembered */
    float climb;           /* the actor's, in metres since the last latch */
    float steady_climb;    /* the same without sign, and without what has lasted only one tick */
    float decay;           /* see leg_tick_decay */
    float pelvis_floor;    /* the last tick's */
    Vec3 ankle, heel, toe; /* as animated, in world space */
    float ankle_lift, toe_lift, lift;
    Vec3 ankle_move, toe_move, sole_move; /* horizontal, since the last latch, after the lock */
} LegTick;

static inline bool leg_tick_is_smoothed(const LegTick *tick)
{
    return !tick->restarts && tick->feet->smooth > 0;
}

/* The part of a difference that is left after this tick's smoothing. */
static inline float leg_tick_decay(const LegTick *tick)
{
    return leg_tick_is_smoothed(tick) ? tick->decay : 0;
}

/* On a vertical motion. A leg that is nearly straight moves its knee many times as far as its foot,
 * so even a slow change of height must start gradually. */
typedef struct {
    float speed, acceleration;
} FootBounds;

/* For a stride that is smoothed. They allow for keeping to stairs that are crossed at `speed`. */
FootBounds leg_tick_bounds(const LegTick *tick, float speed);

/* Where a height gets to on its way to `goal`. It may stop at once, and so never overshoots. */
float bounded_height(FootBounds bounds, float height, float speed, float goal, float seconds);

/* Updates what the foot remembers of the ground and of steps. Returns the height of the ground now
 * under the foot. */
float foot_follow_ground(const LegTick *tick, Foot *foot);

/* These three are in rig/foot_levels.c. */
bool foot_find_level_ground(const LegTick *tick, Vec3 point, Ground *found);

/* Moves what the foot remembers as the level under it has moved. Returns how far it rose. */
float foot_follow_carrier(const LegTick *tick, Foot *foot);

/* Notes which level that is, once the foot has been placed. */
void foot_find_carrier(const LegTick *tick, Foot *foot);
