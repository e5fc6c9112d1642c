/* The body of a frame in the format `json`. */
#pragma once
#include "stream/joint_subset.h"

/* From the member `tick` to the end of the notification. `subsets` has one for each character. */
void json_frame_write(Buffer *out, World *world, const JointSubset *subsets, Actor *const *actors,
                      int count);
