#include "../check.h"
#include "math/cast_lower_bound.h"
#include "math/convex.h"

static DVec3 random_point(uint64_t *seed, double size)
{
    double x = random_between(seed, -size, size), y = random_between(seed, -size, size);
    return (DVec3){x, y, random_between(seed, -size, size)};
}

/* A sphere, a capsule, a sheared box, or an upright one whose faces are parallel to others'. */
static Convex random_shape(uint64_t *seed)
{
    int kind = (int)random_between(seed, 0, 4);
    Convex shape = {random_point(seed, 1), .axis_count = kind < 2 ? kind : 3};
    shape.radius = kind < 2 ? random_between(seed, 0, 0.3) : 0;
    for (int i = 0; i < shape.axis_count; i++) {
        DVec3 axis = random_point(seed, 0.6);
        shape.axes[i] =
            kind < 3 ? axis : (DVec3){axis.x * (i == 0), axis.y * (i == 1), axis.z * (i == 2)};
    }
    return shape;
}

/* By descent along one axis at a time, which can only say too much. */
static double distance_by_descent(const Convex *a, const Convex *b)
{
    DVec3 between = point_sub(a->centre, b->centre);
    double parts[6] = {0};
    for (int pass = 0; pass < 3000; pass++) {
        for (int i = 0; i < a->axis_count + b->axis_count; i++) {
            DVec3 axis = i < a->axis_count ? a->axes[i] : b->axes[i - a->axis_count];
            double best = parts[i] - point_dot(between, axis) / point_dot(axis, axis);
            best = CLAMP(best, -1, 1);
            between = point_add_scaled(between, axis, best - parts[i]);
            parts[i] = best;
        }
    }
    return point_length(between) - a->radius - b->radius;
}

/* Between two planes across `normal`, which can only say too little. */
static double distance_across(const Convex *a, const Convex *b, DVec3 normal)
{
    double gap = point_dot(point_sub(a->centre, b->centre), normal) - a->radius - b->radius;
    for (int i = 0; i < 3; i++)
        gap -= fabs(point_dot(a->axes[i], normal)) + fabs(point_dot(b->axes[i], normal));
    return gap;
}

TEST(a_gap_lies_between_what_descent_and_a_separating_plane_give)
{
    uint64_t seed = 1;
    int apart = 0;
    for (int i = 0; i < 500; i++) {
        Convex a = random_shape(&seed), b = random_shape(&seed);
        Separation gap = convex_gap(&a, &b);
        double most = distance_by_descent(&a, &b);
        assert_true(gap.distance <= most + 1e-9);
        assert_near(gap.distance, most, 1e-4);
        if (gap.distance > 1e-6)
            assert_near(distance_across(&a, &b, gap.normal), gap.distance, 1e-7);
        apart += gap.distance > 0;
    }
    assert_in_range(apart, 250, 480);
}

static double gap_at(const Convex a[2], const Convex b[2], double t)
{
    Convex shapes[2] = {a[0], b[0]};
    for (int i = 0; i < 2; i++) {
        const Convex *ends = i ? b : a;
        shapes[i].centre = point_lerp(ends[0].centre, ends[1].centre, t);
        for (int axis = 0; axis < 3; axis++)
            shapes[i].axes[axis] = point_lerp(ends[0].axes[axis], ends[1].axes[axis], t);
    }
    return convex_gap(&shapes[0], &shapes[1]).distance;
}

static Convex disturbed(Convex shape, uint64_t *seed)
{
    shape.centre = random_point(seed, 1);
    for (int i = 0; i < shape.axis_count; i++)
        shape.axes[i] = point_add_scaled(shape.axes[i], random_point(seed, 0.2), 1);
    return shape;
}

TEST(moving_shapes_meet_when_they_touch_and_never_later)
{
    uint64_t seed = 2;
    int met = 0;
    for (int i = 0; i < 500; i++) {
        Convex a[2] = {random_shape(&seed)}, b[2] = {random_shape(&seed)};
        a[1] = disturbed(a[0], &seed);
        b[1] = disturbed(b[0], &seed);
        Separation contact;
        double t = convex_meet(a, b, 1e-4, &contact);
        assert_true(t < 0 || gap_at(a, b, t) <= 1e-4);
        for (int step = 0; step <= 100 && (t < 0 || step < 100 * t); step++)
            assert_true(gap_at(a, b, step / 100.0) > 0);
        met += t > 0;
    }
    assert_in_range(met, 100, 400);
}

TEST(a_ray_meets_a_box_of_no_thickness_and_one_along_its_face_does_not)
{
    Convex sheet = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}, .axis_count = 3};
    Separation contact;
    Convex above = {.centre = {-2.5, 0.5, 4}}, beside = {.centre = {-5, 0, 1e-6}};
    assert_near(convex_cast(&above, (DVec3){0.6, 0, -0.8}, 10, &sheet, 1e-8, &contact), 5, 1e-8);
    assert_near(contact.normal.z, 1, 1e-9);
    assert_true(convex_cast(&beside, (DVec3){1, 0, 0}, 10, &sheet, 1e-8, &contact) < 0);
}

TEST(a_cast_lower_bound_never_passes_a_contact_and_mostly_ends_just_short_of_it)
{
    uint64_t seed = 5;
    int hits = 0, close = 0;
    for (int i = 0; i < 20000; i++) {
        Convex shape = random_shape(&seed);
        Convex probe = {random_point(&seed, 3), .radius = i % 2 ? 0.2 : 0};
        DVec3 way = point_sub(random_point(&seed, 1), probe.centre);
        way = i % 16 == 0 && shape.axis_count ? shape.axes[0] : way;
        way = point_scale(way, 1 / point_length(way));
        Separation contact;
        double distance = convex_cast(&probe, way, 100, &shape, 1e-8, &contact);
        if (distance < 0)
            continue;
        double start = cast_lower_bound(&probe, way, &shape);
        assert_true(start >= 0 && start <= distance);
        hits += shape.axis_count <= 1;
        close += shape.axis_count <= 1 && distance - start < 1e-3;
    }
    assert_true(hits > 500 && close > 0.95 * hits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_gap_lies_between_what_descent_and_a_separating_plane_give),
        CASE(moving_shapes_meet_when_they_touch_and_never_later),
        CASE(a_ray_meets_a_box_of_no_thickness_and_one_along_its_face_does_not),
        CASE(a_cast_lower_bound_never_passes_a_contact_and_mostly_ends_just_short_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
