/* Reads the args by which subscriptions and views choose actors. */
#pragma once
#include "rpc/method.h"
#include "stream/selection.h"

/* An array of strings, sorted and without repeats, in the call's scratch memory. NULL if the arg is
 * absent. */
const Names *call_sorted_names(const Call *call, const char *arg);

/* The same, for names that an actor could have. */
bool call_actor_names(Call *call, const char *arg, const Names **names);

/* Reads `near` and `tiers`. One that is absent leaves its part of the selection as it is. */
bool call_near_and_tiers(Call *call, Selection *selection);

/* Whether a precision is one that may be asked for. */
bool check_precision(double precision, Error *err);
