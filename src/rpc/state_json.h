/* Params and vars, to and from JSON. */
#pragma once
#include "io/json_read.h"
#include "world/actor.h"

void json_names(Buffer *out, const char *key, const Names *names);

/* `cells` are the param's own: its value, or what it starts as. */
void json_param(Buffer *out, const char *key, ParamKind kind, const double *cells);

/* `vars`, of an actor or for NULL the world. */
void json_vars(Buffer *out, World *world, Actor *actor);

/* Each leaves its result in `arena`, and gives nothing for NULL. `what` is for the error. */
bool json_to_datum(Arena *arena, const cJSON *value, const char *what, Bytes *datum, Error *err);
bool json_to_params(Arena *arena, const cJSON *object, const Graph *graph, ActorChange *change,
                    Error *err);
