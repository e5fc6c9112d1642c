/* A BVH file is a hierarchy that lists each joint's channels, then a line of numbers per frame. */
#include "asset/bvh.h"

#include <string.h>

#include "base/memory.h"
#include "math/exact.h"
#include "model/model_tree.h"

/* Three for each ChannelKind, in its order. */
static const char *const CHANNEL_NAMES[] = {"Xposition", "Yposition", "Zposition",
                                            "Xrotation", "Yrotation", "Zrotation",
                                            "Xscale",    "Yscale",    "Zscale"};
enum { KINDS = 3, MAX_CHANNELS = COUNT_OF(CHANNEL_NAMES) };

typedef struct {
    int channels[MAX_CHANNELS], channel_count; /* places in CHANNEL_NAMES */
    bool has_offset, has_channels;
    float *keys[KINDS]; /* NULL for a kind that it has no channel of */
} Joint;

typedef struct {
    Model *model;
    BvhText text;
    LIST(ModelNode) nodes;
    LIST(Joint) joints; /* one for each node */
    int column_count;
    int stated_frames, frame_count; /* what Frames says, and how many have been read */
    int frame_time_line;
    double frame_time;
} Bvh;

static bool read_count(Bvh *bvh, const char *what, int most, int *count, Error *err)
{
    double number;
    if (!bvh_number(&bvh->text, what, &number, err))
        return false;
    if (number < 0 || number > most || number != floor(number))
        return FAIL(err, "line %d: %s must be a whole number from 0 to %d, not %.15g",
                    bvh->text.line, what, most, number);
    *count = (int)number;
    return true;
}

static bool read_offset(Bvh *bvh, int node, Error *err)
{
    if (bvh->joints.items[node].has_offset)
        return FAIL(err, "line %d: the joint has a second OFFSET", bvh->text.line);
    bvh->joints.items[node].has_offset = true;
    for (int axis = 0; axis < 3; axis++) {
        double number;
        if (!bvh_number(&bvh->text, "three numbers after OFFSET", &number, err))
            return false;
        bvh->nodes.items[node].rest.position.raw[axis] = (float)number;
    }
    return true;
}

static bool read_channel_name(Bvh *bvh, int *channel, Error *err)
{
    for (*channel = 0; *channel < MAX_CHANNELS; (*channel)++) {
        if (bvh_accept(&bvh->text, CHANNEL_NAMES[*channel]))
            return true;
    }
    return bvh_unexpected(&bvh->text, "a channel such as Xposition or Zrotation", err);
}

/* An axis of rotation may come twice, as in ZXZ. */
static bool read_channels(Bvh *bvh, int node, Error *err)
{
    Joint *joint = &bvh->joints.items[node];
    if (joint->has_channels)
        return FAIL(err, "line %d: the joint has CHANNELS twice", bvh->text.line);
    joint->has_channels = true;
    if (!read_count(bvh, "the number of channels", MAX_CHANNELS, &joint->channel_count, err))
        return false;
    bool seen[MAX_CHANNELS] = {0};
    for (int i = 0; i < joint->channel_count; i++) {
        if (!read_channel_name(bvh, &joint->channels[i], err))
            return false;
        int channel = joint->channels[i];
        if (seen[channel] && channel / 3 != CHANNEL_ROTATION)
            return FAIL(err, "line %d: %s is listed twice", bvh->text.line, CHANNEL_NAMES[channel]);
        seen[channel] = true;
    }
    bvh->column_count += joint->channel_count;
    return true;
}

static bool open_node(Bvh *bvh, int *current, bool is_end_site, Error *err)
{
    Arena *arena = &bvh->model->arena;
    if (bvh->nodes.count == 2 * MAX_JOINTS)
        return FAIL(err, "line %d: there are more than %d joints and end sites", bvh->text.line,
                    2 * MAX_JOINTS);
    const char *name = bvh_name(&bvh->text, arena);
    if (is_end_site)
        name = arena_format(arena, "%.200s_end", bvh->nodes.items[*current].file_name);
    else if (!*name)
        name = arena_format(arena, "node%d", bvh->nodes.count);
    LIST_PUSH(bvh->nodes,
              (ModelNode){name, *current, TRANSFORM_IDENTITY, .is_skin_joint = !is_end_site});
    LIST_PUSH(bvh->joints, (Joint){0});
    *current = bvh->nodes.count - 1;
    return bvh_expect(&bvh->text, "{", err);
}

static bool close_node(const Bvh *bvh, int *current, Error *err)
{
    const ModelNode *node = &bvh->nodes.items[*current];
    if (!bvh->joints.items[*current].has_offset)
        return FAIL(err, "line %d: '%.200s' has no OFFSET", bvh->text.line, node->file_name);
    *current = node->parent;
    return true;
}

static bool read_entry(Bvh *bvh, int *current, Error *err)
{
    BvhText *text = &bvh->text;
    if (bvh_accept(text, "OFFSET"))
        return read_offset(bvh, *current, err);
    if (bvh_accept(text, "CHANNELS"))
        return read_channels(bvh, *current, err);
    if (bvh_accept(text, "JOINT"))
        return open_node(bvh, current, false, err);
    if (bvh_accept(text, "End") || bvh_accept(text, "EndSite"))
        return open_node(bvh, current, true, err);
    if (bvh_accept(text, "}"))
        return close_node(bvh, current, err);
    return bvh_unexpected(text, "OFFSET, CHANNELS, JOINT, End Site or }", err);
}

static bool read_hierarchy(Bvh *bvh, Error *err)
{
    if (!bvh_expect(&bvh->text, "HIERARCHY", err) || !bvh_expect(&bvh->text, "ROOT", err))
        return false;
    do {
        int current = -1;
        if (!open_node(bvh, &current, false, err))
            return false;
        while (current >= 0) {
            if (!read_entry(bvh, &current, err))
                return false;
        }
    } while (bvh_accept(&bvh->text, "ROOT"));
    return true;
}

static bool read_motion_header(Bvh *bvh, Error *err)
{
    BvhText *text = &bvh->text;
    if (!bvh_expect(text, "MOTION", err) || !bvh_expect(text, "Frames", err))
        return false;
    bvh_accept(text, ":");
    if (!read_count(bvh, "the number of frames", INT32_MAX, &bvh->stated_frames, err))
        return false;
    if (!bvh_accept(text, "FrameTime") && !(bvh_accept(text, "Frame") && bvh_accept(text, "Time")))
        return bvh_unexpected(text, "Frame Time", err);
    bvh_accept(text, ":");
    bvh->frame_time_line = text->line;
    return bvh_number(text, "the seconds of a frame", &bvh->frame_time, err);
}

/* `q` times a rotation about one axis. */
static void rotate_about_axis(double q[4], int axis, double degrees)
{
    double sine = exact_sin(degrees * (PI / 360)), cosine = exact_cos(degrees * (PI / 360));
    int next = (axis + 1) % 3, last = (axis + 2) % 3;
    double a = q[axis], b = q[next], c = q[last], w = q[3];
    q[axis] = a * cosine + w * sine;
    q[next] = b * cosine + c * sine;
    q[last] = c * cosine - b * sine;
    q[3] = w * cosine - a * sine;
}

/* A position channel replaces its part of the offset. */
static void store_keys(const Joint *joint, Transform local, const double *values, size_t frame)
{
    double rotation[4] = {0, 0, 0, 1};
    for (int i = 0; i < joint->channel_count; i++) {
        int kind = joint->channels[i] / 3, axis = joint->channels[i] % 3;
        if (kind == CHANNEL_ROTATION)
            rotate_about_axis(rotation, axis, values[i]);
        else
            (kind == CHANNEL_POSITION ? &local.position : &local.scale)->raw[axis] =
                (float)values[i];
    }
    if (joint->keys[CHANNEL_POSITION])
        memcpy(joint->keys[CHANNEL_POSITION] + 3 * frame, &local.position, sizeof(Vec3));
    if (joint->keys[CHANNEL_SCALE])
        memcpy(joint->keys[CHANNEL_SCALE] + 3 * frame, &local.scale, sizeof(Vec3));
    for (int i = 0; joint->keys[CHANNEL_ROTATION] && i < 4; i++)
        joint->keys[CHANNEL_ROTATION][4 * frame + i] = (float)rotation[i];
}

static bool fail_in_frame(const Bvh *bvh, int line, int found, Error *err)
{
    return FAIL(err, "line %d: frame %d of %d has %s%d numbers, but the joints have %d channels",
                line, bvh->frame_count + 1, bvh->stated_frames, found ? "" : "more than ",
                found ? found : bvh->column_count, bvh->column_count);
}

/* A frame may be wrapped over several lines, but must end where one does. */
static bool read_numbers(Bvh *bvh, double *values, Error *err)
{
    BvhText *text = &bvh->text;
    int line = text->line, on_first_line = 0;
    for (int i = 0; i < bvh->column_count; i++) {
        if (!bvh_skip_space(text))
            return fail_in_frame(bvh, line, i, err);
        if (!bvh_number(text, "a number", &values[i], err))
            return false;
        on_first_line += text->line == line;
    }
    return bvh_line_is_over(text) ||
           fail_in_frame(bvh, line, on_first_line % bvh->column_count, err);
}

static bool read_frames(Bvh *bvh, float *times, Error *err)
{
    double *values = memory_new(sizeof *values * (size_t)bvh->column_count);
    bool done = true;
    while (bvh_skip_space(&bvh->text) && (done = read_numbers(bvh, values, err))) {
        int frame = bvh->frame_count++;
        times[frame] = (float)(frame * bvh->frame_time);
        for (int node = 0, column = 0; node < bvh->nodes.count; node++) {
            const Joint *joint = &bvh->joints.items[node];
            store_keys(joint, bvh->nodes.items[node].rest, values + column, (size_t)frame);
            column += joint->channel_count;
        }
    }
    free(values);
    return done;
}

static Channel *add_channels(Bvh *bvh, const float *times, size_t room, ModelAnimation *animation)
{
    Arena *arena = &bvh->model->arena;
    Channel *channels = ARENA_TAKE(arena, Channel, KINDS * bvh->nodes.count);
    animation->channels = channels;
    for (int node = 0; node < bvh->nodes.count; node++) {
        Joint *joint = &bvh->joints.items[node];
        for (int i = 0; i < joint->channel_count; i++) {
            ChannelKind kind = (ChannelKind)(joint->channels[i] / 3);
            int width = kind == CHANNEL_ROTATION ? 4 : 3;
            if (joint->keys[kind])
                continue;
            joint->keys[kind] = ARENA_TAKE(arena, float, room *width);
            bvh->nodes.items[node].is_animated = true;
            channels[animation->channel_count++] = (Channel){
                kind, node, width, INTERPOLATE_LINEAR, .times = times, .values = joint->keys[kind]};
        }
    }
    return channels;
}

static bool read_animation(Bvh *bvh, Error *err)
{
    /* A number and its space take two bytes, so reading fails before this room is used up. */
    size_t most = ((size_t)(bvh->text.end - bvh->text.at) + 1) / (2 * (size_t)bvh->column_count);
    size_t room = MIN((size_t)bvh_count_lines(bvh->text), most);
    float *times = ARENA_TAKE(&bvh->model->arena, float, room);
    ModelAnimation *animation = ARENA_NEW(&bvh->model->arena, ModelAnimation, 1);
    Channel *channels = add_channels(bvh, times, room, animation);
    if (!read_frames(bvh, times, err))
        return false;
    for (int i = 0; i < animation->channel_count; i++)
        channels[i].key_count = bvh->frame_count;
    animation->duration = times[bvh->frame_count - 1];
    bvh->model->animations = animation;
    bvh->model->animation_count = 1;
    return true;
}

/* Exporters miscount Frames, so every row is read. More than one missing means a truncated file. */
static bool read_motion(Bvh *bvh, Error *err)
{
    BvhText *text = &bvh->text;
    if (!read_motion_header(bvh, err))
        return false;
    if (!bvh->column_count)
        return !bvh_skip_space(text) ||
               FAIL(err, "line %d: there are frames, but no joint has CHANNELS", text->line);
    if (bvh_skip_space(text) && !read_animation(bvh, err))
        return false;
    if (bvh->frame_count < bvh->stated_frames - 1)
        return FAIL(err,
                    "line %d: the file is cut short after %d of its %d frames; if it is whole, "
                    "correct Frames",
                    text->line, bvh->frame_count, bvh->stated_frames);
    if (bvh->frame_time < 0 || (bvh->frame_time < 1e-6 && bvh->frame_count > 1))
        return FAIL(err, "line %d: Frame Time must be a positive number of seconds, not %g",
                    bvh->frame_time_line, bvh->frame_time);
    return true;
}

static void complete_model(const Bvh *bvh)
{
    Model *model = bvh->model;
    int count = bvh->nodes.count;
    model->nodes = arena_copy(&model->arena, bvh->nodes.items, sizeof(ModelNode) * (size_t)count);
    model_order_nodes(model, count);
    model_name_morphs(model, NULL, 0);
    model_name_nodes(model, count);
    model_choose_root_joint(model);
}

bool bvh_is_start(Bytes contents)
{
    Arena scratch = {0};
    BvhText text = bvh_text_open(&scratch, (Bytes){contents.data, MIN(contents.size, 4096)});
    bool is_start = bvh_accept(&text, "HIERARCHY");
    arena_free(&scratch);
    return is_start;
}

bool bvh_read(Model *model, Bytes contents, Error *err)
{
    Arena scratch = {0};
    Bvh bvh = {.model = model, .text = bvh_text_open(&scratch, contents)};
    bool done = read_hierarchy(&bvh, err) && read_motion(&bvh, err);
    if (done)
        complete_model(&bvh);
    free(bvh.nodes.items);
    free(bvh.joints.items);
    arena_free(&scratch);
    return done;
}
