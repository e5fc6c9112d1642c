/* A character's sequences: trees of steps, which world/sequences.h runs. Immutable. */
#pragma once
#include "graph/graph.h"

typedef enum {
    SEQUENCE_LIST, /* its children, in order */
    SEQUENCE_CALL,
    SEQUENCE_DELAY,
    SEQUENCE_EVENT,
    SEQUENCE_CONDITION,
    SEQUENCE_STATE, /* waits for a state's end */
    SEQUENCE_PLAY,  /* enters the state first */
    SEQUENCE_WALK,
    SEQUENCE_BRANCH, /* this and a loop have one list as their first child */
    SEQUENCE_LOOP,
    SEQUENCE_PARALLEL,
    SEQUENCE_RACE,
} SequenceStepKind;

typedef struct {
    const Value *to, *face; /* points in world space; the second may be NULL */
    Vec3 forward;           /* of the model */
    Value speed;
    double within, acceleration, turn_rate; /* the last in radians a second */
    int velocity_param;                     /* a vector, a float that gets the speed, or -1 */
} Walk;

/* Steps are in depth-first order: the first child follows its parent, and each ends where the next
 * begins. */
typedef struct {
    SequenceStepKind kind;
    int end;       /* one past the last descendant */
    int otherwise; /* the child that runs if it gives up, or its condition fails; or -1 */
    int line;
    double timeout;      /* seconds, or infinity */
    FunctionId function; /* to call, or a condition */
    const Condition *conditions;
    int condition_count;
    union {
        Value seconds;
        const char *event;
        struct {
            int layer;
            TransitionSpec entry;
            double lead; /* seconds before the end */
        } state;
        const Walk *walk;
        int rounds; /* of a loop, or -1 for any number */
    };
} SequenceStep;

static inline bool step_takes_time(const SequenceStep *step)
{
    return step->kind >= SEQUENCE_DELAY && step->kind <= SEQUENCE_WALK;
}

typedef struct {
    const SequenceStep *steps; /* the first is a list of all the others */
    Names paths;               /* one for each step: what saves and reloads know it by */
    int done_param;            /* or -1 */
    int first_state;           /* among the actor's StepStates */
} Sequence;

typedef struct {
    const Sequence *items;
    Names names;
    int step_count; /* of them all */
} Sequences;

typedef enum {
    STEP_IDLE,
    STEP_RUNNING,
    STEP_IN_OTHERWISE,
    STEP_FINISHED, /* a branch of a parallel step, while others run */
    STEP_STARTING, /* a sequence's first, from `start` until the next tick's sequences run */
} StepStatus;

/* What each step keeps in its actor's block. No padding, and zero while it is idle. */
typedef struct {
    int32_t status; /* a StepStatus */
    /* A loop's rounds; a walk's whole seconds; whether a state has been entered; or whether a
     * sequence was started in this tick, and so has had none of its time. */
    int32_t count;
    double elapsed; /* seconds of the actor's time */
    double kept[3]; /* a delay's length, or a walk's progress */
} StepState;
