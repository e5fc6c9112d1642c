/* An input is a request that changes a world. It can be packed into bytes that stand alone, to be
 * carried out later, again, or from a recording. */
#pragma once
#include "rpc/method.h"

typedef struct {
    const Method *method; /* NULL for a bulk message */
    const cJSON *args;
    Bytes bulk;
} Input;

/* The tick that it is stamped with, or `otherwise`. */
int64_t input_tick(const Input *input, int64_t otherwise);

bool input_is_spawn(const Input *input);

/* Carries it out at once, whatever its stamp. `call` brings the host, the scratch memory and a
 * place for the result. */
bool input_run(const Input *input, Call *call);

/* Gives it args, in `arena`, that have one added or replaced. */
void input_set_text(Input *input, const char *key, const char *text, Arena *arena);

void input_pack(const Input *input, Buffer *out);

/* The bytes may be anything. The input points into them and into `arena`. */
bool input_unpack(Bytes packed, Input *input, Arena *arena, Error *err);

/* A list of inputs is a Buffer, in which each is packed behind its tick and size. */
void inputs_add(Buffer *list, int64_t tick, const Input *input);

/* Takes the first off `list`. Returns false if there is none. */
bool inputs_next(Bytes *list, int64_t *tick, Bytes *packed);

/* Moves those of one tick to the end of `to`. */
void inputs_move(Buffer *list, int64_t tick, Buffer *to);

/* Carries out those of the world's tick. Nobody waits for their replies any more, so a failure
 * raises input.failed. */
void inputs_run(Bytes list, Session *session);
