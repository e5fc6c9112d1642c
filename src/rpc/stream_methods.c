/* subscribe, unsubscribe and subscription.update. */
#include <math.h>
#include <string.h>

#include "base/json_write.h"
#include "rpc/method.h"
#include "stream/stream.h"
#include "world/actor.h"

static const double DEFAULT_PRECISION = 0.001, FINEST_PRECISION = 1e-5, COARSEST_PRECISION = 1;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted and without repeats, so that equal sets share a source. NULL if the arg is absent. */
static const Names *read_names(const Call *call, const char *arg)
{
    const cJSON *list = call_arg(call, arg), *item;
    if (!list)
        return NULL;
    const char **texts = ARENA_TAKE(call->scratch, const char *, cJSON_GetArraySize(list));
    int count = 0, kept = 0;
    cJSON_ArrayForEach (item, list)
        texts[count++] = item->valuestring;
    qsort(texts, (size_t)count, sizeof *texts, compare_texts);
    for (int i = 0; i < count; i++) {
        if (!kept || strcmp(texts[kept - 1], texts[i]) != 0)
            texts[kept++] = texts[i];
    }
    Names names = names_build(call->scratch, texts, kept);
    return arena_copy(call->scratch, &names, sizeof names);
}

/* It is enough that one character has it. */
static bool check_joint(Call *call, const char *name)
{
    const WorldDefinition *definition = call->session->world->definition;
    int total = 0;
    for (int i = 0; i < definition->character_names.count; i++) {
        if (names_find(&definition->characters[i].skeleton->joints, name) >= 0)
            return true;
        total += definition->characters[i].skeleton->joint_count;
    }
    const char **all = ARENA_TAKE(call->scratch, const char *, total), **next = all;
    for (int i = 0; i < definition->character_names.count; i++) {
        const Names *joints = &definition->characters[i].skeleton->joints;
        for (int joint = 0; joint < joints->count; joint++)
            *next++ = joints->items[joint];
    }
    return names_report(all, total, "joint", name, &call->err);
}

static bool read_selection(Call *call, FrameSettings *settings)
{
    settings->actors = read_names(call, "actors");
    settings->joints = read_names(call, "joints");
    settings->morphs = call_bool(call, "morphs", true);
    settings->clips = call_bool(call, "clips", false);
    if (settings->clips && settings->joints)
        return FAIL(&call->err, "'clips' are sent in place of joints, so leave out 'joints'");
    if (settings->format == FORMAT_HAIR && (settings->clips || settings->joints))
        return FAIL(&call->err, "the format 'hair' has no 'joints' or 'clips'; subscribe apart");
    for (int i = 0; settings->actors && i < settings->actors->count; i++) {
        if (!name_check("each name in 'actors'", settings->actors->items[i], &call->err))
            return false;
    }
    for (int i = 0; settings->joints && i < settings->joints->count; i++) {
        if (!check_joint(call, settings->joints->items[i]))
            return false;
    }
    return true;
}

static bool read_coordinate(const cJSON *item, double *number)
{
    *number = cJSON_IsNumber(item) ? item->valuedouble : NAN;
    return fabs(*number) <= MAX_NUMBER;
}

static bool read_near(Call *call, Sphere *near)
{
    const cJSON *arg = call_arg(call, "near"), *position = json_member(arg, "position");
    bool valid = cJSON_GetArraySize(arg) == 2 && cJSON_IsArray(position) &&
                 cJSON_GetArraySize(position) == 3 &&
                 read_coordinate(json_member(arg, "radius"), &near->radius) && near->radius >= 0;
    for (int i = 0; valid && i < 3; i++)
        valid = read_coordinate(cJSON_GetArrayItem(position, i), &near->position[i]);
    return valid ||
           FAIL(&call->err, "'near' must be {\"position\": [x, y, z], \"radius\": metres}, "
                            "with finite numbers and a radius of 0 or more");
}

static bool read_quality(Call *call, FrameSettings *settings)
{
    static const char *const formats[] = {"raw", "packed", "json", "hair"};
    int format = call_choice(call, "format", formats, COUNT_OF(formats), FORMAT_PACKED);
    if (format < 0)
        return false;
    const double *rate = call_numbers(call, "rate"), *precision = call_numbers(call, "precision");
    if (rate && *rate <= 0)
        return FAIL(&call->err, "'rate' must be more than 0 frames a second");
    if (precision && (*precision < FINEST_PRECISION || *precision > COARSEST_PRECISION))
        return FAIL(&call->err, "'precision' must be from %g to %g metres", FINEST_PRECISION,
                    COARSEST_PRECISION);
    const double *share = call_numbers(call, "share");
    if (share && (format != FORMAT_HAIR || *share <= 0 || *share > 1))
        return FAIL(&call->err,
                    "'share' is for the format 'hair', and is more than 0 and at most 1");
    settings->share = share ? *share : 1;
    double interval = rate ? round(call->session->world->definition->tick_rate / *rate) : 1;
    settings->format = (Format)format;
    settings->interval = (uint32_t)CLAMP(interval, 1, UINT32_MAX);
    settings->precision = precision ? *precision : DEFAULT_PRECISION;
    return true;
}

HANDLER(subscribe)
{
    FrameSettings settings = {.has_near = call_arg(call, "near") != NULL};
    if (!read_quality(call, &settings) || !read_selection(call, &settings) ||
        (settings.has_near && !read_near(call, &settings.near)))
        return false;
    if (call->peer->broadcast)
        return call->peer->broadcast(call->peer, &settings, call_bool(call, "frames", true),
                                     call->result, &call->err);
    /* Each may cost a pose of every actor. */
    if (!limit_allows(call->peer->limits, LIMIT_SUBSCRIPTIONS,
                      stream_count_subscriptions(stream_of(call->session), call->peer) + 1,
                      &call->err)) {
        call->code = RPC_WRONG_STATE;
        return false;
    }
    Subscription subscription = {
        .peer = call->peer,
        .id = ++call->peer->last_subscription,
        .events = call_bool(call, "events", true),
        .states = call_bool(call, "states", false),
        .frames = call_bool(call, "frames", true) ? FRAMES_JOINING : FRAMES_OFF,
    };
    stream_subscribe(stream_of(call->session), subscription, &settings);
    json_integer(call->result, "subscription", subscription.id);
    return true;
}

/* Also writes the result. */
static SubscriberGroup *find_subscription(Call *call, int *member)
{
    int64_t id = (int64_t)*call_numbers(call, "subscription");
    SubscriberGroup *group = stream_find(stream_of(call->session), call->peer, id, member);
    if (!group)
        error_format(&call->err, "this connection has no subscription %lld to world '%s'",
                     (long long)id, call->session->name);
    json_integer(call->result, "subscription", id);
    return group;
}

HANDLER(unsubscribe)
{
    int member;
    SubscriberGroup *group = find_subscription(call, &member);
    if (group)
        stream_unsubscribe(stream_of(call->session), group, member);
    return group != NULL;
}

HANDLER(subscription_update)
{
    int member;
    Sphere near;
    SubscriberGroup *group = find_subscription(call, &member);
    if (!group || !read_near(call, &near))
        return false;
    if (!frame_source_settings(group->source)->has_near)
        return FAIL(&call->err, "that subscription was made without 'near', so it cannot move");
    frame_source_move(group->source, near);
    return true;
}
