#include "pack/pack_curve.h"

#include <math.h>

#include "base/memory.h"

int curve_point_count(int shape, int frame_count)
{
    static const int half_frames_per_span[CURVE_SHAPES - CURVE_FIRST_SPLINE] = {
        3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64};
    if (shape < CURVE_FIRST_SPLINE)
        return shape == CURVE_FRAMES ? frame_count : shape == CURVE_CONSTANT;
    int span = half_frames_per_span[shape - CURVE_FIRST_SPLINE];
    return (2 * (frame_count - 1) + span - 1) / span + 3;
}

double curve_step_size(int step)
{
    static const double quarters[] = {1, 1.189207115002721, 1.4142135623730951, 1.681792830507429};
    int above_finest = step - FINEST_STEP;
    return ldexp(quarters[above_finest % 4], above_finest / 4 + FINEST_STEP / 4);
}

int64_t curve_predict(const int32_t *points, int index, int order)
{
    const int32_t *at = points + index;
    switch (MIN(index, order)) {
    case 0:
        return 0;
    case 1:
        return at[-1];
    case 2:
        return 2 * (int64_t)at[-1] - at[-2];
    default:
        return 3 * ((int64_t)at[-1] - at[-2]) + at[-3];
    }
}

/* The Cox-de Boor recurrence, over knots at the whole numbers with the two ends repeated. */
SplineWeights spline_weigh(int point_count, int frame, int frame_count)
{
    int spans = point_count - 3;
    double place = (double)frame * spans / (frame_count - 1);
    SplineWeights at = {MIN((int)place, spans - 1), {1}};
    for (int degree = 1; degree <= 3; degree++) {
        double carried = 0;
        for (int i = 0; i < degree; i++) {
            double left = MAX(at.first + i + 1 - degree, 0), right = MIN(at.first + i + 1, spans);
            double onward = at.weights[i] * ((place - left) / (right - left));
            at.weights[i] = carried + (at.weights[i] - onward);
            carried = onward;
        }
        at.weights[degree] = carried;
    }
    return at;
}

double curve_value(const Curve *curve, int frame, int frame_count)
{
    if (curve->shape == CURVE_ZERO)
        return 0;
    double step = curve_step_size(curve->step);
    if (curve->shape < CURVE_FIRST_SPLINE)
        return curve->points[curve->shape == CURVE_FRAMES ? frame : 0] * step;
    SplineWeights at =
        spline_weigh(curve_point_count(curve->shape, frame_count), frame, frame_count);
    return spline_value(&at, curve->points) * step;
}
