/* Pose stages that write morph weights: drivers, expressions and visemes. */
#pragma once
#include "rig/stage_list.h"

/* Sets morph weights to a live number, times a joint's angle or a curve if it has one. */
typedef struct {
    const int *morphs;
    int morph_count;
    bool writes, additive; /* one that does not write only limits */
    int curve;             /* a scalar, or -1 */
    int joint;             /* or -1 */
    Vec3 axis;             /* unit, in the joint's frame; zero for a rotation about any */
    float from, to;        /* the radians from rest that give 0 and 1 */
    float min, max;        /* of the final weight, expressions included */
} MorphDriver;

typedef enum {
    FACE_BLINK,
    FACE_LOOK_AT,
    FACE_MOUTH,
    FACE_GROUPS,
    FACE_NO_GROUP = FACE_GROUPS
} FaceGroup;

/* What an expression does to those of a group: silence them while it is on, or fade them out. */
typedef enum { OVERRIDE_NONE, OVERRIDE_BLOCK, OVERRIDE_BLEND } Override;

typedef struct {
    int morph;
    float weight;
} ExpressionBind;

/* A mix of morphs, by VRM 1.0's rules. Its weight is a curve's plus a live number, from 0 to 1, and
 * is left in that curve. */
typedef struct {
    int curve; /* a scalar */
    bool binary;
    FaceGroup group;
    Override overrides[FACE_GROUPS];
    const ExpressionBind *binds;
    int bind_count;
} Expression;

/* The part of a morphs_stage. Its inputs are a weight for each driver, then for each expression. */
typedef struct {
    const MorphDriver *drivers;
    const Expression *expressions;
    int driver_count, expression_count;
} Morphing;

/* The part of a visemes_stage, which fades to the one that is picked and adds to their curves. */
typedef struct {
    const int *curves; /* scalars */
    int count;
} Visemes;

/* Its inputs. The pick counts from 1, and any other number is silence. */
enum { VISEMES_PICK, VISEMES_WEIGHT, VISEMES_FADE };

extern const StageKind morphs_stage, visemes_stage;

size_t visemes_state_size(const Visemes *visemes);
