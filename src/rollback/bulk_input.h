/* The input that sets the params and transforms of many actors at once. */
#pragma once
#include "world/actor.h"

typedef struct {
    const char *name;
    ParamValue value;
} NamedParam;

typedef struct {
    const NamedParam *items;
    int count;
} NamedParams;

typedef struct {
    uint32_t public_id;
    bool has_position, has_rotation, teleport;
    uint8_t param_count;
} BulkActor;

/* Changes to many actors: all of them are applied, or none. Each actor in turn takes the next
 * entries of `columns` and `numbers`. */
typedef struct {
    NamedParams params; /* their names and kinds; the numbers are not used */
    const BulkActor *actors;
    const uint8_t *columns; /* for each param that an actor sets, its index in `params` */
    const double *numbers;  /* its position, rotation and params, as far as it has them */
    int actor_count, column_count, number_count;
} BulkInput;

bool bulk_input_check(const BulkInput *bulk, World *world, Error *err);
bool bulk_input_apply(const BulkInput *bulk, World *world, Error *err);

/* Puts the actor in front of the message in `err`, or says that there is none. Returns false. */
bool bulk_input_fail_at(World *world, uint32_t public_id, Error *err);
