/* Places are RootDeltas in the warp's frame: the actor's own axes in the tick when it began. */
#include "graph/warp.h"

#include "graph/sync.h"
#include "graph/travel.h"
#include "math/exact.h"

/* In a window's last moments, a new gap adds at most these speeds, since a miss is better than a
 * jump. */
static const double LAST_SECONDS = 0.1, LAST_SPEED = 10, LAST_TURN_RATE = 4 * PI;

/* Metres. Below the first a direction means nothing, and below the second neither does the pace of
 * a clip's travel. */
static const double NO_DISTANCE = 0.01, SOME_TRAVEL = 0.2;

/* It bounds the time that a very slow clock looks ahead. */
static const double MAX_TICKS_AHEAD = 1e6;

typedef struct {
    const GraphRun *run;
    const WarpWindow *window;
    const WarpScene *scene;
    WarpState *state;
} Warping;

static RootDelta minus(RootDelta a, RootDelta b)
{
    return root_delta_add_scaled(a, b, -1);
}

static RootDelta plus(RootDelta a, RootDelta b)
{
    return root_delta_add_scaled(a, b, 1);
}

static double length_of(RootDelta v)
{
    return sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
}

static RootDelta from_vector(Vec3 v)
{
    return (RootDelta){v.x, v.y, v.z, 0};
}

static double angle_near(double angle, double other)
{
    return angle - 2 * PI * floor((angle - other) / (2 * PI) + 0.5);
}

static double bearing_of(RootDelta v, double otherwise)
{
    if (v.x * v.x + v.z * v.z < NO_DISTANCE * NO_DISTANCE)
        return otherwise;
    return angle_near(exact_atan2(v.x, v.z), otherwise);
}

static double input(const Warping *w, int index)
{
    return value_get(&w->window->warp->inputs[index], w->run->state->cells);
}

static RootDelta own_travel(const Warping *w, double from, double to, double weight)
{
    RootDelta travel = source_travel(w->run, w->window->layer, w->window->source, from, to);
    travel.x *= w->scene->stride;
    travel.z *= w->scene->stride;
    return root_delta_add_scaled((RootDelta){0}, travel, weight);
}

/* How far the rest of the window will take the actor. While its state fades in, the difference
 * that the fade made to the last tick is taken to fall steadily. */
static RootDelta travel_to_come(const Warping *w, RootDelta last)
{
    const WarpWindow *window = w->window;
    const LayerState *runtime = layer_state(w->run->state, window->layer);
    RootDelta own = own_travel(w, 0, window->to, 1);
    double fade = (1.0 - window->source->weight) * runtime->fade.seconds / graph_seconds(w->run);
    if (fade <= 1 || window->influence < 1)
        return own;
    double ticks = MIN(window->to, fade - 1);
    return root_delta_add_scaled(own, minus(last, own_travel(w, -1, 0, 1)),
                                 ticks * (1 - (ticks + 1) / (2 * fade)));
}

/* Where the target will be as the window closes. Of its last two steps the shorter counts, so that
 * one jump is not taken for a speed. */
static RootDelta lead_target(const Warping *w, bool begins)
{
    WarpState *state = w->state;
    if (!w->scene->has_target) {
        state->target_step = (RootDelta){0};
        return state->target;
    }
    Placement given = {w->scene->target, QUAT_IDENTITY};
    RootDelta target = w->window->warp->in_model_space
                           ? root_delta_then(state->start, from_vector(given.position))
                           : from_vector(placement_within(state->frame, given).position);
    target.yaw = 0;
    RootDelta step = begins ? (RootDelta){0} : minus(target, state->target);
    RootDelta last = state->target_step;
    state->target = target;
    state->target_step = step;
    double square = length_of(step) * length_of(step);
    if (square == 0)
        return target;
    double steady = (step.x * last.x + step.y * last.y + step.z * last.z) / square;
    return root_delta_add_scaled(target, step, CLAMP(steady, 0, 1) * w->window->to);
}

static double goal_yaw(const Warping *w, double bearing, double as_animated)
{
    const Warp *warp = w->window->warp;
    const WarpState *state = w->state;
    if (warp->facing == FACE_AS_ANIMATED)
        return as_animated;
    if (warp->facing == FACE_DIRECTION) {
        double wanted[] = {input(w, WARP_FACING), input(w, WARP_FACING + 1),
                           input(w, WARP_FACING + 2)};
        Vec3 direction = quat_rotate(quat_inverse(state->frame.rotation), inputs_vector(wanted));
        bearing = bearing_of(from_vector(direction), state->goal.yaw + warp->forward);
    }
    double turn = angle_near(bearing - warp->forward, state->goal.yaw) - state->unwarped.yaw;
    return state->unwarped.yaw + CLAMP(turn, -warp->max_angle, warp->max_angle);
}

/* `end` is where the actor is headed now. */
static RootDelta find_goal(const Warping *w, RootDelta target, RootDelta end)
{
    const Warp *warp = w->window->warp;
    const WarpState *state = w->state;
    RootDelta joint = from_vector(w->scene->joint), offset = minus(target, state->start);
    double usual = bearing_of(minus(root_delta_then(state->unwarped, joint), state->start),
                              state->start.yaw + warp->forward);
    double turn = bearing_of(offset, usual) - usual;
    double bearing = usual + CLAMP(turn, -warp->max_angle, warp->max_angle);
    double yaw = goal_yaw(w, bearing, end.yaw);
    double distance = sqrt(offset.x * offset.x + offset.z * offset.z) - input(w, WARP_STOP_SHORT);
    /* Too near to have a bearing, it is still to be reached exactly. */
    RootDelta path = turn == 0 && input(w, WARP_STOP_SHORT) == 0
                         ? offset
                         : root_delta_turned((RootDelta){0, offset.y, distance, 0}, bearing);
    path = minus(path, root_delta_turned(joint, yaw));
    path.y *= w->window->leaf->rises;
    double length = length_of(path);
    RootDelta goal = root_delta_add_scaled(
        state->start, path, length > warp->max_distance ? warp->max_distance / length : 1);
    goal.yaw = yaw;
    double weight = input(w, WARP_WEIGHT);
    goal =
        root_delta_add_scaled(state->unwarped, minus(goal, state->unwarped), CLAMP(weight, 0, 1));
    goal.y = w->window->leaf->rises ? goal.y : end.y;
    goal.yaw = warp->facing == FACE_AS_ANIMATED ? end.yaw : goal.yaw;
    return goal;
}

/* Rises from 0 to 1 over the window: for level travel in x and z, for height, and for yaw. */
static RootDelta progress_at(const Warping *w, double ticks)
{
    const WarpWindow *window = w->window;
    double t = CLAMP((ticks - window->from) / (window->to - window->from), 0, 1);
    double eased = t * t * (3 - 2 * t), parts[2] = {eased, eased};
    const ClipNode *leaf = window->leaf;
    const SyncGroup *group = &source_tree(window->layer, window->source)->sync_groups[leaf->group];
    if (leaf->root) {
        double from = window->warp->from, to = window->warp->to;
        RootDistance first = root_track_distance(leaf->root, leaf_phase(group, leaf, from));
        RootDistance last = root_track_distance(leaf->root, leaf_phase(group, leaf, to));
        RootDistance now =
            root_track_distance(leaf->root, leaf_phase(group, leaf, from + (to - from) * t));
        double done[] = {now.level - first.level, now.vertical - first.vertical};
        double whole[] = {last.level - first.level, last.vertical - first.vertical};
        for (int i = 0; i < 2; i++)
            parts[i] =
                (done[i] + eased * MAX(SOME_TRAVEL - whole[i], 0)) / MAX(whole[i], SOME_TRAVEL);
    }
    return (RootDelta){parts[0], parts[1], parts[0], eased};
}

static double part_of(double amount, double before, double now)
{
    return before < now ? amount * MIN((now - before) / MAX(1 - before, 1e-12), 1) : 0;
}

static RootDelta take_planned(const Warping *w)
{
    RootDelta before = progress_at(w, -1), now = progress_at(w, 0), left = w->state->planned;
    RootDelta step = {part_of(left.x, before.x, now.x), part_of(left.y, before.y, now.y),
                      part_of(left.z, before.z, now.z), part_of(left.yaw, before.yaw, now.yaw)};
    w->state->planned = minus(left, step);
    return step;
}

static RootDelta catch_up(const Warping *w, RootDelta gap)
{
    const WarpWindow *window = w->window;
    WarpState *state = w->state;
    double from = MAX(window->from, -1), rate = w->run->graph->tick_rate;
    RootDelta step =
        root_delta_add_scaled((RootDelta){0}, gap, window->to > 0 ? from / (from - window->to) : 1);
    double speed = length_of(step) * rate, turn_rate = fabs(step.yaw) * rate;
    if (window->to + 1 >= LAST_SECONDS * rate) {
        state->speed = speed;
        state->turn_rate = turn_rate;
        return step;
    }
    double most = state->speed + LAST_SPEED, most_turn = (state->turn_rate + LAST_TURN_RATE) / rate;
    double part = speed > most ? most / speed : 1;
    return (RootDelta){step.x * part, step.y * part, step.z * part,
                       CLAMP(step.yaw, -most_turn, most_turn)};
}

static bool goes_on(const WarpState *state, const WarpWindow *window)
{
    const Clock *clock = &window->source->clocks[window->leaf->group];
    double skipped = clock->phase - clock->step - state->phase;
    return state->warp == window->warp->id && window->from < -0.5 &&
           fabs(skipped - floor(skipped + 0.5)) < 1e-9;
}

static RootDelta place_in_frame(const WarpState *state, Placement placement)
{
    Placement within = placement_within(state->frame, placement);
    RootDelta place = from_vector(within.position);
    place.yaw = angle_near(2 * exact_atan2(within.rotation.y, within.rotation.w), state->at.yaw);
    return place;
}

bool warp_bend(const GraphRun *run, const WarpWindow *given, const WarpScene *scene,
               RootDelta *travel)
{
    WarpWindow window = *given;
    window.to = MIN(window.to, MAX_TICKS_AHEAD);
    WarpState *state = graph_warp_state(run->graph, run->state);
    const Warping *w = &(Warping){run, &window, scene, state};
    bool begins = !goes_on(state, &window);
    if (begins && (!scene->has_target || input(w, WARP_WEIGHT) <= 0))
        return false;
    double weight = window.source->weight;
    if (begins)
        *state = (WarpState){
            .warp = window.warp->id,
            .frame = scene->placement,
            .start = root_delta_then(*travel, own_travel(w, 0, MAX(window.from, -1), weight))};
    else if (scene->is_applied)
        state->at = place_in_frame(state, scene->placement);

    /* The clip keeps its own heading, so that turning the actor does not curve its path. */
    RootDelta place = plus(state->at, root_delta_turned(*travel, state->heading)), end, after = {0};
    state->heading += travel->yaw;
    if (window.to > 0) {
        end = plus(place, root_delta_turned(travel_to_come(w, *travel), state->heading));
    } else {
        after = own_travel(w, window.to, 0, weight);
        place = end = minus(place, root_delta_turned(after, state->heading - after.yaw));
    }
    if (begins)
        state->goal = state->unwarped = end;
    state->goal = find_goal(w, lead_target(w, begins), end);
    if (begins)
        state->planned = minus(state->goal, end);
    RootDelta gap = minus(minus(state->goal, end), state->planned);
    place = root_delta_add_scaled(place, take_planned(w), window.influence);
    if (window.influence == 1)
        place = plus(place, catch_up(w, gap));
    place = root_delta_then(place, after);
    *travel = root_delta_turned(minus(place, state->at), -state->at.yaw);
    state->at = place;
    state->phase = window.source->clocks[window.leaf->group].phase;
    if (window.to <= 0)
        *state = (WarpState){0};
    return true;
}

Placement warp_in_world(const WarpState *state, RootDelta place)
{
    Vec3 position = VEC3((float)place.x, (float)place.y, (float)place.z);
    return placement_compose(state->frame, (Placement){position, quat_from_yaw(place.yaw)});
}
