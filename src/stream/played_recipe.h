/* What the encoder of recipes is told of an actor. */
#pragma once
#include "wire/encoder.h"
#include "world/world.h"

/* Has the world keep, from now on, what only recipes need of the actor's character. */
void actor_prepare_recipe(Actor *actor);

RecipeReader actor_played_recipe;
