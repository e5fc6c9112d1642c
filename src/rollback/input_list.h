/* Inputs that are kept to be applied later, or again. All zeroes is an empty list. */
#pragma once
#include "rollback/input.h"

typedef struct {
    size_t size;  /* the memory that it takes, which counts in the limits */
    Input *input; /* one allocation, with all that it points to */
} KeptInput;

/* Those of one tick. */
typedef struct {
    LIST(KeptInput) kept; /* in order of arrival */
    size_t bytes;         /* the sum of their sizes */
} InputList;

/* Makes a deep copy. */
KeptInput input_keep(const Input *input);

/* Takes ownership of it. */
void input_list_add(InputList *list, KeptInput kept);

/* They have been answered already, so a failure raises the event input.failed. A world that holds a
 * subset takes only what is for its members. */
void input_list_apply(const InputList *list, World *world);

/* Leaves it empty. */
void input_list_free(InputList *list);
