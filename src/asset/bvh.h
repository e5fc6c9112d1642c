/* The reader of BVH motion capture files, and what its parts share. */
#pragma once
#include "base/buffer.h"
#include "model/model.h"

/* Whether `contents` start as a BVH file does. */
bool bvh_is_start(Bytes contents);

/* Fills in the nodes and the one animation of an empty model. */
bool bvh_read(Model *model, Bytes contents, Error *err);

/* Words are separated by white space. A brace or a colon is a word by itself. */
typedef struct {
    const uint8_t *at, *end;
    int line; /* of `at`, from 1 */
} BvhText;

/* Drops a byte-order mark, and turns UTF-16 into UTF-8 in `arena`. */
BvhText bvh_text_open(Arena *arena, Bytes contents);

/* Moves to the next word, and returns false if there is none. */
bool bvh_skip_space(BvhText *text);

/* Whether only white space is left of the line. */
bool bvh_line_is_over(BvhText *text);

/* How many of the lines that are left are not blank. */
int bvh_count_lines(BvhText text);

/* Takes the next word if it is `keyword`, in any case. */
bool bvh_accept(BvhText *text, const char *keyword);
bool bvh_expect(BvhText *text, const char *keyword, Error *err);

/* Fails with the line, what should have come next, and what did. */
bool bvh_unexpected(BvhText *text, const char *wanted, Error *err);

bool bvh_number(BvhText *text, const char *wanted, double *number, Error *err);

/* The words up to a brace or the line's end, with one space between each, as UTF-8. */
const char *bvh_name(BvhText *text, Arena *arena);
