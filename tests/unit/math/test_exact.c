/* The reference is the C library's long double, which has 11 or more bits to spare. */
#include "math/exact.h"

#include <float.h>

#include "../check.h"
#include "math/simd.h"

enum { TRIALS = 20000 };
static const double MAX_ULPS = 1.5;

static double ulps(double got, long double wanted)
{
    double rounded = (double)wanted;
    if (got == rounded && !isnormal(rounded))
        return 0;
    return (double)(fabsl(got - wanted) / ldexpl(1, ilogb(rounded) - (DBL_MANT_DIG - 1)));
}

/* Positive, and spread evenly over the exponents between the two. */
static double random_size(uint64_t *seed, int least, int most)
{
    double mantissa = random_between(seed, 1, 2);
    return ldexp(mantissa, (int)floor(random_between(seed, least, most)));
}

static double random_signed(uint64_t *seed, int least, int most)
{
    double size = random_size(seed, least, most);
    return random_next(seed) < 0.5 ? -size : size;
}

static const struct {
    const char *name;
    double (*exact)(double);
    long double (*reference)(long double);
    int least, most; /* exponents of the arguments */
} FUNCTIONS[] = {
    {"sin", exact_sin, sinl, -3, 8},    {"sin", exact_sin, sinl, -40, 1024},
    {"cos", exact_cos, cosl, -3, 8},    {"cos", exact_cos, cosl, -40, 1024},
    {"tan", exact_tan, tanl, -3, 8},    {"tan", exact_tan, tanl, -40, 1024},
    {"asin", exact_asin, asinl, -2, 0}, {"asin", exact_asin, asinl, -40, 0},
    {"acos", exact_acos, acosl, -2, 0}, {"acos", exact_acos, acosl, -60, 0},
    {"exp", exact_exp, expl, -3, 9},    {"exp", exact_exp, expl, -60, 0},
    {"log", exact_log, logl, -1, 1},    {"log", exact_log, logl, -1022, 1024},
};

TEST(functions_of_one_argument_are_accurate)
{
    uint64_t seed = 1;
    for (int f = 0; f < COUNT_OF(FUNCTIONS); f++) {
        for (int i = 0; i < TRIALS; i++) {
            double x = random_signed(&seed, FUNCTIONS[f].least, FUNCTIONS[f].most);
            x = FUNCTIONS[f].exact == exact_log ? fabs(x) : x;
            double error = ulps(FUNCTIONS[f].exact(x), FUNCTIONS[f].reference(x));
            if (!(error <= MAX_ULPS))
                fail_msg("%s(%a) is %g ulps off", FUNCTIONS[f].name, x, error);
        }
    }
}

TEST(cancellation_costs_nothing)
{
    /* No double is nearer to a multiple of pi/2. */
    double hardest = ldexp(6381956970095103, 797);
    assert_near(ulps(exact_cos(hardest), cosl(hardest)), 0, MAX_ULPS);
    for (int i = 1; i < 1000; i++) {
        double near_one = 1 - i * DBL_EPSILON;
        assert_near(ulps(exact_sin(i * PI), sinl(i * PI)), 0, MAX_ULPS);
        assert_near(ulps(exact_tan(i * PI / 2), tanl(i * PI / 2)), 0, MAX_ULPS);
        assert_near(ulps(exact_acos(near_one), acosl(near_one)), 0, MAX_ULPS);
        assert_near(ulps(exact_log(near_one), logl(near_one)), 0, MAX_ULPS);
    }
}

TEST(functions_of_two_arguments_are_accurate)
{
    uint64_t seed = 2;
    for (int i = 0; i < TRIALS; i++) {
        int range = i % 2 ? 2 : 500;
        double x = random_signed(&seed, -range, range), y = random_signed(&seed, -range, range);
        double base = fabs(x), power = random_between(&seed, -700, 700) / log(base);
        double whole = floor(random_between(&seed, -70, 70)), small = random_signed(&seed, -8, 8);
        assert_near(ulps(exact_atan2(y, x), atan2l(y, x)), 0, MAX_ULPS);
        assert_near(ulps(exact_pow(base, power), powl(base, power)), 0, MAX_ULPS);
        assert_near(ulps(exact_pow(small, whole), powl(small, whole)), 0, MAX_ULPS);
        assert_near(ulps(exact_log_base(fabs(y), base), logl(fabs(y)) / logl(base)), 0, MAX_ULPS);
    }
}

TEST(results_that_a_double_can_hold_are_exact)
{
    for (int base = 2; base < 100; base++) {
        double power = base;
        for (int n = 1; power < 0x1p53; n++, power *= base) {
            assert_near(exact_pow(base, n), power, 0);
            assert_near(exact_pow(base * base, n / 2.0), power, 0);
            assert_near(exact_log_base(power, base), n, 0);
        }
    }
    for (int n = -1022; n < 1024; n++) {
        assert_near(exact_pow(2, n), ldexp(1, n), 0);
        assert_near(exact_log_base(ldexp(1, n), 2), n, 0);
    }
    assert_near(exact_pow(10, -3), 0.001, 0);
    assert_near(exact_pow(10, 23), 1e23, 0);
}

TEST(squares_and_roots_round_like_the_operators)
{
    uint64_t seed = 3;
    for (int i = 0; i < TRIALS; i++) {
        double x = random_size(&seed, -400, 400);
        assert_near(exact_pow(-x, 2), x * x, 0);
        assert_near(exact_pow(x, 0.5), sqrt(x), 0);
    }
}

static void assert_like_c(const char *name, double x, double y, double got, long double wanted)
{
    bool same = isnan(wanted) ? isnan(got) && !signbit(got)
                              : !signbit(got) == !signbit(wanted) && ulps(got, wanted) <= MAX_ULPS;
    if (!same)
        fail_msg("%s of %g, %g is %g, not %Lg", name, x, y, got, wanted);
}

TEST(special_values_are_as_in_c)
{
    static const double sizes[] = {0, 1e-150, 0.5, 1, 2, 3, 2.5, 1001, 1e150, INFINITY, NAN};
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        double x = i % 2 ? -sizes[i / 2] : sizes[i / 2];
        for (int f = 0; f < COUNT_OF(FUNCTIONS); f++)
            assert_like_c(FUNCTIONS[f].name, x, 0, FUNCTIONS[f].exact(x),
                          FUNCTIONS[f].reference(x));
        for (int j = 0; j < 2 * COUNT_OF(sizes); j++) {
            double y = j % 2 ? -sizes[j / 2] : sizes[j / 2];
            assert_like_c("pow", x, y, exact_pow(x, y), powl(x, y));
            assert_like_c("atan2", x, y, exact_atan2(x, y), atan2l(x, y));
            assert_like_c("log", x, y, exact_log_base(x, y), logl(x) / logl(y));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(functions_of_one_argument_are_accurate),
        CASE(cancellation_costs_nothing),
        CASE(functions_of_two_arguments_are_accurate),
        CASE(results_that_a_double_can_hold_are_exact),
        CASE(squares_and_roots_round_like_the_operators),
        CASE(special_values_are_as_in_c),
    };
    return cmocka_run_group_tests_name("math/exact", tests, NULL, NULL);
}
