/* The definitions of chains and cloth: bodies of Verlet particles, all on one solver, written back
 * into the pose. */
#pragma once
#include "graph/params.h"
#include "level/level.h"
#include "pose/kernels.h"
#include "rig/affine.h"

/* A frame is a coordinate space that something is fixed in: a joint's index, or one of these. */
enum { FRAME_ACTOR = -1, FRAME_WORLD = -2 };

enum { MAX_BODY_COLLIDERS = 64 };

typedef struct {
    int frame;
    Value offset[3]; /* metres along the frame's axes */
} Anchor;

typedef enum { SHAPE_SPHERE, SHAPE_CAPSULE, SHAPE_BOX, SHAPE_PLANE, SHAPE_LEVEL } Shape;

typedef struct {
    Shape shape;
    bool inside;   /* keeps particles in */
    Anchor at, to; /* `to` is a capsule's other end */
    Vec3 axes[3];  /* in the frame: a box's own, or first a plane's normal */
    Value radius, size[3], friction;
    int level; /* its place among the world's, if it is one */
    /* The first body to meet it, if that is solved after one that swings it; or NULL. */
    const struct Body *first_dependent;
} Collider;

/* load/settings.c names them for scripts. Each may vary from root to tip. */
typedef enum {
    SETTING_STIFFNESS,
    SETTING_DAMPING,
    SETTING_GRAVITY,
    SETTING_WIND,
    SETTING_LIFT,
    SETTING_RADIUS,
    SETTING_MASS,
    SETTING_STRETCH,
    SETTING_BENDING,
    SETTING_STRUCTURE,
    SETTING_SHEAR,
    SETTING_TETHER,
    SETTING_CONE,
    SETTING_WEIGHT,
    SETTING_INERTIA,
    SETTING_PIN_WEIGHT,
    SETTING_COUNT,
} BodySetting;

typedef enum {
    CONSTRAINT_SHAPE,
    CONSTRAINT_LINKS,
    CONSTRAINT_TETHER,
    CONSTRAINT_LIMITS,
    CONSTRAINT_COLLIDE,
    CONSTRAINT_LENGTH,
} Constraint;

enum { CONSTRAINT_COUNT = CONSTRAINT_LENGTH + 1 };

typedef enum {
    PARTICLE_BONE,  /* on a joint, which rotates to face its children */
    PARTICLE_TIP,   /* beyond the last joint, to give that something to face */
    PARTICLE_POINT, /* of cloth without bones; it moves a joint that was made for it */
} ParticleKind;

typedef struct {
    ParticleKind kind;
    int above;   /* an earlier particle, or -1 */
    int carrier; /* an earlier one on the same spot, which is simulated in its place, or -1 */
    int frame;   /* that carries its animated position */
    int joint;   /* that shows the result, or -1 */
    Vec3 offset;
    bool pinned;
    float along;   /* 0 at the root, 1 at the tip */
    float phase;   /* of the wind's flutter here, in radians */
    int around[4]; /* on cloth: its normal is (1 - 0) x (3 - 2) */
    /* Derived by physics_prepare. */
    int parent; /* that the solver hangs it from: `above`, or its carrier */
    int root, depth, child_count;
    int child;  /* in an island, one that hangs from it, or -1. A pinned particle has none. */
    int sample; /* which of its body's `samples` has its settings */
    /* Where its floats are in an actor's state. Each result is -1 if it has no such. */
    int motion_at, position_at, rotation_at;
    bool is_tip; /* what the body's pin holds */
    bool shifts; /* its joint's position is written as well as its rotation */
    float flutter[2];
    bool has_fixed_bone; /* its joint and those of its children stay at rest */
    Vec3 bone;           /* then the sum of the offsets to them, along its parent's axes */
} Particle;

/* Holds two particles as far apart as the animation has them, or at `length`. */
typedef struct {
    int a, b;
    int setting;             /* that gives its stiffness, or -1 for its own */
    Value stiffness, length; /* a length of 0 is the animated one */
    bool slack;              /* it pulls, and never pushes */
    bool collides;
} DistanceConstraint;

typedef struct {
    const int *particles;
    int count;
} Strand;

/* A joint that other bodies have moved. Each of its results is -1 if it has no such. */
typedef struct {
    int joint, position_at, rotation_at;
} DrivenJoint;

typedef struct Body Body;
struct Body {
    const Particle *particles; /* by depth, so that neighbours in the list are independent */
    const DistanceConstraint *links;
    const Strand *strands;
    const int *colliders;
    const int *order; /* Constraints */
    int particle_count, link_count, strand_count, collider_count, order_count;
    int iterations;
    Value at_root[SETTING_COUNT], at_tip[SETTING_COUNT];
    bool two_way, sleeps, is_cloth, has_pin, has_hinge;
    bool pins_in_place; /* its tips are pinned where the animation has them, and not to `pin` */
    Anchor pin;
    int centre;    /* the frame whose motion `inertia` applies to */
    Vec3 hinge;    /* along each joint's own axes */
    double settle; /* seconds */
    /* Derived by physics_prepare. */
    int offset; /* of its floats in an actor's state */
    int depth;
    bool has_limits, is_blended;
    const float *samples; /* each place along it at which the settings differ */
    int sample_count;
    const DrivenJoint *driven; /* parents first; see physics/body_order.h */
    int driven_count;
    const Body *islands; /* see physics/islands.h */
    int island_count;
    bool is_branched; /* of an island: a free particle has several children */
};

/* Whether a setting can ever be anything but `off`. */
static inline bool body_sets(const Body *body, BodySetting setting, double off)
{
    const Value *root = &body->at_root[setting], *tip = &body->at_tip[setting];
    return root->cell >= 0 || tip->cell >= 0 || root->constant != off || tip->constant != off;
}

enum { RESULT_FLOATS = 4 };

/* Where a position or rotation goes in a pose, by the offset of its first float. */
typedef struct {
    int in_pose, joint;
    bool is_rotation;
} Result;

static inline Result physics_result(int joint, bool is_rotation)
{
    int row = joint / LANES * GROUP_ROWS + (is_rotation ? ROW_ROTATION : ROW_POSITION);
    return (Result){row * LANES + joint % LANES, joint, is_rotation};
}

/* A joint that stays at rest. */
typedef struct {
    Transform local;
    int base;     /* the nearest joint above it that may not, or -1 */
    Affine frame; /* within that one's */
} RestingJoint;

typedef struct Hair Hair;

/* One set of a character's bodies: the authoritative ones, or the cosmetic. Immutable. */
typedef struct {
    const Skeleton *skeleton;
    float scale;
    float teleport_distance;
    const Body *bodies;
    const Collider *colliders;
    const Hair *hairs;
    Names body_names, collider_names, hair_names;
    /* Derived by physics_prepare. */
    int state_rows, result_count;
    int64_t hair_points;
    int motion_rows, body_rows; /* those of the state's before the results, and before the hair */
    const float *rest_sizes;    /* of each joint in model space, by which its colliders grow */
    const Result *results;
    const int *solving_order;    /* of the bodies */
    const bool *groups;          /* those that the simulation reads */
    const bool *joints;          /* those that a step reads, which have their own ancestors */
    const bool *moving;          /* the groups that may not be at rest; a copy may have all */
    const RestingJoint *resting; /* for each joint outside those */
} Physics;

static inline size_t physics_state_size(const Physics *physics)
{
    return sizeof(Row) * (size_t)physics->state_rows;
}

/* The moving air in one substep. At a particle it is `wind`, plus each flutter times the particle's
 * share of it. */
typedef struct {
    Vec3 wind, flutter[2];
} WindSample;

/* The substeps that fall in one tick. */
typedef struct {
    int count;
    float seconds;        /* of each */
    float first, spacing; /* when they end, as parts of the tick */
    float left_over;      /* the part of a substep between the last and the end of the tick */
    Vec3 gravity;
    LevelSet levels;       /* as they are at the end of the tick */
    const WindSample *air; /* one for each, and one at least; NULL when it is calm */
} Substeps;

/* Gravity and wind, which act on everything in a world. */
typedef struct {
    Vec3 gravity, wind;
    float gusts;       /* their strength, as a part of the wind's */
    float gust_period; /* seconds */
} Weather;

typedef struct {
    Row *state; /* `state_rows` of them. All zeroes starts at rest in the animated pose. */
    const double *cells;
    Placement placement;
    const Row *pose; /* animated, with the physics' `moving` groups */
} PhysicsActor;

typedef struct {
    void (*step)(const Physics *physics, const PhysicsActor *actors, int count,
                 const Substeps *substeps, Arena *scratch);
    int lanes; /* how many actors it steps in the time of one */
} PhysicsKernels;

SIMD_DECLARE(PhysicsKernels, physics_kernels);

/* The quickest kernels for `count` actors. */
static inline const PhysicsKernels *physics_kernels_for(Simd simd, int count)
{
#if defined(__x86_64__)
    if (simd == SIMD_AVX512 && count > LANES)
        return &physics_kernels_avx512;
#endif
    (void)count;
    return SIMD_PICK(simd, physics_kernels);
}

/* Completes the definitions, which `physics` points to and which are still writable.  Groups of
 * joints outside `moving` are taken to be at rest. Those that the bodies and colliders read are
 * added to `groups`, which becomes physics->groups. */
void physics_prepare(Arena *arena, Physics *physics, const bool *moving, bool *groups);

static inline Placement placement_of(Transform transform)
{
    return (Placement){transform.position, transform.rotation};
}

static inline const char *physics_frame_name(const Physics *physics, int frame)
{
    return frame < 0 ? "" : physics->skeleton->joints.items[frame];
}

/* The same times get the same substeps and gusts at any tick rate. These are of the `length` ticks
 * that end at `tick`. `air` lives in `arena`. */
Substeps physics_substeps(Arena *arena, double tick, double length, double tick_rate,
                          double physics_rate, const Weather *weather, uint64_t seed);
