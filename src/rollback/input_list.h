/* Inputs that are kept to be applied later, or again. All zeroes is an empty list. */
#pragma once
#include "rollback/input.h"

typedef struct {
    int64_t tick;
    size_t size;  /* what it counts for in the limits */
    Input *input; /* one allocation, with all that it points to */
} KeptInput;

typedef struct {
    LIST(KeptInput) kept; /* in order of arrival */
    size_t bytes;         /* the sum of their sizes */
} InputList;

/* Adds a deep copy. */
void input_list_add(InputList *list, int64_t tick, const Input *input);

/* Replaces the contents of `to` with deep copies. */
void input_list_copy(InputList *to, const InputList *from);

/* Moves those of one tick to the end of `to`. */
void input_list_move(InputList *list, int64_t tick, InputList *to);

/* Applies those of the world's tick. They have been answered already, so a failure raises the event
 * input.failed. */
void input_list_apply(const InputList *list, World *world);

/* Leaves it empty. */
void input_list_free(InputList *list);
