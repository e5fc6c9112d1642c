/* The exponentials and logarithms of math/exact.h. They keep several bits more than a double until
 * the last rounding, which is why a result that a double can hold comes out exact. */
#include "math/exact.h"

#include <stdbool.h>

#include "base/memory.h"
#include "math/double_double.h"

static const DoubleDouble LOG_OF_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

/* exp() of more than this overflows, and of less than its negation is 0. */
static const double EXP_RANGE = 750;

enum { MAX_MULTIPLICATIONS = 64 };

static double exp_of_pair(DoubleDouble x)
{
    static const double terms[] = {
        1.0 / 6,          1.0 / 24,          1.0 / 120,          1.0 / 720,      1.0 / 5040,
        1.0 / 40320,      1.0 / 362880,      1.0 / 3628800,      1.0 / 39916800, 1.0 / 479001600,
        1.0 / 6227020800, 1.0 / 87178291200, 1.0 / 1307674368000};
    double doublings = floor(x.high / LOG_OF_2.high + 0.5);
    DoubleDouble rest = pair_sub(x, pair_mul(LOG_OF_2, pair(doublings)));
    DoubleDouble factor = pair_sum(0.5, rest.high * polynomial(terms, COUNT_OF(terms), rest.high));
    factor = pair_add(pair(1), pair_mul(rest, factor));
    return ldexp(pair_add(pair(1), pair_mul(rest, factor)).high, (int)doublings);
}

double exact_exp(double x)
{
    if (isnan(x))
        return NAN;
    return exp_of_pair(pair(CLAMP(x, -EXP_RANGE, EXP_RANGE)));
}

/* For finite x > 0. With s = (m - 1) / (m + 1), log m is 2 (s + s^3/3 + s^5/5...). */
static DoubleDouble log_as_pair(double x)
{
    static const double tail[] = {1.0 / 9,  1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17,
                                  1.0 / 19, 1.0 / 21, 1.0 / 23, 1.0 / 25, 1.0 / 27};
    int exponent;
    double mantissa = frexp(x, &exponent);
    if (mantissa * mantissa < 0.5) {
        mantissa *= 2;
        exponent--;
    }
    DoubleDouble s = pair_div(pair(mantissa - 1), pair_sum(mantissa, 1)), square = pair_mul(s, s);
    DoubleDouble series = pair(polynomial(tail, COUNT_OF(tail), square.high));
    for (int divisor = 7; divisor > 0; divisor -= 2)
        series = pair_add(pair_div(pair(1), pair(divisor)), pair_mul(square, series));
    return pair_add(pair_mul(LOG_OF_2, pair(exponent)), pair_mul(pair_add(s, s), series));
}

static bool has_finite_log(double x)
{
    return x > 0 && isfinite(x);
}

double exact_log(double x)
{
    if (has_finite_log(x))
        return log_as_pair(x).high;
    return x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
}

double exact_log_base(double x, double base)
{
    if (has_finite_log(x) && has_finite_log(base) && x != 1 && base != 1)
        return pair_div(log_as_pair(x), log_as_pair(base)).high;
    double quotient = exact_log(x) / exact_log(base);
    /* Processors differ in the sign of the NaN that they make. */
    return isnan(quotient) ? NAN : quotient;
}

/* Quicker than logarithms, and it rounds ties such as 10^23 as a parser does. */
static double whole_power(double x, int power)
{
    int exponent;
    DoubleDouble base = pair(frexp(x, &exponent)), product = pair(1);
    for (int left = abs(power); left; left /= 2) {
        if (left % 2)
            product = pair_mul(product, base);
        base = pair_mul(base, base);
    }
    return ldexp(power < 0 ? pair_div(pair(1), product).high : product.high, exponent * power);
}

/* For x >= 0 and y other than 0. */
static double unsigned_power(double x, double y)
{
    if (x == 1)
        return 1;
    if (!has_finite_log(x) || isinf(y))
        return (x > 1) == (y > 0) ? INFINITY : 0;
    if (y == 0.5)
        return sqrt(x);
    if (y == floor(y) && fabs(y) <= MAX_MULTIPLICATIONS)
        return whole_power(x, (int)y);
    DoubleDouble logarithm = log_as_pair(x);
    if (fabs(logarithm.high * y) > EXP_RANGE)
        return logarithm.high * y > 0 ? INFINITY : 0;
    return exp_of_pair(pair_mul(logarithm, pair(y)));
}

double exact_pow(double x, double y)
{
    if (y == 0 || x == 1)
        return 1;
    bool whole = y == floor(y);
    if (isnan(x) || isnan(y) || (x < 0 && isfinite(x) && !whole))
        return NAN;
    if (y == 2)
        return x * x;
    bool odd = whole && y / 2 != floor(y / 2);
    double size = unsigned_power(fabs(x), y);
    return odd ? copysign(size, x) : size;
}
