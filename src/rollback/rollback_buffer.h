/* The last ticks of a served world, kept so that it can go back and take a late input: a checkpoint
 * now and then, every input since, and the events that were sent.
 *
 * To be at a tick is to have run it and then the inputs that are logged for it. */
#pragma once
#include "rollback/event_corrections.h"
#include "rollback/input.h"

typedef struct RollbackBuffer RollbackBuffer;

/* Begins at the world's tick, with the window of its definition. */
RollbackBuffer *rollback_buffer_new(Session *session);
void rollback_buffer_free(RollbackBuffer *past);

/* After a new tick. It takes that tick's inputs from `waiting`, and carries them out. */
void rollback_buffer_add_tick(RollbackBuffer *past, Buffer *waiting);

/* After an input has been carried out, at the tick where the world is. */
void rollback_buffer_add_input(RollbackBuffer *past, const Input *input);

/* Whether it holds so much that it should be begun anew. */
bool rollback_buffer_is_full(const RollbackBuffer *past);

/* The newest tick, wherever the world is, and the oldest that it can go to. */
int64_t rollback_buffer_present(const RollbackBuffer *past);
int64_t rollback_buffer_earliest(const RollbackBuffer *past);

/* Takes the world to a tick from the earliest to the present. Nothing is sent. It stays there, so
 * that several late inputs cost one rollback, and nothing else may see it until
 * rollback_buffer_return. */
void rollback_buffer_visit(RollbackBuffer *past, int64_t tick);
bool rollback_buffer_is_visited(const RollbackBuffer *past);

/* Brings the world to the present, and adds what has become of the events that were sent. */
void rollback_buffer_return(RollbackBuffer *past, EventCorrections *corrections);
