/* Motion warping: during a window of a clip, root motion is bent so that it ends at a target.
 *
 * The gap that is known as the window opens is closed in step with the clip's own travel, so that
 * the actor stands still where the clip does. Any gap that opens later, because the target moves or
 * a wall holds the actor up, is spread evenly over the time that is left. */
#pragma once
#include "graph/run_context.h"
#include "rig/ik_target.h"

/* A warp's inputs start with those of an IK target. */
enum { WARP_WEIGHT = TARGET_INPUTS, WARP_STOP_SHORT, WARP_FACING, WARP_INPUTS = WARP_FACING + 3 };

typedef enum { FACE_AS_ANIMATED, FACE_TARGET, FACE_DIRECTION } WarpFacing;

struct Warp {
    int id;          /* from 1, within its character */
    double from, to; /* phases of its sync group; in a loop, `to` may be above 1 */
    const Value *inputs;
    JointTarget target;  /* without a name, an actor's origin; or for JOINT_OF_SELF, a point */
    bool in_model_space; /* for a point: as the window opens */
    int joint;           /* that arrives, or -1 for the origin */
    WarpFacing facing;
    double forward; /* the yaw that the model faces */
    double max_distance, max_angle;
};

/* A clip whose warps act on the last tick, and one of them. */
typedef struct {
    const Layer *layer;
    const StateInstance *source;
    const ClipNode *leaf;
    double influence; /* 1 for a current state that no other layer covers */
    const Warp *warp;
    double from, to; /* of the window, in ticks from now */
} WarpWindow;

/* An actor has one warp at a time: that of the heaviest clip of the newest state in the top layer.
 * These give the windows that the last tick touched, in order. */
bool warp_first_window(const GraphRun *run, WarpWindow *window);
bool warp_next_window(WarpWindow *window);

/* Whether the clip of the warp in progress is at a speed of 0, and so may yet go on with it. */
bool warp_is_paused(const GraphRun *run);

/* The recipe that the graph will have as the window closes, in `scratch`. */
Recipe warp_final_recipe(const GraphRun *run, const WarpWindow *window, Arena *scratch);

/* What a warp needs of the world. Its inputs have been read. */
typedef struct {
    Placement placement; /* the actor's, before this tick's travel */
    bool is_applied;     /* otherwise the actor is taken to have gone where it was told */
    bool has_target;
    Vec3 target;
    Vec3 joint;    /* in model space, as the window closes */
    double stride; /* the factor that is in the level part of `travel` */
} WarpScene;

/* Changes the last tick's travel. Returns false if there is no target to go to. */
bool warp_bend(const GraphRun *run, const WarpWindow *window, const WarpScene *scene,
               RootDelta *travel);

/* One of the places of a warp in progress. */
Placement warp_in_world(const WarpState *state, RootDelta place);
