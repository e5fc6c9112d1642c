/* Four floats of one thing, such as a quaternion, in whatever vectors the compiler has. Operations
 * are lane by lane, and round as they would one at a time. */
#pragma once

typedef float Four __attribute__((vector_size(16)));

#define FOUR_PICK(four, a, b, c, d) ((Four){(four)[a], (four)[b], (four)[c], (four)[d]})
