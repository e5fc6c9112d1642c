/* What the strand solver reads and writes. An OpenCL device compiles this too, so it is plain data
 * with no includes.
 *
 * Strands lie in blocks of LANES, one in each lane, and all are padded to as many points.
 * Everything is along the axes of the hair's joint: there the style never moves, and a teleport is
 * nothing. */
#pragma once

enum { HAIR_MAX_POINTS = 64, HAIR_MAX_COLLIDERS = 64 };

/* The rows of a block's style, for each point. Those of a point describe the segment up to it. */
enum {
    STYLE_DIRECTION = 0,
    STYLE_LENGTH = 3,
    STYLE_PER_LENGTH = 4, /* 0 if the segment cannot rotate */
    STYLE_LEVERAGE = 5,   /* the load that its springs are made for */
    STYLE_ALONG = 6,      /* 0 at the root, 1 at the tip */
    STYLE_MASS = 7,       /* 1, or 0 for padding. What exceeds 1 holds the point in its place. */
    STYLE_ROWS = 8,
    /* The first point's say this instead. */
    ROOT_POSITION = 0,
    ROOT_REACH = 3,
    ROOT_FLUTTER = 4,
};

/* The rows of a block's state, for each point but the first. */
enum {
    MOTION_DIRECTION = 0,
    MOTION_STEP = 3, /* how far it went through the world in the last substep, unsplit */
    MOTION_ROWS = 6,
};

typedef struct {
    float x, y, z;
} Triple;

typedef struct {
    float root, to_tip;
} Ramp;

enum { OBSTACLE_SPHERE, OBSTACLE_CAPSULE, OBSTACLE_BOX, OBSTACLE_PLANE };

/* An obstacle is a collider at one moment, in the space of the hair's joint. */
typedef struct {
    int shape;
    float side; /* 1, or -1 if it keeps points in */
    Triple centre;
    Triple axes[3]; /* a box's; or first the vector to a capsule's other end, or a plane's normal */
    Triple half_size; /* of a box */
    Triple slide;     /* how far it moved in the substep */
    float radius, friction;
} StrandObstacle;

/* All as distances covered in one substep. */
typedef struct {
    /* How a point that is still in the world seems to move: per metre along each axis, and at the
     * origin. */
    Triple drift[4];
    Triple fall, wind, flutter[2], flow;
} StrandSubstep;

typedef struct {
    int points, obstacle_count;
    int passes;        /* over the obstacles */
    int substep_count; /* each has a StrandSubstep, and its own run of obstacles */
    int repeats;       /* of each substep; more than 1 to settle */
    float split;       /* of these substeps make one of the world's, which MOTION_STEP is for */
    Ramp swing, fade;  /* their product is the radians that the style's springs turn in a substep */
    Ramp bending;      /* the strength of the springs between segments */
    Ramp kept, gravity, wind, radius;
} StrandSettings;

/* After the style's rows come, for each collider, how far clear of it each point was authored. */
#define STYLE_BLOCK_ROWS(points, colliders) ((points) * (STYLE_ROWS + (colliders)))
#define MOTION_BLOCK_ROWS(points) (((points)-1) * MOTION_ROWS)
