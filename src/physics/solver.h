/* The working state and internal functions of the SIMD solver of chains and cloth. Each lane is one
 * actor's copy of the same body.
 *
 * A lane's result must not depend on its neighbours, which differ between kernel sets. So work that
 * wide_any_less may skip ends in a select that leaves the other lanes as they were. */
#pragma once
#include "level/planes.h"
#include "math/wide_geometry.h"
#include "physics/state.h"

/* A body's settings at one place along it. */
typedef struct {
    Wide radius, kept, fall, inv_mass, mass;
    Wide spring; /* for each unit of load */
} Material;

/* A particle, while its island is being solved. */
typedef struct {
    WideVec at, previous, older; /* at the end of this substep and of the two before */
    WideVec from, to;            /* its animated position at the start and end of the tick */
    Wide length;                 /* of the bone from its parent */
    Wide stretched;              /* the same, as this substep has stretched it */
    Wide reach;                  /* along the bones from its root */
    Wide inv_mass;               /* 1 / mass, or 0 if it is pinned */
    WideVec slip;                /* see remember_slip */
    Wide grip;
    /* The shape's springs, factorised: see prepare_shape. */
    Wide spring, passed, divisor;
    WideVec sprung; /* how far they have moved it in this substep */
} ParticleState;

/* Scratch for one pass up and down the bones. */
typedef struct {
    WideVec move, direction, yield;
    Wide error, compliance, impulse;
    Wide xx, xy, xz, yy, yz, zz; /* how it yields to a force, with all that hangs from it */
} BoneScratch;

typedef struct {
    WideVec axis;
    Wide cosine, sine;
} ConeLimit;

typedef struct {
    Wide length, compliance, impulse;
    Wide for_a, for_b; /* its ends' inverse masses */
} LinkState;

/* A collider at one moment: a sphere's centre; a capsule's end and the vector to the other; a box's
 * centre and axes, or a level's origin and axes; or a point of a plane and its normal. */
typedef struct {
    WideVec v[COLLIDER_VECTORS];
} ColliderPose;

static inline int shape_vectors(Shape shape)
{
    return shape == SHAPE_SPHERE ? 1 : shape == SHAPE_BOX || shape == SHAPE_LEVEL ? 4 : 2;
}

typedef struct {
    const Collider *collider;
    int vectors;                /* that its shape uses */
    ColliderPose stored, after; /* as the last tick left it, and at the end of this one */
    Wide radius, half[3], friction;
    const LevelTree *tree; /* of a level; NULL while its actor is not there */
    /* For the body being solved. */
    ColliderPose before;
    ColliderPose start, end; /* of this substep */
} ColliderState;

/* From particle a to b, or the particle alone if they are the same, through one substep. */
typedef struct {
    WideVec centre;
    Wide reach;         /* from there, of all that it passes through */
    WideVec start, way; /* when the substep begins */
    WideVec step;       /* of its middle */
    Wide spin;          /* the most that an end moves beyond that */
    Wide radius, taper;
    Wide end_is_near; /* to the sphere that it last met */
    int a, b;
    bool is_bone;
    int next_end; /* of those whose ends are near that sphere, or -1 */
} Segment;

/* Metres. Things this near get a plane too, since other constraints may yet move them. */
#define CONTACT_MARGIN 0.01f
/* Metres a second at which what starts inside is let out. All at once would fling it. */
#define ESCAPE_SPEED 2.0f
/* The offset of a contact in a lane that has none. */
#define NO_PLANE (-1e30f)

/* Keeps the point `part` of the way from a to b on one side of a plane. */
typedef struct {
    int a, b;
    Wide part, offset, friction;
    WideVec normal;
    WideVec slide;    /* of the collider's surface in this substep, less the slip so far */
    Wide grip;        /* the most slip that friction can take back, from the pushes so far */
    WideVec resisted; /* what it has taken back */
} Contact;

typedef struct {
    const Physics *physics;
    const PhysicsActor *actors[WIDE_LANES];
    const Substeps *substeps;
    WideTransform *local;     /* for each joint of the groups that move */
    WideMatrix *animated;     /* likewise, in model space; and at -1 the roots' parent */
    WideMatrix *turned;       /* for each joint that a body has rotated so far */
    const WideMatrix **known; /* the later of those two for each joint, or NULL */
    Wide *state;              /* one for each float of an actor's state */
    WideVec origin, shift;    /* shift: from where the actor is, to where it was */
    WideQuat facing, turn;    /* turn: since the last tick */
    WideMatrix axes;          /* `facing` again, in the form that rotates a vector in less time */
    Wide sweeps;
    ColliderState *obstacles;

    const Body *body;    /* or the island of it that is being solved */
    Material *materials; /* for each of its samples */
    float part;          /* of the tick, at the end of this substep */
    Wide at_root[SETTING_COUNT], to_tip[SETTING_COUNT];
    WideVec pin_before, pin_after, pin;
    ParticleState *particles;
    BoneScratch *sweep;
    ConeLimit *limits;
    LinkState *links;
    Segment *segments;
    Contact *contacts;
    LevelPlane *behind; /* for each particle and lane: the face that it is through, if `part` > 0 */
    int contact_count;
    Wide pin_speed; /* the most that a pinned particle outruns what hangs from it in this substep */
} Solver;

WIDE_INLINE Wide solver_value(const Solver *solver, const Value *value)
{
    if (value->cell < 0)
        return wide((float)value->constant);
    union {
        float lanes[WIDE_LANES];
        Wide all;
    } result;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        result.lanes[lane] = (float)solver->actors[lane]->cells[value->cell];
    return result.all;
}

WIDE_INLINE WideVec wvec_at(const Wide *at)
{
    return (WideVec){at[0], at[1], at[2]};
}

WIDE_INLINE void wvec_put(Wide *at, WideVec v)
{
    at[0] = v.x;
    at[1] = v.y;
    at[2] = v.z;
}

WIDE_INLINE WideQuat wquat_at(const Wide *at)
{
    return (WideQuat){at[0], at[1], at[2], at[3]};
}

WIDE_INLINE void wquat_put(Wide *at, WideQuat q)
{
    wvec_put(at, (WideVec){q.x, q.y, q.z});
    at[3] = q.w;
}

WIDE_INLINE Wide solver_setting(const Solver *solver, BodySetting setting, float along)
{
    return solver->at_root[setting] + solver->to_tip[setting] * along;
}

/* Whether the script leaves a setting at 0 for good. */
WIDE_INLINE bool solver_lacks(const Solver *solver, BodySetting setting)
{
    return !body_sets(solver->body, setting, 0);
}

WIDE_INLINE const Material *material_of(const Solver *solver, int particle)
{
    return &solver->materials[solver->body->particles[particle].sample];
}

/* Gives a pinned particle a finite mass, for the springs. */
#define MIN_INV_MASS 1e-3f

WIDE_INLINE Wide mass_of(const Solver *solver, int particle)
{
    return solver->body->particles[particle].pinned ? wide(1 / MIN_INV_MASS)
                                                    : material_of(solver, particle)->mass;
}

/* Where the animation has a particle at the end of this substep. */
WIDE_INLINE WideVec animated_now(const Solver *solver, const ParticleState *p)
{
    return wvec_lerp(p->from, p->to, wide(solver->part));
}

/* A particle's inverse mass in a constraint with another. Without two-way coupling it never does to
 * a deeper one: the bones would hand the push back without its reaction, and make energy out of
 * nothing. */
WIDE_INLINE Wide solver_inv_mass(const Solver *solver, int particle, int other)
{
    const Body *body = solver->body;
    bool holds = !body->two_way && body->particles[particle].depth < body->particles[other].depth;
    return holds ? wide(0) : solver->particles[particle].inv_mass;
}

WIDE_INLINE WideVec contact_point(const Solver *solver, const Contact *contact)
{
    return wvec_lerp(solver->particles[contact->a].at, solver->particles[contact->b].at,
                     contact->part);
}

WIDE_INLINE WideVec wvec_of(Vec3 v)
{
    return wvec(v.x, v.y, v.z);
}

/* Of a joint, or of the roots' parent for -1. Those at rest are worked out only when asked for. */
WIDE_INLINE WideMatrix joint_matrix(const Solver *solver, int joint)
{
    if (solver->known[joint])
        return *solver->known[joint];
    const RestingJoint *resting = &solver->physics->resting[joint];
    WideMatrix base = solver->animated[resting->base];
    return (WideMatrix){wmatrix_direction(base, wvec_of(resting->frame.x)),
                        wmatrix_direction(base, wvec_of(resting->frame.y)),
                        wmatrix_direction(base, wvec_of(resting->frame.z)),
                        wmatrix_point(base, wvec_of(resting->frame.origin))};
}

WIDE_INLINE WideMatrix solver_matrix(const Solver *solver, int frame)
{
    if (frame < 0)
        return (WideMatrix){wvec(1, 0, 0), wvec(0, 1, 0), wvec(0, 0, 1), wvec(0, 0, 0)};
    return joint_matrix(solver, frame);
}

WIDE_INLINE WideMatrix parent_matrix(const Solver *solver, int joint)
{
    return joint_matrix(solver, solver->physics->skeleton->parents[joint]);
}

WIDE_INLINE WideMatrix unscaled(WideMatrix m)
{
    return (WideMatrix){wvec_normalize(m.x), wvec_normalize(m.y), wvec_normalize(m.z), m.origin};
}

/* A joint's animated transform. */
WIDE_INLINE WideTransform solver_local(const Solver *solver, int joint)
{
    if (solver->physics->moving[(unsigned)joint / LANES])
        return solver->local[joint];
    const Transform *rest = &solver->physics->resting[joint].local;
    const float *q = rest->rotation.raw;
    return (WideTransform){wvec_of(rest->position),
                           {wide(q[0]), wide(q[1]), wide(q[2]), wide(q[3])},
                           wvec_of(rest->scale)};
}

/* Places a joint under its parent anew, with the results at those places in the state, or -1. */
WIDE_INLINE void repose_joint(const Solver *solver, int joint, int position_at, int rotation_at)
{
    WideTransform local = solver_local(solver, joint);
    WideTransform moved = {position_at < 0 ? local.position : wvec_at(solver->state + position_at),
                           rotation_at < 0 ? local.rotation : wquat_at(solver->state + rotation_at),
                           local.scale};
    solver->turned[joint] = wmatrix_child(parent_matrix(solver, joint), moved);
    solver->known[joint] = &solver->turned[joint];
}

/* A squared length past which a vector counts as not finite. Products of two smaller ones fit. */
#define MAX_FINITE_SQUARE 1e24f

/* Machines disagree on the bits of a NaN, so none is stored. */
WIDE_INLINE WideVec finite_or_zero(WideVec v)
{
    return wvec_if_less(wvec_dot(v, v), wide(MAX_FINITE_SQUARE), v, wvec(0, 0, 0));
}

/* The shortest rotation from one direction to another, not normalised. If either is zero, none. */
WIDE_INLINE WideQuat rotation_between(WideVec from, WideVec to)
{
    Wide square = wvec_dot(from, from), size = wide_sqrt(square * wvec_dot(to, to));
    Wide w = wide_max(size, wide(1e-18f)) + wvec_dot(from, to);
    WideVec axis = wvec_cross(from, to);
    if (wide_any_less(w, 1e-6f * size)) {
        WideVec across =
            wvec_if_less(from.x * from.x, 0.5f * square, (WideVec){wide(0), from.z, -from.y},
                         (WideVec){from.y, -from.x, wide(0)});
        axis = wvec_if_less(w, 1e-6f * size, wvec_scale(across, wvec_length(to)), axis);
    }
    return (WideQuat){axis.x, axis.y, axis.z, w};
}

/* Each kernel set has its own copy of these. */
#define solver_frame WIDE_NAME(solver_frame)
#define solver_anchor WIDE_NAME(solver_anchor)
#define solve_body WIDE_NAME(solve_body)
#define run_substep WIDE_NAME(run_substep)
#define spring_at WIDE_NAME(spring_at)
#define prepare_shape WIDE_NAME(prepare_shape)
#define keep_shape WIDE_NAME(keep_shape)
#define ease_shape WIDE_NAME(ease_shape)
#define keep_lengths WIDE_NAME(keep_lengths)
#define finish_lengths WIDE_NAME(finish_lengths)
#define prepare_limits WIDE_NAME(prepare_limits)
#define keep_limits WIDE_NAME(keep_limits)
#define limit_bone WIDE_NAME(limit_bone)
#define find_contacts WIDE_NAME(find_contacts)
#define place_level WIDE_NAME(place_level)
#define collide_level WIDE_NAME(collide_level)
#define keep_contacts WIDE_NAME(keep_contacts)
#define remember_slip WIDE_NAME(remember_slip)
#define write_results WIDE_NAME(write_results)

/* A frame without its scale, and an anchor, relative to the actor and along the world's axes. */
WideMatrix solver_frame(const Solver *solver, int frame);
WideVec solver_anchor(const Solver *solver, const Anchor *anchor);

/* One tick of `solver->body`, from its state and back. */
void solve_body(Solver *solver);

/* The substep that ends `part` of the way through the tick, and lasts `span` of it. */
void run_substep(Solver *solver, float part, float span, const WindSample *air);

Wide spring_at(const Solver *solver, float along);
void prepare_shape(const Solver *solver);
void keep_shape(const Solver *solver, float part, float span);

/* Follows keep_shape and find_contacts. */
void ease_shape(const Solver *solver);

/* `first` is the first pass of a substep. finish_lengths leaves no error at all. */
void keep_lengths(const Solver *solver, bool first);
void finish_lengths(const Solver *solver, bool with_limits);

void prepare_limits(const Solver *solver);
void keep_limits(const Solver *solver);

/* A bone's unit direction, held within its limits. */
WideVec limit_bone(const Solver *solver, int particle, WideVec direction);

/* Gives a level's obstacle its tree and poses, and stores the new pose in `state`. */
void place_level(const Solver *solver, ColliderState *obstacle, Wide *state);
void collide_level(Solver *solver, const ColliderState *obstacle);

void find_contacts(Solver *solver);
void keep_contacts(const Solver *solver);

/* Ends a substep. The constraints after the contacts leave a little slip, which would add up to a
 * creep. So each particle keeps that of its firmest contact, for friction to take back next. */
void remember_slip(const Solver *solver);

/* Turns the particles into local transforms. Where `valid` is 0, those are the animated ones. */
void write_results(const Solver *solver, Wide valid);
