/* Tries each shape of curve with the coarsest step that keeps it in bounds, and keeps the cheapest.
 */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "pack/pack_coder.h"
#include "pack/pack_curve.h"

/* The ends are weighted so heavily that they are met, which keeps a loop closed. The ridge keeps a
 * point that few frames touch from diverging. */
static const double END_WEIGHT = 1e6, RIDGE = 1e-10;

/* How many steps are tried for a spline, from the coarsest that could do. */
enum { STEPS_TRIED = 14 };

/* What least squares needs for one shape, whatever the values. */
typedef struct {
    int count;
    SplineWeights *frames;
    double (*factor)[4]; /* Cholesky's of the normal matrix: [i][k] is row i, column i - k */
} Basis;

struct Fitter {
    Arena *arena;
    int frame_count, shape_count;
    Basis bases[CURVE_SHAPES];
    double *controls;
    int32_t *trial;
};

Fitter *fitter_new(Arena *arena, int frame_count, bool splines)
{
    Fitter *fitter = ARENA_NEW(arena, Fitter, 1);
    *fitter = (Fitter){arena, frame_count, splines ? CURVE_SHAPES : CURVE_FIRST_SPLINE,
                       .controls = ARENA_TAKE(arena, double, frame_count),
                       .trial = ARENA_TAKE(arena, int32_t, frame_count)};
    return fitter;
}

static double frame_weight(const Fitter *fitter, int frame)
{
    return frame == 0 || frame == fitter->frame_count - 1 ? END_WEIGHT : 1;
}

static void factorise(double (*band)[4], int count)
{
    for (int row = 0; row < count; row++) {
        for (int k = MIN(row, 3); k >= 0; k--) {
            double rest = band[row][k];
            for (int further = k + 1; further <= MIN(row, 3); further++)
                rest -= band[row][further] * band[row - k][further - k];
            band[row][k] = k ? rest / band[row - k][0] : sqrt(fmax(rest, 0) + RIDGE);
        }
    }
}

static const Basis *basis_of(Fitter *fitter, int shape)
{
    Basis *basis = &fitter->bases[shape];
    if (basis->count)
        return basis;
    basis->count = curve_point_count(shape, fitter->frame_count);
    basis->frames = ARENA_TAKE(fitter->arena, SplineWeights, fitter->frame_count);
    basis->factor = arena_zeroed(fitter->arena, sizeof *basis->factor * (size_t)basis->count);
    for (int frame = 0; frame < fitter->frame_count; frame++) {
        SplineWeights at = basis->frames[frame] =
            spline_weigh(basis->count, frame, fitter->frame_count);
        for (int i = 0; i < 4; i++) {
            for (int k = 0; k <= i; k++)
                basis->factor[at.first + i][k] +=
                    frame_weight(fitter, frame) * at.weights[i] * at.weights[i - k];
        }
    }
    factorise(basis->factor, basis->count);
    return basis;
}

static void solve_controls(const Fitter *fitter, const Basis *basis, const double *values)
{
    double *x = memset(fitter->controls, 0, sizeof *x * (size_t)basis->count);
    for (int frame = 0; frame < fitter->frame_count; frame++) {
        const SplineWeights *at = &basis->frames[frame];
        for (int i = 0; i < 4; i++)
            x[at->first + i] += frame_weight(fitter, frame) * at->weights[i] * values[frame];
    }
    for (int row = 0; row < basis->count; row++) {
        for (int k = 1; k <= MIN(row, 3); k++)
            x[row] -= basis->factor[row][k] * x[row - k];
        x[row] /= basis->factor[row][0];
    }
    for (int row = basis->count - 1; row >= 0; row--) {
        for (int k = 1; k <= 3 && row + k < basis->count; k++)
            x[row] -= basis->factor[row + k][k] * x[row + k];
        x[row] /= basis->factor[row][0];
    }
    x[0] = values[0];
    x[basis->count - 1] = values[fitter->frame_count - 1];
}

/* The coarsest step that is no larger than `size`. */
static int step_within(double size)
{
    int exponent;
    frexp(size, &exponent);
    int step = size > 0 ? CLAMP(4 * exponent, FINEST_STEP, COARSEST_STEP) : FINEST_STEP;
    while (step > FINEST_STEP && curve_step_size(step) > size)
        step--;
    return step;
}

static bool round_points(const double *exact, int count, Curve *curve)
{
    double per_step = 1 / curve_step_size(curve->step);
    for (int i = 0; i < count; i++) {
        double point = floor(exact[i] * per_step + 0.5);
        if (!(fabs(point) <= MAX_POINT))
            return false;
        curve->points[i] = (int32_t)point;
    }
    return true;
}

static bool spline_follows(const Fitter *fitter, const Curve *curve, const double *values,
                           double tolerance)
{
    const SplineWeights *frames = fitter->bases[curve->shape].frames;
    double step = curve_step_size(curve->step);
    for (int frame = 0; frame < fitter->frame_count; frame++) {
        if (fabs(spline_value(&frames[frame], curve->points) * step - values[frame]) > tolerance)
            return false;
    }
    return true;
}

static bool fit_spline(Fitter *fitter, const double *values, double tolerance, Curve *curve)
{
    const Basis *basis = basis_of(fitter, curve->shape);
    solve_controls(fitter, basis, values);
    int coarsest = step_within(3 * tolerance);
    for (curve->step = coarsest; curve->step > MAX(coarsest - STEPS_TRIED, FINEST_STEP);
         curve->step--) {
        if (round_points(fitter->controls, basis->count, curve) &&
            spline_follows(fitter, curve, values, tolerance))
            return true;
    }
    return false;
}

/* Sets the order that leaves the least to code, and returns about how many bits that is. */
static int64_t choose_order(Curve *curve, int count)
{
    int64_t least = INT64_MAX;
    for (int order = 1; order <= HIGHEST_ORDER; order++) {
        int64_t bits = 0;
        for (int i = 0; i < count; i++) {
            int64_t surprise = curve->points[i] - curve_predict(curve->points, i, order);
            bits += 1 + bit_length(2 * (uint64_t)llabs(surprise));
        }
        if (bits < least) {
            least = bits;
            curve->order = order;
        }
    }
    return least;
}

static void try_splines(Fitter *fitter, const double *values, double tolerance, Curve *best)
{
    int64_t least = choose_order(best, fitter->frame_count);
    for (int shape = CURVE_FIRST_SPLINE, misses = 0; shape < fitter->shape_count && misses < 2;
         shape++) {
        int count = curve_point_count(shape, fitter->frame_count);
        Curve trial = {shape, .points = fitter->trial};
        if (count >= fitter->frame_count)
            continue;
        if (!fit_spline(fitter, values, tolerance, &trial)) {
            misses++;
            continue;
        }
        int64_t bits = choose_order(&trial, count);
        if (bits < least) {
            least = bits;
            trial.points = memcpy(best->points, trial.points, sizeof(int32_t) * (size_t)count);
            *best = trial;
        }
    }
}

void fitter_fit(Fitter *fitter, const double *values, double tolerance, Curve *curve)
{
    double low = values[0], high = values[0];
    for (int frame = 1; frame < fitter->frame_count; frame++) {
        low = MIN(low, values[frame]);
        high = MAX(high, values[frame]);
    }
    double largest = MAX(-low, high), middle = (low + high) / 2, swing = high - middle;
    tolerance = MAX(tolerance, 4 * largest / MAX_POINT);
    *curve = (Curve){CURVE_ZERO, .order = 1, .points = curve->points};
    if (largest <= tolerance)
        return;
    curve->shape = CURVE_CONSTANT;
    curve->step = step_within((tolerance - swing) / 2);
    if (swing < tolerance && round_points(&middle, 1, curve))
        return;
    curve->shape = CURVE_FRAMES;
    curve->step = step_within(2 * tolerance);
    round_points(values, fitter->frame_count, curve);
    try_splines(fitter, values, tolerance, curve);
}
