#include "wire/bit_allocation.h"

#include <math.h>

#include "math/exact.h"

/* Shares of the precision. The rest covers second-order effects and the rounding of floats. */
static const double ACTIVE_SHARE = 0.84, CONSTANT_SHARE = 0.1;

static const double SHELL = 0.03; /* metres out from a joint */
static const double MAX_ANGLE = 0.5 * PI / 180, MORPH_ERROR = 1.0 / 255, YAW_ERROR = 0.05;

/* No point lies 3 cm out along an axis that is scaled to nothing. Shorter axes than these count as
 * this long, alone and beside a joint's longest. */
static const double MIN_SCALE = 1e-6, MAX_STRETCH = 64;
static const float MAX_SHRINK = 4;

/* An actor that is sent without joints still has a body, which its rotation turns. */
static const double UNSEEN_REACH = 3;

/* Keep the product of the scales down a long chain from becoming 0 or infinite. */
static const double MIN_UNIT = 1e-30, MAX_UNIT = 1e100;

/* A joint, or at index 0 the actor's placement. All lengths are bounds, in world space. */
typedef struct {
    ChannelPlan *position, *rotation, *scale; /* three each; the placement has no scale */
    int parent;
    double unit;       /* the length of a unit of its own frame */
    double min_scale;  /* its shortest local axis */
    double stretch;    /* the ratio of its frame's longest axis to its shortest */
    double offset;     /* from its parent */
    double reach;      /* to the furthest point 3 cm out from it or a descendant */
    int depth, height; /* in nodes: from the placement to it, and below it */
    int moving_below;  /* the most moving channels on any path down from it */
    double budget;     /* the error that is left for its descendants */
} Node;

static double largest(const ChannelPlan *channel)
{
    return MAX(fabsf(channel->low), fabsf(channel->high));
}

static double smallest(const ChannelPlan *channel)
{
    return channel->low > 0 ? channel->low : channel->high < 0 ? -channel->high : 0;
}

/* Room to move in before the next plan: on each side, `growth` times what it has used, and `margin`
 * besides. */
static void widen(ChannelPlan *track, double growth, double margin)
{
    for (ChannelPlan *channel = track; channel < track + 3; channel++) {
        if (!channel->moves)
            continue;
        double room =
            margin + ((double)channel->high - channel->low) * growth + largest(channel) / 16;
        channel->low = (float)(channel->low - room);
        channel->high = (float)(channel->high + room);
    }
}

static void unbound(ChannelPlan *channels, int count)
{
    for (ChannelPlan *channel = channels; channel < channels + count; channel++) {
        channel->low = channel->moves ? -INFINITY : channel->low;
        channel->high = channel->moves ? INFINITY : channel->high;
    }
}

static int count_moving(const ChannelPlan *track)
{
    return track ? track[0].moves + track[1].moves + track[2].moves : 0;
}

/* The smaller a scale, the finer its steps must be, so the box ends well short of zero. Returns the
 * shortest that an axis can then be, flattened ones aside. */
static double limit_shrinking(ChannelPlan *scale)
{
    float longest = MAX(MAX(fabsf(scale[0].value), fabsf(scale[1].value)), fabsf(scale[2].value));
    double flat = MAX(longest / MAX_STRETCH, MIN_SCALE), least = INFINITY;
    for (ChannelPlan *axis = scale; axis < scale + 3; axis++) {
        if (axis->value > flat)
            axis->low = MAX(axis->low, axis->value / MAX_SHRINK);
        if (axis->value < -flat)
            axis->high = MIN(axis->high, axis->value / MAX_SHRINK);
        least = MIN(least, smallest(axis));
    }
    return MAX(least, flat / MAX_SHRINK);
}

static void measure_joint(Node *node, const Node *parent)
{
    /* Room for a position costs few bits, since it only adds to the levers above it. A scale
     * multiplies those below. */
    widen(node->position, 2, SHELL / parent->unit);
    widen(node->scale, 0.25, 1.0 / 256);
    unbound(node->rotation, 3);
    node->min_scale = limit_shrinking(node->scale);
    double most = MIN_SCALE, square = 0;
    for (int i = 0; i < 3; i++) {
        most = MAX(most, largest(&node->scale[i]));
        square += largest(&node->position[i]) * largest(&node->position[i]);
    }
    node->unit = CLAMP(parent->unit * most, MIN_UNIT, MAX_UNIT);
    node->stretch = MIN(parent->stretch * most / node->min_scale, MAX_STRETCH);
    node->offset = parent->unit * sqrt(square);
    node->reach = SHELL * node->stretch;
    node->depth = parent->depth + 1;
}

static Node *measure_nodes(const Layout *layout, ChannelPlan *channels, Arena *scratch)
{
    const Skeleton *skeleton = layout->skeleton;
    Node *nodes = ARENA_TAKE(scratch, Node, skeleton->joint_count + 1);
    nodes[0] = (Node){channels + ACTOR_POSITION, channels + ACTOR_ROTATION,
                      .unit = MAX(fabs(layout->scale), MIN_SCALE), .stretch = 1, .depth = 1};
    nodes[0].reach = skeleton->joint_count ? 0 : UNSEEN_REACH * nodes[0].unit;
    unbound(channels, ACTOR_CHANNELS);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        ChannelPlan *first = channels + ACTOR_CHANNELS + joint * JOINT_CHANNELS;
        Node *node = &nodes[joint + 1];
        *node = (Node){first, first + 3, first + 6, .parent = skeleton->parents[joint] + 1};
        measure_joint(node, &nodes[node->parent]);
    }
    for (const Node *node = nodes + skeleton->joint_count; node > nodes; node--) {
        Node *parent = &nodes[node->parent];
        int moving = count_moving(node->position) + count_moving(node->rotation) +
                     count_moving(node->scale) + node->moving_below;
        parent->reach = MAX(parent->reach, node->offset + node->reach);
        parent->height = MAX(parent->height, node->height + 1);
        parent->moving_below = MAX(parent->moving_below, moving);
    }
    return nodes;
}

/* The most that a value is off by: a little over half a step, since steps are counted in floats,
 * and the rounding of the result to a float. */
static double error_of(int code, double rounding)
{
    double half = code ? channel_step(code) * STEP_ERROR : 0;
    return half + MIN(half, rounding);
}

/* The largest step with at most that error, or 0 if there is none. */
static int code_for(double error, double rounding)
{
    double step = MAX(error / 2, error - rounding) / STEP_ERROR;
    if (!(step >= channel_step(1)))
        return 0;
    int exponent;
    double fraction = frexp(MIN(step, channel_step(255)), &exponent);
    return 4 * (exponent + 41) + (int)(fraction * 8) - 4;
}

/* Gives the moving channels one step, with an error near `fair` and at most `most`. Returns it. */
static double choose_step(ChannelPlan *channels, int count, double fair, double most, bool thorough)
{
    int code = 0;
    double rounding = 0;
    for (const ChannelPlan *channel = channels; channel < channels + count; channel++) {
        code = MAX(code, channel->code);
        rounding = MAX(rounding, channel->moves ? fabsf(channel->value) * 0x1p-23 : 0);
    }
    double error = error_of(code, rounding);
    if (!(error <= most && error >= fair * (thorough ? 0.75 : 0.55)))
        code = code_for(fair, rounding);
    for (ChannelPlan *channel = channels; channel < channels + count; channel++)
        channel->code = channel->moves ? code : 0;
    return error_of(code, rounding);
}

/* What is left of the error on the way down a chain. */
typedef struct {
    double left;
    int sharers; /* moving channels, from here down */
    double held; /* for each track */
    bool thorough;
} Budget;

/* `lever` turns the length of the track's error into metres. */
static void plan_track(ChannelPlan *track, double lever, Budget *budget)
{
    double tolerance = budget->held / (lever * sqrt(3));
    for (int i = 0; i < 3; i++)
        track[i].tolerance = tolerance;
    int moving = count_moving(track);
    if (!moving) {
        track[0].code = track[1].code = track[2].code = 0;
        return;
    }
    lever *= sqrt(moving);
    double fair = budget->left * moving / budget->sharers;
    double most = MIN(1.2 * fair, (fair + budget->left) / 2);
    double error = choose_step(track, 3, fair / lever, most / lever, budget->thorough);
    budget->left -= error > 0 ? error * lever : 0;
    budget->sharers -= moving;
}

/* Radians for each unit of error in a projected rotation. */
static double turn_per_unit(const ChannelPlan *rotation)
{
    double square = 0;
    for (int i = 0; i < 3; i++)
        square += smallest(&rotation[i]) * smallest(&rotation[i]);
    return 4 / (1 + square);
}

static void plan_node(Node *node, const Node *parent, double precision, bool thorough)
{
    Budget budget = {.left = parent ? parent->budget : ACTIVE_SHARE * precision,
                     .sharers = count_moving(node->position) + count_moving(node->rotation) +
                                count_moving(node->scale) + node->moving_below,
                     .held = CONSTANT_SHARE * precision / (3 * (node->depth + node->height)),
                     .thorough = thorough};
    /* With no lever shorter than this, the angles down a chain add up to MAX_ANGLE at most. */
    double lever = MAX(node->reach, precision / MAX_ANGLE);
    plan_track(node->position, parent ? parent->unit : 1, &budget);
    plan_track(node->rotation, lever * turn_per_unit(node->rotation), &budget);
    if (node->scale)
        plan_track(node->scale, lever / node->min_scale, &budget);
    node->budget = budget.left;
}

/* For channels whose errors do not add up. */
static void plan_apart(ChannelPlan *channels, int count, double error)
{
    unbound(channels, count);
    for (ChannelPlan *channel = channels; channel < channels + count; channel++) {
        channel->tolerance = error / 16;
        choose_step(channel, 1, 0.9 * error, 0.9 * error, false);
    }
}

void plan_channels(const Layout *layout, ChannelPlan *channels, bool thorough, Arena *scratch)
{
    const Skeleton *skeleton = layout->skeleton;
    double precision = layout->precision;
    Node *nodes = measure_nodes(layout, channels, scratch);
    for (int i = 0; i <= skeleton->joint_count; i++)
        plan_node(&nodes[i], i ? &nodes[nodes[i].parent] : NULL, precision, thorough);
    ChannelPlan *morphs = channels + ACTOR_CHANNELS + skeleton->joint_count * JOINT_CHANNELS;
    plan_apart(channels + ACTOR_TRAVEL, 2, precision / 2);
    plan_apart(channels + ACTOR_TRAVEL + 2, 1, YAW_ERROR);
    plan_apart(channels + ACTOR_COARSE_TRAVEL, 3, 0);
    plan_apart(morphs, skeleton->morphs.count, MORPH_ERROR);
    plan_apart(morphs + skeleton->morphs.count, skeleton->curves.count,
               MIN(precision, MORPH_ERROR));
}
