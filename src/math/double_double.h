/* Numbers of about 104 bits, each the sum of two doubles. They carry the intermediate results of
 * math/exact.h. Magnitudes must stay between about 1e-280 and 1e280. */
#pragma once
#include <math.h>

typedef struct {
    double high, low; /* `high` is the whole number, rounded */
} DoubleDouble;

static inline DoubleDouble pair(double x)
{
    return (DoubleDouble){x, 0};
}

static inline DoubleDouble pair_negate(DoubleDouble a)
{
    return (DoubleDouble){-a.high, -a.low};
}

/* a + b, without rounding. */
static inline DoubleDouble pair_sum(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return (DoubleDouble){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* The leading 26 bits, so that products of halves are exact without a fused multiply. */
static inline double upper_half(double x)
{
    double spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

/* a * b, without rounding. */
static inline DoubleDouble pair_product(double a, double b)
{
    double a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1, product = a * b;
    return (DoubleDouble){product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
}

static inline DoubleDouble pair_add(DoubleDouble a, DoubleDouble b)
{
    DoubleDouble sum = pair_sum(a.high, b.high);
    return pair_sum(sum.high, sum.low + (a.low + b.low));
}

static inline DoubleDouble pair_sub(DoubleDouble a, DoubleDouble b)
{
    return pair_add(a, pair_negate(b));
}

static inline DoubleDouble pair_mul(DoubleDouble a, DoubleDouble b)
{
    DoubleDouble product = pair_product(a.high, b.high);
    return pair_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static inline DoubleDouble pair_div(DoubleDouble a, DoubleDouble b)
{
    double quotient = a.high / b.high;
    return pair_sum(quotient, pair_sub(a, pair_mul(b, pair(quotient))).high / b.high);
}

static inline DoubleDouble pair_sqrt(DoubleDouble a)
{
    double root = sqrt(a.high);
    if (root == 0)
        return pair(0);
    return pair_sum(root, pair_sub(a, pair_product(root, root)).high / (2 * root));
}

/* terms[0] + terms[1] x + terms[2] x^2..., for the tail of a series, where doubles are enough. */
static inline double polynomial(const double *terms, int count, double x)
{
    double sum = 0;
    for (int i = count - 1; i >= 0; i--)
        sum = terms[i] + x * sum;
    return sum;
}
