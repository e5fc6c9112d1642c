/* The broad phase of hit tests: which actors, and then which of their hitboxes, a moving sphere
 * could touch. It may keep too many and never too few, so no result depends on it. */
#pragma once
#include "history/history_frame.h"

/* A sphere that travels `length` along a unit `direction`, or stays where it is. */
typedef struct {
    DVec3 origin, direction;
    double length, radius;
} SphereCast;

/* LANES records of a frame, laid out for the kernel. Lanes past the last are zero. */
struct Bounds {
    Row position[3];
    Row usual, factor; /* their product is the bounding radius of its hitboxes */
    struct {
        uint32_t ids[LANES], teleports[LANES];
    } who;
};

/* The actors of a frame, each somewhere on the way from one place to another. */
typedef struct {
    const Bounds *from, *to;
    int block_count;
    float amount, spread; /* how far along, give or take */
} ActorBounds;

/* `other` is a frame of the same definition, or NULL. An actor that it lacks, or has teleported,
 * stays put. */
ActorBounds actor_bounds_between(const HistoryFrame *frame, const HistoryFrame *other, float amount,
                                 Arena *scratch);

/* Where the world's actors have been put since the frame was written. Despawned ones are left
 * out. */
ActorBounds actor_bounds_as_moved(const HistoryFrame *frame, const World *world, Arena *scratch);

/* Holds all of one actor's hitboxes. */
Convex actor_bounds_sphere(const ActorBounds *bounds, int index);

/* The least that a hit on one actor could be from the cast's origin, along it if it has a
 * direction. */
double actor_bounds_min_distance(const ActorBounds *bounds, int index, const SphereCast *cast);

/* One cast, as the actor in each lane has it. */
typedef struct {
    Row origin[3];   /* from the actor's position */
    Row rotation[4]; /* the actor's */
    const SphereCast *cast;
} WideSphereCast;

typedef struct {
    /* Lists indexes of the frame's records, ascending, and returns how many. */
    int (*near_actors)(const ActorBounds *bounds, const SphereCast *cast, int *found);
    /* Gives each hitbox a row that is 1 where it is near the cast's whole line, and otherwise 0. */
    void (*near_hitboxes)(const Hitboxes *hitboxes, const Row *model, const WideSphereCast *casts,
                          Row *near);
} CullingKernels;

SIMD_DECLARE(CullingKernels, culling_kernels);
