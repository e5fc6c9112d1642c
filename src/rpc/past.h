/* The last ticks of a served world, kept so that it can go back and take a late input: a checkpoint
 * now and then, every input since, and the events that were sent.
 *
 * To be at a tick is to have run it and then the inputs that are logged for it. */
#pragma once
#include "rpc/corrections.h"
#include "rpc/input.h"

typedef struct Past Past;

/* Begins at the world's tick, with the window of its definition. */
Past *past_new(Host *host);
void past_free(Past *past);

/* After a new tick. It takes that tick's inputs from `waiting`, and carries them out. */
void past_add_tick(Past *past, Buffer *waiting);

/* After an input has been carried out, at the tick where the world is. */
void past_add_input(Past *past, const Input *input);

/* Whether it holds so much that it should be begun anew. */
bool past_is_full(const Past *past);

/* The newest tick, wherever the world is, and the oldest that it can go to. */
int64_t past_present(const Past *past);
int64_t past_earliest(const Past *past);

/* Takes the world to a tick from the earliest to the present. Nothing is sent. It stays there, so
 * that several late inputs cost one rollback, and nothing else may see it until past_return. */
void past_visit(Past *past, int64_t tick);
bool past_is_visited(const Past *past);

/* Brings the world to the present, and adds what has become of the events that were sent. */
void past_return(Past *past, Corrections *corrections);
