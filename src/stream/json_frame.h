/* The body of a frame in the format `json`. Printing its numbers takes dozens of times as long as a
 * tick, so the world only copies the poses, and any thread prints them later, once for all. */
#pragma once
#include "stream/joint_subset.h"

typedef struct JsonFrame JsonFrame;

/* From the member `tick` to the end of the notification. `subsets` has one for each character. It
 * has one reference, and refers to nothing of the world's. */
JsonFrame *json_frame_new(World *world, const JointSubset *subsets, Actor *const *actors,
                          int count);

JsonFrame *json_frame_retain(JsonFrame *frame);
void json_frame_release(JsonFrame *frame);

/* Roughly its length, once it is printed. */
size_t json_frame_size(const JsonFrame *frame);

/* Prints more of it, until that time on clock_now's clock. Returns the text once it is whole, and
 * otherwise nothing. */
Bytes json_frame_print(JsonFrame *frame, uint64_t until);
