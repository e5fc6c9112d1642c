/* Four floats of one thing, such as a quaternion, in whatever vectors the compiler has. Operations
 * are lane by lane, and round as they would one at a time. */
#pragma once

typedef float Float4 __attribute__((vector_size(16)));

#define FLOAT4_PICK(four, a, b, c, d) ((Float4){(four)[a], (four)[b], (four)[c], (four)[d]})
