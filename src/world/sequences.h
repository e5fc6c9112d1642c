/* Runs actors' sequences. Any StepStates are valid, since a running step with no running child
 * begins afresh: so a save or a reload need only copy those that it can match. */
#pragma once
#include "world/world.h"

static inline StepState *actor_steps(const Actor *actor, const Sequence *sequence)
{
    return actor->sequences + sequence->first_state;
}

static inline bool actor_is_running(const Actor *actor, const Sequence *sequence)
{
    return actor_steps(actor, sequence)->status != STEP_IDLE;
}

/* NULL, with `err` set, if there is none of that name. */
const Sequence *character_find_sequence(const Character *character, const char *name, Error *err);

/* These run no step, so a callback may call them. Starting one that runs starts it again. */
void actor_start_sequence(Actor *actor, const Sequence *sequence);
void actor_stop_sequence(Actor *actor, const Sequence *sequence);

/* The step of a tick that follows on_tick. */
void world_run_sequences(World *world);

/* Goes on with those that wait for this event. */
void actor_sequences_hear(Actor *actor, const Event *event);

bool sequences_have_walk(const Actor *actor);

/* Whether a sequence is moving it, in place of its root motion. */
static inline bool actor_is_walking(const Actor *actor)
{
    return actor->character->sequences.step_count && sequences_have_walk(actor);
}

/* In a reload, once the params have been copied. */
void migrate_sequences(Actor *actor, const Actor *was);
