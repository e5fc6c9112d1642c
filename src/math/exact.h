/* Transcendental functions that give the same bits on every machine, which the C library's do not.
 * They use only correctly rounded operations, and treat special values as C's do. */
#pragma once

#define PI 3.14159265358979323846

double exact_sin(double x);
double exact_cos(double x);
double exact_tan(double x);
double exact_asin(double x);
double exact_acos(double x);
double exact_atan2(double y, double x);
double exact_exp(double x);
double exact_log(double x);

/* For both, a result that a double can hold exactly, such as 10^15 or log2(8), is exact. */
double exact_log_base(double x, double base);
double exact_pow(double x, double y);
