/* subscribe, unsubscribe and subscription.update. */
#include <assert.h>
#include <math.h>

#include "base/json_write.h"
#include "rpc/selection_args.h"
#include "stream/stream.h"
#include "world/actor.h"

static const double DEFAULT_PRECISION = 0.001;

/* Of those that updates may add to a subscription and remove from it, in all. */
enum { MAX_UPDATED_NAMES = 1 << 16, MAX_PLAYERS_UPDATED_NAMES = 1 << 10 };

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

static bool read_joints(Call *call, FrameSettings *settings)
{
    settings->joints = call_sorted_names(call, "joints");
    settings->morphs = call_bool(call, "morphs", true);
    settings->clips = call_bool(call, "clips", false);
    if (settings->clips && settings->joints)
        return FAIL(&call->err, "'clips' are sent in place of joints, so leave out 'joints'");
    if (settings->format == FORMAT_HAIR && (settings->clips || settings->joints))
        return FAIL(&call->err, "the format 'hair' has no 'joints' or 'clips'; subscribe apart");
    if (settings->format == FORMAT_RECIPE && settings->clips)
        return FAIL(&call->err, "the format 'recipe' has no 'clips'; subscribe apart");
    for (int i = 0; settings->joints && i < settings->joints->count; i++) {
        if (!check_joint(call, settings->joints->items[i]))
            return false;
    }
    return true;
}

static bool check_mixed_rates(const FrameSettings *settings, const Selection *selection, Error *err)
{
    if ((settings->mixed_rates || selection->tier_count) &&
        (settings->format == FORMAT_JSON || settings->format == FORMAT_HAIR))
        return FAIL(err,
                    "'tiers' and 'mixed_rates' are for the formats 'packed', 'recipe' and 'raw'");
    return settings->mixed_rates || !selection->tier_count ||
           FAIL(err, "'tiers' need a subscription that is made with 'mixed_rates'");
}

static bool read_selection(Call *call, FrameSettings *settings)
{
    Selection *selection = &settings->selection;
    settings->mixed_rates = call_bool(call, "mixed_rates", call_arg(call, "tiers") != NULL);
    return call_actor_names(call, "actors", &selection->actors) &&
           call_near_and_tiers(call, selection) &&
           check_mixed_rates(settings, selection, &call->err);
}

static bool read_quality(Call *call, FrameSettings *settings)
{
    static const char *const formats[] = {"raw", "packed", "json", "hair", "recipe"};
    int format = call_choice(call, "format", formats, COUNT_OF(formats), FORMAT_PACKED);
    if (format < 0)
        return false;
    const double *rate = call_numbers(call, "rate"), *precision = call_numbers(call, "precision");
    if (rate && *rate <= 0)
        return FAIL(&call->err, "'rate' must be more than 0 frames a second");
    if (precision && !check_precision(*precision, &call->err))
        return false;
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
    FrameSettings settings = {0};
    if (!read_quality(call, &settings) || !read_joints(call, &settings) ||
        !read_selection(call, &settings))
        return false;
    bool visible_events = call_bool(call, "visible_events", false);
    if (call->peer->broadcast && visible_events)
        return FAIL(&call->err, "a world's events have one subject on NATS, so 'visible_events' "
                                "needs a connection to the daemon");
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
    const Grant *grant = peer_grant(call->peer);
    View *view = grant ? views_find(&stream_of(call->session)->views, grant->view) : NULL;
    /* The view is removed under the world's lock, and the request was admitted with that held. */
    assert(!grant || (view && view->grant == grant));
    settings.view = view ? view->selector : NULL;
    Subscription subscription = {
        .view = view,
        .peer = call->peer,
        .id = ++call->peer->last_subscription,
        .events = call_bool(call, "events", true),
        .is_rationed = call->peer->role < ACCESS_CONTROL,
        .states = call_bool(call, "states", false),
        .visible_events = visible_events,
        .frames = call_bool(call, "frames", true) ? FRAMES_JOINING : FRAMES_OFF,
    };
    size_t memory = subscription.frames == FRAMES_OFF
                        ? 0
                        : stream_estimate_memory(stream_of(call->session), &settings);
    if (!call_make_room(call, memory, FOR_EXTRAS))
        return false;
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

static int count_names(const Names *names)
{
    return names ? names->count : 0;
}

static bool read_changed_names(Call *call, Selection *selection)
{
    const Names *actors, *added, *removed;
    if (!call_actor_names(call, "actors", &actors) || !call_actor_names(call, "add", &added) ||
        !call_actor_names(call, "remove", &removed))
        return false;
    for (int i = 0; added && removed && i < added->count; i++) {
        if (names_find(removed, added->items[i]) >= 0)
            return FAIL(&call->err, "'%s' is in both 'add' and 'remove'", added->items[i]);
    }
    if (actors) {
        selection->actors = actors;
        selection->always = selection->hidden = NULL;
    }
    if (added)
        selection_add(selection, added, call->scratch);
    if (removed)
        selection_remove(selection, removed, call->scratch);
    int most = peer_grant(call->peer) ? MAX_PLAYERS_UPDATED_NAMES : MAX_UPDATED_NAMES;
    return count_names(selection->always) + count_names(selection->hidden) <= most ||
           FAIL(&call->err,
                "a subscription keeps at most %d names from 'add' and 'remove'; give 'actors' to "
                "start afresh",
                most);
}

HANDLER(subscription_update)
{
    int member;
    SubscriberGroup *group = find_subscription(call, &member);
    if (!group)
        return false;
    const FrameSettings *settings = frame_source_settings(group->source);
    Selection selection = settings->selection;
    if (!call_near_and_tiers(call, &selection) || !read_changed_names(call, &selection) ||
        !check_mixed_rates(settings, &selection, &call->err))
        return false;
    if (selection.has_near && !settings->selection.has_near)
        return FAIL(&call->err, "that subscription was made without 'near', so it cannot move");
    if (call_arg(call, "remove") || call_arg(call, "actors"))
        group->members.items[member].renamed_before = call->session->world->tick + 1;
    group = subscriber_group_isolate(stream_of(call->session), group, member);
    frame_source_select(group->source, &selection);
    return true;
}
