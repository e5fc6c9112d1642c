#include "graph/blend_space.h"

#include <assert.h>
#include <math.h>

#include "base/memory.h"

/* Relative to the lengths involved: thinner triangles are lines, and nearer points are on a circle.
 */
static const double FLATNESS = 1e-7;

typedef struct {
    BlendPoint at;
    int sample;
} Vertex;

typedef struct {
    int corner[3]; /* anticlockwise */
} Triangle;

typedef struct {
    int a, b;
} Edge;

struct BlendSpace {
    const BlendPoint *points;
    int vertex_count, triangle_count, edge_count;
    Vertex *vertices;
    Triangle *triangles;
    Edge *edges; /* the outline, or for points on a line the links between neighbours */
    uint64_t *neighbours;
};

/* Twice the signed area. */
static double area(BlendPoint a, BlendPoint b, BlendPoint c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static double dot_from(BlendPoint origin, BlendPoint a, BlendPoint b)
{
    return (a.x - origin.x) * (b.x - origin.x) + (a.y - origin.y) * (b.y - origin.y);
}

static BlendPoint corner_of(const BlendSpace *space, Triangle triangle, int corner)
{
    return space->vertices[triangle.corner[corner % 3]].at;
}

static bool circle_is_empty(const BlendSpace *space, Triangle triangle)
{
    for (int vertex = 0; vertex < space->vertex_count; vertex++) {
        BlendPoint p = space->vertices[vertex].at;
        double depth = 0, size = 0;
        for (int i = 0; i < 3; i++) {
            BlendPoint a = corner_of(space, triangle, i);
            double term = dot_from(p, a, a) * area(p, corner_of(space, triangle, i + 1),
                                                   corner_of(space, triangle, i + 2));
            depth += term;
            size += fabs(term);
        }
        if (depth > FLATNESS * size)
            return false;
    }
    return true;
}

static bool has_edge_clear_of(const BlendSpace *space, Triangle triangle, Triangle other)
{
    for (int i = 0; i < 3; i++) {
        BlendPoint a = corner_of(space, triangle, i), b = corner_of(space, triangle, i + 1);
        bool clear = true;
        for (int j = 0; j < 3; j++)
            clear &= area(a, b, corner_of(space, other, j)) <= 1e-12 * dot_from(a, b, b);
        if (clear)
            return true;
    }
    return false;
}

/* Four points on a circle offer overlapping triangles; the first found are kept. */
static void try_triangle(BlendSpace *space, int i, int j, int k)
{
    BlendPoint a = space->vertices[i].at, b = space->vertices[j].at, c = space->vertices[k].at;
    double size = area(a, b, c);
    Triangle triangle = {{i, size > 0 ? j : k, size > 0 ? k : j}};
    if (fabs(size) <= FLATNESS * (dot_from(a, b, b) + dot_from(a, c, c)) ||
        !circle_is_empty(space, triangle))
        return;
    for (int other = 0; other < space->triangle_count; other++) {
        if (!has_edge_clear_of(space, triangle, space->triangles[other]) &&
            !has_edge_clear_of(space, space->triangles[other], triangle))
            return;
    }
    if (space->triangle_count < 2 * space->vertex_count)
        space->triangles[space->triangle_count++] = triangle;
}

static int triangles_with(const BlendSpace *space, Edge edge)
{
    int count = 0;
    for (int i = 0; i < space->triangle_count; i++) {
        int shared = 0;
        for (int corner = 0; corner < 3; corner++) {
            int vertex = space->triangles[i].corner[corner];
            shared += vertex == edge.a || vertex == edge.b;
        }
        count += shared == 2;
    }
    return count;
}

static bool is_outline(const BlendSpace *space, Edge edge)
{
    if (space->triangle_count)
        return triangles_with(space, edge) == 1;
    for (int i = 0; i < space->vertex_count; i++) {
        if (dot_from(space->vertices[i].at, space->vertices[edge.a].at,
                     space->vertices[edge.b].at) < 0)
            return false;
    }
    return true;
}

static void link_samples(BlendSpace *space, int a, int b)
{
    space->neighbours[a] |= UINT64_C(1) << b;
    space->neighbours[b] |= UINT64_C(1) << a;
}

static int compare_vertices(const void *left, const void *right)
{
    BlendPoint a = ((const Vertex *)left)->at, b = ((const Vertex *)right)->at;
    return a.x != b.x ? (a.x > b.x) - (a.x < b.x) : (a.y > b.y) - (a.y < b.y);
}

const BlendSpace *blend_space_build(Arena *arena, const BlendPoint *points, int count)
{
    assert(count >= 1 && count <= BLEND_SPACE_MAX_POINTS);
    BlendSpace *space = ARENA_NEW(arena, BlendSpace, 1);
    *space = (BlendSpace){.points = arena_copy(arena, points, sizeof *points * (size_t)count),
                          .vertex_count = count,
                          .vertices = ARENA_NEW(arena, Vertex, count),
                          .triangles = ARENA_NEW(arena, Triangle, 2 * count),
                          .edges = ARENA_NEW(arena, Edge, count * (count - 1) / 2),
                          .neighbours = ARENA_NEW(arena, uint64_t, count)};
    for (int i = 0; i < count; i++)
        space->vertices[i] = (Vertex){points[i], i};
    qsort(space->vertices, (size_t)count, sizeof(Vertex), compare_vertices);

    /* With so few points, trying every triple is quick and has no special cases. */
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            for (int k = j + 1; k < count; k++)
                try_triangle(space, i, j, k);
        }
    }
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            bool outline = is_outline(space, (Edge){i, j});
            if (outline)
                space->edges[space->edge_count++] = (Edge){i, j};
            if (outline || triangles_with(space, (Edge){i, j}))
                link_samples(space, space->vertices[i].sample, space->vertices[j].sample);
        }
    }
    return space;
}

const BlendPoint *blend_space_points(const BlendSpace *space)
{
    return space->points;
}

const uint64_t *blend_space_neighbours(const BlendSpace *space)
{
    return space->neighbours;
}

static bool weigh_inside(const BlendSpace *space, Triangle triangle, BlendPoint at,
                         BlendWeights *weights)
{
    double part[3], whole = 0;
    for (int i = 0; i < 3; i++) {
        part[i] = area(corner_of(space, triangle, i + 1), corner_of(space, triangle, i + 2), at);
        whole += part[i];
    }
    /* The slack keeps a point on a shared edge from falling between its two triangles. */
    if (!(whole > 0) || MIN(MIN(part[0], part[1]), part[2]) < -1e-12 * whole)
        return false;
    weights->count = 3;
    for (int i = 0; i < 3; i++) {
        weights->sample[i] = space->vertices[triangle.corner[i]].sample;
        weights->weight[i] = MAX(part[i], 0) / whole;
    }
    return true;
}

BlendWeights blend_space_weigh(const BlendSpace *space, BlendPoint at)
{
    BlendWeights weights = {1, {space->vertices[0].sample}, {1}};
    for (int i = 0; i < space->triangle_count; i++) {
        if (weigh_inside(space, space->triangles[i], at, &weights))
            return weights;
    }
    double least = INFINITY;
    for (int i = 0; i < space->edge_count; i++) {
        Vertex a = space->vertices[space->edges[i].a], b = space->vertices[space->edges[i].b];
        double t = dot_from(a.at, b.at, at) / MAX(dot_from(a.at, b.at, b.at), 1e-300);
        t = CLAMP(t, 0, 1);
        BlendPoint foot = {a.at.x + (b.at.x - a.at.x) * t, a.at.y + (b.at.y - a.at.y) * t};
        if (dot_from(at, foot, foot) < least) {
            least = dot_from(at, foot, foot);
            weights = (BlendWeights){2, {a.sample, b.sample}, {1 - t, t}};
        }
    }
    return weights;
}
