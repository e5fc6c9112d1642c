/* Four floats of one thing, such as a quaternion, in whatever vectors the compiler has. Operations
 * are lane by lane, and round as they would one at a time. */
#pragma once

typedef float Float4 __attribute__((vector_size(16)));

/* For memory that is aligned only as floats are. */
typedef float PackedFloat4 __attribute__((vector_size(16), aligned(4)));

#define FLOAT4_PICK(four, a, b, c, d) ((Float4){(four)[a], (four)[b], (four)[c], (four)[d]})

/* `four`, negated where the sign bit of `by` is set. `by` is otherwise zero. */
static inline Float4 float4_flip(Float4 four, Float4 by)
{
    typedef int Bits __attribute__((vector_size(16)));
    return (Float4)((Bits)four ^ (Bits)by);
}

/* Half of them, in doubles. */
typedef double Double2 __attribute__((vector_size(16)));

static inline Double2 float4_low(Float4 four)
{
    return (Double2){four[0], four[1]};
}

static inline Double2 float4_high(Float4 four)
{
    return float4_low(FLOAT4_PICK(four, 2, 3, 2, 3));
}

static inline Float4 float4_join(Double2 low, Double2 high)
{
    return (Float4){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}
