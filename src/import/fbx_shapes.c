#include "import/fbx_shapes.h"

#include "base/memory.h"
#include "derive/clip_edit.h"

static const double TICKS_PER_SECOND = 46186158000;

static bool keep_shape(Arena *arena, FbxArray indexes, FbxArray vertices, int point_count,
                       BlendShape *shape, Error *err)
{
    if (vertices.count != 3 * indexes.count)
        return FAIL(err, "has %zu Indexes, but %zu numbers in Vertices", indexes.count,
                    vertices.count);
    int *points = ARENA_TAKE(arena, int, indexes.count);
    Vec3 *offsets = ARENA_TAKE(arena, Vec3, indexes.count);
    shape->points = points;
    shape->offsets = offsets;
    for (size_t i = 0; i < indexes.count; i++) {
        const double *v = vertices.items + 3 * i;
        if (indexes.items[i] < 0 || indexes.items[i] >= point_count)
            return FAIL(err, "Indexes: has %.0f, but the mesh has %d vertices", indexes.items[i],
                        point_count);
        points[shape->count] = (int)indexes.items[i];
        offsets[shape->count] = VEC3((float)v[0], (float)v[1], (float)v[2]);
        shape->count += !glms_vec3_eq(offsets[shape->count], 0);
    }
    return true;
}

static bool read_shape(Arena *arena, const FbxFile *fbx, const FbxObject *object, int point_count,
                       BlendShape *shape, Error *err)
{
    FbxArray indexes = {0}, vertices = {0};
    bool done = fbx_read_array(fbx, object->record, "Indexes", &indexes, err) &&
                fbx_read_array(fbx, object->record, "Vertices", &vertices, err) &&
                keep_shape(arena, indexes, vertices, point_count, shape, err);
    free(indexes.items);
    free(vertices.items);
    return done || FAIL_IN(err, "blend shape '%.200s': ", object->name);
}

/* A channel's curves drive its last shape, which is the whole one after any in-betweens. */
static bool read_channel(Arena *arena, const FbxFile *fbx, const FbxObject *channel,
                         BlendShapes *shapes, Error *err)
{
    BlendShape *last = NULL;
    FBX_FOR_MEMBERS (link, channel, "Geometry", "Shape") {
        last = &shapes->items[shapes->count++];
        *last = (BlendShape){link->object->name, .channel_name = channel->name};
        if (!read_shape(arena, fbx, link->object, shapes->point_count, last, err))
            return false;
    }
    FBX_FOR_MEMBERS (link, channel, "AnimationCurveNode", NULL)
        link->object->user = last;
    return true;
}

static int count_shapes(const FbxObject *geometry)
{
    int count = 0;
    FBX_FOR_MEMBERS (deformer, geometry, "Deformer", "BlendShape")
        FBX_FOR_MEMBERS (channel, deformer->object, "Deformer", "BlendShapeChannel")
            FBX_FOR_MEMBERS (shape, channel->object, "Geometry", "Shape")
                if (++count > MAX_SCALARS)
                    return count;
    return count;
}

static bool read_geometry(Arena *arena, FbxShapes *all, int index, Error *err)
{
    const FbxObject *geometry = &all->objects.items[index];
    BlendShapes *shapes = &all->of_object[index];
    int count = count_shapes(geometry);
    if (count > MAX_SCALARS)
        return FAIL(err, "has more than %d blend shapes", MAX_SCALARS);
    FbxArray vertices;
    bool done = fbx_read_array(&all->file, geometry->record, "Vertices", &vertices, err);
    for (size_t i = 0, point = 0; done && i < vertices.count; point += ++i % 3 == 0)
        vertices.items[i] = i % 3 == 0 ? (double)point : i % 3 == 1 ? index : 0;
    if (done)
        fbx_replace_array(arena, &all->file, geometry->record, "Vertices", vertices);
    free(vertices.items);
    *shapes = (BlendShapes){ARENA_TAKE(arena, BlendShape, count), 0, (int)(vertices.count / 3)};
    FBX_FOR_MEMBERS (deformer, geometry, "Deformer", "BlendShape")
        FBX_FOR_MEMBERS (channel, deformer->object, "Deformer", "BlendShapeChannel")
            done = done && read_channel(arena, &all->file, channel->object, shapes, err);
    return done;
}

bool fbx_shapes_read(Arena *arena, Bytes file, FbxShapes *shapes, Error *err)
{
    *shapes = (FbxShapes){0};
    if (!fbx_parse(arena, file, &shapes->file))
        return true;
    FbxObjects objects = shapes->objects = fbx_objects(arena, &shapes->file);
    bool any = false;
    for (FbxObject *object = objects.items; object < objects.items + objects.count; object++)
        any |= object->record->is_dropped = fbx_object_is(object, "Geometry", "Shape");
    if (!any)
        return true;
    fbx_write(&shapes->file, &shapes->stripped);
    shapes->of_object = ARENA_NEW(arena, BlendShapes, objects.count);
    for (int i = 0; i < objects.count; i++) {
        if (fbx_object_is(&objects.items[i], "Geometry", "Mesh") &&
            !read_geometry(arena, shapes, i, err))
            return FAIL_IN(err, "mesh '%.200s': ", objects.items[i].name);
    }
    fbx_write(&shapes->file, &shapes->numbered);
    return true;
}

/* In ticks. */
typedef struct {
    double start, stop;
} Range;

/* As assimp times the nodes: over the take's range, or if it has none from their first key. */
static bool find_range(const FbxFile *fbx, const FbxObject *stack, Range *range, Error *err)
{
    double start = (double)fbx_property(fbx, stack, "LocalStart");
    double stop = (double)fbx_property(fbx, stack, "LocalStop");
    *range = (Range){start, stop > start ? stop : INFINITY};
    if (start != 0 || stop != 0)
        return true;
    double first = INFINITY;
    bool done = true;
    FBX_FOR_MEMBERS (layer, stack, "AnimationLayer", NULL)
        FBX_FOR_MEMBERS (node, layer->object, "AnimationCurveNode", NULL)
            FBX_FOR_MEMBERS (curve, node->object, "AnimationCurve", NULL) {
                FbxArray times = {0};
                done = done && fbx_read_array(fbx, curve->object->record, "KeyTime", &times, err);
                if (done && times.count && !node->object->user)
                    first = MIN(first, times.items[0]);
                free(times.items);
            }
    range->start = isfinite(first) ? first : 0;
    return done;
}

static bool read_curve(Arena *arena, const FbxFile *fbx, const FbxObject *curve, Range range,
                       BlendShape *shape, Error *err)
{
    FbxArray ticks = {0}, percents = {0};
    bool done = fbx_read_array(fbx, curve->record, "KeyTime", &ticks, err) &&
                fbx_read_array(fbx, curve->record, "KeyValueFloat", &percents, err);
    size_t count = done ? MIN(ticks.count, percents.count) : 0;
    float *times = ARENA_TAKE(arena, float, count), *values = ARENA_TAKE(arena, float, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = (float)((ticks.items[i] - range.start) / TICKS_PER_SECOND);
        values[i] = (float)(percents.items[i] / 100);
    }
    Channel whole = {CHANNEL_SCALARS, 0, 1, INTERPOLATE_LINEAR, (int)count, times, values};
    float duration = (float)((range.stop - range.start) / TICKS_PER_SECOND);
    if (count)
        shape->weight = *clip_trim(arena, &(ModelAnimation){.channels = &whole, .channel_count = 1},
                                   0, duration)
                             .channels;
    free(ticks.items);
    free(percents.items);
    return done || FAIL_IN(err, "blend shape '%.200s': ", shape->name);
}

bool fbx_shapes_animate(Arena *arena, const FbxShapes *shapes, const char *take, Error *err)
{
    const FbxObject *stack = fbx_find_stack(shapes->objects, take);
    for (int i = 0; i < shapes->objects.count; i++) {
        for (int j = 0; j < shapes->of_object[i].count; j++)
            shapes->of_object[i].items[j].weight.key_count = 0;
    }
    Range range;
    if (!stack || !find_range(&shapes->file, stack, &range, err))
        return !stack;
    FBX_FOR_MEMBERS (layer, stack, "AnimationLayer", NULL)
        FBX_FOR_MEMBERS (node, layer->object, "AnimationCurveNode", NULL) {
            const FbxLink *curve = fbx_find_link(node->object->members, "AnimationCurve", NULL);
            if (curve && node->object->user &&
                !read_curve(arena, &shapes->file, curve->object, range, node->object->user, err))
                return false;
        }
    return true;
}
