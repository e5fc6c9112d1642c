/* A world's last ticks, kept so that it can be rewound for a late input: periodic checkpoints,
 * every input since, and the events that were sent.
 *
 * A world is at a tick once it has run that tick and then the inputs that are logged for it. */
#pragma once
#include "rollback/event_corrections.h"
#include "rollback/pending_inputs.h"

typedef struct RollbackBuffer RollbackBuffer;

/* Begins at the world's tick, with the window of its definition. */
RollbackBuffer *rollback_buffer_new(World *world);
void rollback_buffer_free(RollbackBuffer *buffer);

/* After a new tick. Takes that tick's inputs from `pending`, and applies them. */
void rollback_buffer_add_tick(RollbackBuffer *buffer, PendingInputs *pending);

/* An input is applied between the first and the last of these, and logged by the second if it
 * succeeds. For a late one the first rewinds the world, or only the actors that it can change. */
void rollback_buffer_begin_input(RollbackBuffer *buffer, const Input *input, int64_t tick);
void rollback_buffer_add_input(RollbackBuffer *buffer, const Input *input);
void rollback_buffer_end_input(RollbackBuffer *buffer);

/* Those of a tick from the earliest to the present. */
const InputList *rollback_buffer_inputs(const RollbackBuffer *buffer, int64_t tick);

/* Whether it holds so much that it should be replaced with an empty one. */
bool rollback_buffer_is_full(const RollbackBuffer *buffer);

/* The newest tick, even while the world is rewound, and the oldest that it can be rewound to. */
int64_t rollback_buffer_present(const RollbackBuffer *buffer);
int64_t rollback_buffer_earliest(const RollbackBuffer *buffer);

/* Takes the whole world to a tick from the earliest to the present, without sending anything. After
 * this or a late input, it counts as rewound until rollback_buffer_resimulate. */
void rollback_buffer_rewind(RollbackBuffer *buffer, int64_t tick);
bool rollback_buffer_is_rewound(const RollbackBuffer *buffer);

/* Brings a rewound world to the present, and adds the corrections to the events that were sent.
 * Returns how many ticks of single actors have been simulated again. */
int64_t rollback_buffer_resimulate(RollbackBuffer *buffer, EventCorrections *corrections);
