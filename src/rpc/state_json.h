/* Params and vars, written as JSON. */
#pragma once
#include "world/actor.h"

void json_names(Buffer *out, const char *key, const Names *names);

/* `cells` are the param's own: its value, or what it starts as. */
void json_param(Buffer *out, const char *key, ParamKind kind, const double *cells);

/* `vars`, of an actor or for NULL the world. */
void json_vars(Buffer *out, World *world, Actor *actor);
