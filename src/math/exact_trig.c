/* The circular functions of math/exact.h: a reduction to a small angle, then Taylor's series. */
#include "math/exact.h"

#include <stdint.h>

#include "base/memory.h"
#include "math/double_double.h"

static const DoubleDouble HALF_PI = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

/* Below this, sin, tan, asin and atan of a number all round to the number. */
static const double TINY = 0x1p-28;

/* An angle as whole quarter turns, and a rest of at most pi/4 either way. */
typedef struct {
    unsigned quarters;
    DoubleDouble rest;
} Reduced;

/* The 64 bits of 2/pi that start `place` >= -64 places after the point. */
static uint64_t two_over_pi_bits(int place)
{
    static const uint64_t words[] = {0x0000000000000000u, 0xa2f9836e4e441529u, 0xfc2757d1f534ddc0u,
                                     0xdb6295993c439041u, 0xfe5163abdebbc561u, 0xb7246e3a424dd2e0u,
                                     0x06492eea09d1921cu, 0xfe1deb1cb129a73eu, 0xe88235f52ebb4484u,
                                     0xe99c7026b45f7e41u, 0x3991d639835339f4u, 0x9c845f8bbdf9283bu,
                                     0x1ff897ffde05980fu, 0xef2f118b5a0a6d1fu, 0x6d367ecf27cb09b7u,
                                     0x4f463f669e5fea2du, 0x7527bac7ebe5f17bu, 0x3d0739f78a5292eau,
                                     0x6bfb5fb11f8d5d08u, 0x56033046fc7b6babu, 0xf0cfbc209af4361du};
    int word = (place + 64) / 64, shift = (place + 64) % 64;
    return shift ? words[word] << shift | words[word + 1] >> (64 - shift) : words[word];
}

/* Cody and Waite's, for an angle below 2^20. The first three parts of pi/2 have 33 bits each, so
 * their multiples are exact. */
static Reduced reduce_by_parts(double angle)
{
    unsigned quarters = (unsigned)(angle * (2 / PI) + 0.5);
    double count = quarters;
    DoubleDouble first = pair_sum(angle - count * 0x1.921fb544p+0, -count * 0x1.0b4611a6p-34);
    DoubleDouble second = pair_sum(first.high, -count * 0x1.3198a2ep-69);
    return (Reduced){
        quarters, pair_sum(second.high, (first.low + second.low) - count * 0x1.b839a252049c1p-104)};
}

/* Multiplies by only those bits of 2/pi that matter modulo 4, so any size of angle is exact. */
__attribute__((noinline)) static Reduced reduce_by_bits(double angle)
{
    int exponent;
    __uint128_t digits = (uint64_t)(frexp(angle, &exponent) * 0x1p53);
    int place = exponent - 53 - 2;
    /* Quarter turns, with 126 bits after the point. */
    __uint128_t turns = (digits * two_over_pi_bits(place) << 64) +
                        digits * two_over_pi_bits(place + 64) +
                        (digits * two_over_pi_bits(place + 128) >> 64);
    __uint128_t quarters = (turns + ((__uint128_t)1 << 125)) >> 126;
    __int128_t rest = (__int128_t)(turns - (quarters << 126));
    double high = (double)rest, low = (double)(rest - (__int128_t)high);
    return (Reduced){(unsigned)quarters,
                     pair_mul((DoubleDouble){high * 0x1p-126, low * 0x1p-126}, HALF_PI)};
}

/* The quick way is not trusted where nearly all cancels, or to choose between two quarters. */
static Reduced reduce(double angle)
{
    if (angle <= PI / 4)
        return (Reduced){0, pair(angle)};
    Reduced quick = angle < 0x1p20 ? reduce_by_parts(angle) : (Reduced){0};
    double size = fabs(quick.rest.high);
    return size > 0x1p-20 && size < 0.785 ? quick : reduce_by_bits(angle);
}

static DoubleDouble small_sin(DoubleDouble x)
{
    static const double terms[] = {
        -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
    double square = x.high * x.high;
    double tail = x.high * square * polynomial(terms, COUNT_OF(terms), square);
    return pair_sum(x.high, tail + x.low * (1 - square / 2));
}

static DoubleDouble small_cos(DoubleDouble x)
{
    static const double terms[] = {
        1.0 / 24,        -1.0 / 720,         1.0 / 40320,          -1.0 / 3628800,
        1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000, -1.0 / 6402373705728000};
    DoubleDouble square = pair_mul(x, x);
    double tail = square.high * square.high * polynomial(terms, COUNT_OF(terms), square.high);
    return pair_add(pair_sum(1, -square.high / 2), pair(tail - square.low / 2));
}

static DoubleDouble sin_after(Reduced angle, unsigned more_quarters)
{
    unsigned quarters = angle.quarters + more_quarters;
    DoubleDouble value = quarters & 1 ? small_cos(angle.rest) : small_sin(angle.rest);
    return quarters & 2 ? pair_negate(value) : value;
}

double exact_sin(double x)
{
    if (!isfinite(x))
        return NAN;
    if (fabs(x) < TINY)
        return x;
    return sin_after(reduce(fabs(x)), x < 0 ? 2 : 0).high;
}

double exact_cos(double x)
{
    return isfinite(x) ? sin_after(reduce(fabs(x)), 1).high : NAN;
}

double exact_tan(double x)
{
    if (!isfinite(x))
        return NAN;
    if (fabs(x) < TINY)
        return x;
    Reduced angle = reduce(fabs(x));
    return pair_div(sin_after(angle, x < 0 ? 2 : 0), sin_after(angle, 1)).high;
}

/* For a slope from 0 to 1: the angle of the nearest quarter, plus the small angle from there. */
static DoubleDouble atan_of_slope(DoubleDouble slope)
{
    static const DoubleDouble atan_of_quarters[] = {{0, 0},
                                                    {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
                                                    {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
                                                    {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
                                                    {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};
    static const double terms[] = {-1.0 / 3, 1.0 / 5,   -1.0 / 7, 1.0 / 9,  -1.0 / 11,
                                   1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19};
    int quarters = (int)floor(slope.high * 4 + 0.5);
    DoubleDouble nearest = pair(quarters / 4.0);
    DoubleDouble x =
        pair_div(pair_sub(slope, nearest), pair_add(pair(1), pair_mul(slope, nearest)));
    double square = x.high * x.high;
    x.low += x.high * square * polynomial(terms, COUNT_OF(terms), square);
    return pair_add(atan_of_quarters[quarters], x);
}

/* The angle of a point with `y` >= 0, whose larger coordinate is near 1. */
static double angle_of_point(DoubleDouble y, DoubleDouble x)
{
    DoubleDouble across = signbit(x.high) ? pair_negate(x) : x;
    DoubleDouble angle = y.high <= across.high
                             ? atan_of_slope(pair_div(y, across))
                             : pair_sub(HALF_PI, atan_of_slope(pair_div(across, y)));
    return signbit(x.high) ? pair_sub(pair_add(HALF_PI, HALF_PI), angle).high : angle.high;
}

double exact_atan2(double y, double x)
{
    if (isnan(x) || isnan(y))
        return NAN;
    if (isinf(x) || isinf(y)) {
        x = copysign(isinf(x) ? 1 : 0, x);
        y = copysign(isinf(y) ? 1 : 0, y);
    }
    if (y == 0)
        return copysign(signbit(x) ? PI : 0, y);
    if (x > 0 && fabs(y) / x < TINY)
        return y / x;
    int exponent;
    frexp(MAX(fabs(x), fabs(y)), &exponent);
    return copysign(angle_of_point(pair(ldexp(fabs(y), -exponent)), pair(ldexp(x, -exponent))), y);
}

/* sqrt(1 - x^2) */
static DoubleDouble other_side(double x)
{
    return pair_sqrt(pair_mul(pair_sum(1, -x), pair_sum(1, x)));
}

double exact_asin(double x)
{
    if (isnan(x) || fabs(x) > 1)
        return NAN;
    return fabs(x) < TINY ? x : copysign(angle_of_point(pair(fabs(x)), other_side(x)), x);
}

double exact_acos(double x)
{
    return fabs(x) <= 1 ? angle_of_point(other_side(x), pair(x)) : NAN;
}
