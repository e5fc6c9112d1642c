#include "base/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"
#include "base/hash.h"

static void assert_as_printf_has_it(double value)
{
    char wanted[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(wanted, sizeof wanted, "%.*g", digits, value);
        if (strtod(wanted, NULL) == value)
            break;
    }
    Buffer out = {0};
    decimal_add_double(&out, value);
    assert_string_equal(buffer_text(&out), wanted);
    buffer_free(&out);
}

static void assert_neighbours_too(double value)
{
    assert_as_printf_has_it(nextafter(value, 0));
    assert_as_printf_has_it(value);
    assert_as_printf_has_it(-nextafter(value, INFINITY));
}

TEST(doubles_are_written_as_the_c_library_writes_them)
{
    assert_neighbours_too(0);
    assert_as_printf_has_it(-0.0);
    for (int power = -20; power <= 60; power++) {
        assert_neighbours_too(ldexp(1, power));
        assert_neighbours_too(pow(10, power));
    }
    uint64_t random = 1;
    for (int i = 0; i < 10000; i++) {
        assert_neighbours_too(ldexp(random_next(&random), i % 70 - 14));
        assert_as_printf_has_it(i / 60.0);
        assert_as_printf_has_it(i / 1000.0);
        assert_as_printf_has_it(1e14 + i / 8.0);
    }
}

TEST(integers_are_written_as_the_c_library_writes_them)
{
    for (int shift = 0; shift < 64; shift++) {
        for (int sign = 0; sign < 2; sign++) {
            int64_t value = (sign ? INT64_MIN : INT64_MAX) >> shift;
            char wanted[32];
            snprintf(wanted, sizeof wanted, "%" PRId64, value);
            Buffer out = {0};
            decimal_add_integer(&out, value);
            assert_string_equal(buffer_text(&out), wanted);
            buffer_free(&out);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(doubles_are_written_as_the_c_library_writes_them),
        CASE(integers_are_written_as_the_c_library_writes_them),
    };
    return cmocka_run_group_tests_name("base/decimal", tests, NULL, NULL);
}
