/* math/wide.h for an OpenCL device, where a work item is one lane. */
#define WIDE_INLINE static inline
#define SHARED __global

/* The headers that follow are C, where these are ordinary names. */
#define constant constant_value
#define global global_value
#define half half_value
#define local local_value
#define private private_value

enum { LANES = 8 };

typedef float Wide;
typedef struct {
    float lane[LANES];
} SharedRow;
#define Row SHARED SharedRow

#define wide(x) ((float)(x))
#define wide_load(row, index) ((row)->lane[index])
#define wide_store(row, index, x) ((row)->lane[index] = (x))
#define wide_sqrt sqrt
#define wide_abs fabs
#define wide_min fmin
#define wide_max fmax
#define wide_flip(x, by) as_float(as_uint(x) ^ (as_uint(by) & 0x80000000u))
#define wide_clamp(x, low, high) fmin(fmax(x, wide(low)), wide(high))
#define wide_if_less(a, b, x, y) ((a) < (b) ? (x) : (y))
#define wide_any_less(a, b) ((a) < (b))
