/* What a VRM avatar or animation says beyond glTF. Both versions are given in the terms of 1.0, and
 * in the file's own space: nothing is rotated, so a 0.x avatar faces -Z. */
#pragma once
#include "math/geometry.h"

typedef enum { VRM_AVATAR_0, VRM_AVATAR_1, VRM_ANIMATION } VrmKind;

typedef struct {
    const char *name; /* "leftUpperArm"; a thumb is Metacarpal, Proximal, Distal */
    int node;
} VrmBone;

typedef struct {
    int morph; /* among the model's */
    float weight;
} VrmBind;

/* What an expression does to the blink, gaze or mouth ones: nothing, silence them while its own
 * weight is above 0, or scale them by 1 - weight. */
typedef enum { VRM_OVERRIDE_NONE, VRM_OVERRIDE_BLOCK, VRM_OVERRIDE_BLEND } VrmOverride;

typedef struct {
    const char *name;      /* "happy", "aa", "blinkLeft", or a custom one; all different */
    const char *file_name; /* 0.x has others: "Joy", "A", "Blink_L" */
    bool is_preset, is_binary;
    VrmOverride blink, look_at, mouth;
    const VrmBind *binds;
    int bind_count;
    int node; /* in an animation, the node whose X position is the weight; else -1 */
} VrmExpression;

/* A gaze of `input` degrees or more gives `output`, and less gives proportionally less. */
typedef struct {
    float input;
    float output; /* degrees of an eye, or the weight of an expression */
} VrmRange;

typedef enum { VRM_LOOK_NONE, VRM_LOOK_BONES, VRM_LOOK_EXPRESSIONS } VrmLookKind;

typedef struct {
    VrmLookKind kind;
    Vec3 offset; /* from the head to between the eyes, in the head's space */
    VrmRange inner, outer, down, up;
    int node; /* in an animation, the node whose rotation is the gaze; else -1 */
} VrmLookAt;

typedef enum { VRM_SPHERE, VRM_CAPSULE, VRM_PLANE } VrmShape;

/* In the space of its node. */
typedef struct {
    int node;
    VrmShape shape;
    bool inside; /* it keeps springs in */
    Vec3 offset;
    Vec3 tail; /* a capsule's other end, or a plane's normal */
    float radius;
} VrmCollider;

/* The settings are those of the bone from this joint to the next. */
typedef struct {
    int node;
    float stiffness, drag, gravity, radius;
    Vec3 gravity_direction;
} VrmJoint;

/* In 1.0, each joint is below the one before. In 0.x there is one, and all below it swings. */
typedef struct {
    const char *name; /* NULL if it has none */
    const VrmJoint *joints;
    const int *colliders;
    int joint_count, collider_count;
    int center; /* the node whose motion causes no inertia, or -1 */
} VrmSpring;

typedef struct {
    VrmKind kind;
    const VrmBone *bones;
    const VrmExpression *expressions;
    const VrmCollider *colliders;
    const VrmSpring *springs;
    int bone_count, expression_count, collider_count, spring_count;
    VrmLookAt look_at;
} Vrm;

/* The node of a humanoid bone, or -1. `vrm` may be NULL. */
int vrm_find_bone(const Vrm *vrm, const char *name);
