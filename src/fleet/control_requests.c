/* Serves requests to the fleet as a whole. NATS gives each to one daemon. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json_write.h"
#include "base/version.h"
#include "fleet/envelope.h"
#include "fleet/node.h"

enum { POLL_MILLISECONDS = 50, MAX_QUEUED = 64 << 20 };

static void count_world(void *count, WorldRunner *runner)
{
    (void)runner;
    ++*(int64_t *)count;
}

bool fleet_node_has_room(FleetNode *node)
{
    int64_t count = 0;
    registry_visit(node->connections->registry, count_world, &count);
    return count < node->connections->limits->of[LIMIT_WORLDS] && !node->leaving &&
           lease_is_valid(&node->lease);
}

static FleetId creator_of(const natsMsg *request)
{
    FleetId creator = {0};
    RequestTag tag;
    if (request_tag_parse(message_inbox(request), &tag))
        snprintf(creator.text, sizeof creator.text, "%016" PRIx64 "%" PRIx64, tag.client,
                 tag.number);
    return creator;
}

static bool create(FleetNode *node, const natsMsg *message, Call *call)
{
    const char *world = call_text(call, "world", "main");
    bool paused = call_bool(call, "paused", false);
    json_text(call->result, "world", world);
    if (strcmp(world, "main") == 0)
        return FAIL(&call->err, "each daemon has a world 'main' of its own, so give another name");
    bool created = ownership_create(node, world, call_text(call, "script", NULL),
                                    call_arg(call, "paused") ? &paused : NULL, creator_of(message),
                                    &call->code, &call->err);
    control_update(node, true);
    return created;
}

static bool hello(FleetNode *node, Call *call)
{
    (void)node;
    json_integer(call->result, "protocol", PROTOCOL_VERSION);
    json_text(call->result, "version", ANIMD_VERSION);
    json_text(call->result, "role", role_name(ACCESS_WATCH));
    return true;
}

static bool read_names(FleetNode *node, Call *call, KeyList *names)
{
    KeyList keys = {0};
    bool read = store_list(&node->store, "world", call->scratch, &keys, &call->err);
    WorldName world;
    for (int i = 0; i < keys.count; i++) {
        if (world_key_parse(keys.items[i], &world))
            LIST_PUSH(*names, arena_text(call->scratch, world.text));
    }
    free((void *)keys.items);
    call->code = read ? call->code : RPC_WRONG_STATE;
    return read;
}

static bool list(FleetNode *node, Call *call)
{
    KeyList names = {0};
    bool read = read_names(node, call, &names);
    json_open_array(call->result, "worlds");
    for (int i = 0; i < names.count; i++)
        json_text(call->result, NULL, names.items[i]);
    json_close_array(call->result);
    free((void *)names.items);
    return read;
}

static bool report_unknown(FleetNode *node, Call *call, const char *world)
{
    KeyList names = {0};
    if (strcmp(world, "main") == 0)
        return FAIL(&call->err, "a daemon's world 'main' is not the fleet's; name a world that "
                                "world.create made through NATS");
    if (read_names(node, call, &names))
        names_report(names.items, names.count, "world", world, &call->err);
    free((void *)names.items);
    return false;
}

static bool locate(FleetNode *node, Call *call)
{
    const char *world = call_text(call, "world", "main");
    WorldRecord world_record;
    uint64_t revision;
    if (!name_check("a world's name", world, &call->err))
        return false;
    if (!store_get_world_record(&node->store, world_key_of(world).text, &world_record, &revision,
                                &call->err)) {
        call->code = RPC_WRONG_STATE;
        return false;
    }
    if (!world_record.save.text[0])
        return report_unknown(node, call, world);
    json_text(call->result, "daemon",
              world_record.daemon.text[0] ? world_record.daemon.text : NULL);
    json_integer(call->result, "moves", world_record.moves);
    json_open_object(call->result, "save");
    json_integer(call->result, "tick", world_record.tick);
    json_text(call->result, "hash", world_record.hash.text);
    json_close_object(call->result);
    return true;
}

/* The world's request queue has checked the request. */
static bool save(FleetNode *node, const char *key, Call *call)
{
    OwnedWorld *owned = fleet_node_find(node, key);
    call->code = RPC_WRONG_STATE;
    if (!owned)
        return FAIL(&call->err, "not run: the world has just left this daemon");
    bool saved = ownership_save(owned, &call->err);
    json_text(call->result, "hash", owned->world_record.hash.text);
    json_integer(call->result, "tick", owned->world_record.tick);
    json_double(call->result, "time", owned->saved_time);
    json_integer(call->result, "bytes", (int64_t)owned->saved_size);
    owned_release(owned);
    return saved;
}

static const struct {
    const char *method;
    bool (*handle)(FleetNode *node, Call *call);
} QUERIES[] = {{"hello", hello}, {"world.list", list}, {"world.locate", locate}};

static bool dispatch(FleetNode *node, const char *subject, const natsMsg *message,
                     const cJSON *request, Call *call)
{
    const char *name = envelope_method(request), *key = strchr(subject, '.');
    if (key)
        return save(node, key + 1, call);
    if (strcmp(subject, "create") == 0 && strcmp(name, "world.create") == 0)
        return method_check_args(method_find(name, &call->err), call->args, &call->err) &&
               create(node, message, call);
    for (int i = 0; strcmp(subject, "fleet") == 0 && i < COUNT_OF(QUERIES); i++) {
        if (strcmp(QUERIES[i].method, name) != 0)
            continue;
        const Method *method =
            QUERIES[i].handle == locate ? &method_world_locate : method_find(name, &call->err);
        return method_check_args(method, call->args, &call->err) && QUERIES[i].handle(node, call);
    }
    call->code = RPC_NOT_ALLOWED;
    return FAIL(&call->err, "this subject takes one request, for %s",
                strcmp(subject, "create") == 0 ? "world.create"
                                               : "hello, world.list or world.locate");
}

/* For a request that a world's queue has passed on. */
static void remember_reply(FleetNode *node, const char *subject, const natsMsg *message,
                           Bytes reply)
{
    const char *key = strchr(subject, '.');
    OwnedWorld *owned = key ? fleet_node_find(node, key + 1) : NULL;
    RequestTag tag;
    if (!owned)
        return;
    if (request_tag_parse(message_inbox(message), &tag))
        reply_cache_put(&owned->replies, &tag, reply);
    owned_release(owned);
}

static void answer(FleetNode *node, const char *subject, const natsMsg *message)
{
    Buffer out = {0};
    Arena arena = {0};
    Call call = {.scratch = &arena, .result = &out, .code = RPC_INVALID_PARAMS};
    cJSON *request = json_parse(message_body(message), &call.err);
    call.args = json_member(request, "params");
    envelope_open_result(&out, request);
    if (request && dispatch(node, subject, message, request, &call)) {
        envelope_close_result(&out);
    } else {
        out.size = 0;
        envelope_write_error(&out, request, request ? call.code : RPC_PARSE_ERROR,
                             call.err.message);
    }
    /* On the link that a new world's subjects were subscribed on, so that it follows them. */
    if (message_inbox(message))
        link_publish(&node->traffic, &(MessageHeaders){.subject = message_inbox(message)},
                     buffer_bytes(&out));
    remember_reply(node, subject, message, buffer_bytes(&out));
    cJSON_Delete(request);
    arena_free(&arena);
    buffer_free(&out);
}

/* Clients connect with `hello`, so it does not queue behind queries that wait for an election. */
static void receive(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *context)
{
    (void)connection, (void)subscription;
    FleetNode *node = context;
    bool is_query = strcmp(strchr(natsMsg_GetSubject(message), '.'), ".fleet") == 0;
    cJSON *request = is_query ? json_parse(message_body(message), &(Error){0}) : NULL;
    if (strcmp(envelope_method(request), "hello") == 0)
        answer(node, "fleet", message);
    else if (queue_add(is_query ? &node->queries : &node->control, message, MAX_QUEUED))
        message = NULL;
    natsMsg_Destroy(message);
    cJSON_Delete(request);
}

static natsSubscription *join_group(FleetNode *node, GroupSubject subject)
{
    static const char *const NAMES[] = {"create", "adopt", "fleet"};
    uint64_t group = node->subscribed_group;
    natsSubscription *subscription = NULL;
    natsConnection_QueueSubscribe(
        &subscription, node->traffic.connection,
        subject_format("%s.%s", node->traffic.fleet, NAMES[subject]).text,
        group ? subject_format("daemons-%" PRIu64, group).text : "daemons", receive, node);
    return subscription;
}

void control_follow_group(FleetNode *node)
{
    if (uv_mutex_trylock(&node->group_lock) != 0)
        return;
    bool moves = node->subscribed_group != node->group;
    node->subscribed_group = node->group;
    for (int i = 0; moves && i < GROUP_SUBJECT_COUNT; i++) {
        natsSubscription *old = node->group_subscriptions[i];
        node->group_subscriptions[i] = old ? join_group(node, i) : NULL;
        subscription_drain(&old, NULL);
    }
    uv_mutex_unlock(&node->group_lock);
}

static void listen_if(FleetNode *node, bool wanted, GroupSubject subject)
{
    natsSubscription **subscription = &node->group_subscriptions[subject];
    uv_mutex_lock(&node->group_lock);
    if (!wanted)
        subscription_drain(subscription, lease_is_valid(&node->lease) ? &node->traffic : NULL);
    else if (!*subscription)
        *subscription = join_group(node, subject);
    uv_mutex_unlock(&node->group_lock);
}

void control_update(FleetNode *node, bool open)
{
    assert(is_coordinator(node));
    bool has_room = open && fleet_node_has_room(node);
    listen_if(node, has_room, GROUP_CREATE);
    listen_if(node, has_room, GROUP_ADOPT);
    listen_if(node, open, GROUP_QUERY);
}

/* For a message that came before NATS knew that this daemon is full. A client gets an empty reply,
 * and retries. A message with no reply subject is published again. */
static void decline(FleetNode *node, const natsMsg *message)
{
    listen_if(node, false, GROUP_CREATE);
    listen_if(node, false, GROUP_ADOPT);
    const char *inbox = message_inbox(message);
    if (inbox)
        link_publish(&node->traffic, &(MessageHeaders){.subject = inbox}, (Bytes){0});
    else
        link_publish(&node->traffic, &(MessageHeaders){.subject = natsMsg_GetSubject(message)},
                     message_body(message));
}

void control_serve(FleetNode *node, natsMsg *message)
{
    assert(is_coordinator(node));
    const char *subject = natsMsg_GetSubject(message) + strlen(node->traffic.fleet) + 1;
    Bytes body = message_body(message);
    bool is_adoption = strcmp(subject, "adopt") == 0;
    if ((is_adoption || strcmp(subject, "create") == 0) && !fleet_node_has_room(node))
        decline(node, message);
    else if (is_adoption)
        ownership_adopt(node, subject_format("%.*s", (int)body.size, (const char *)body.data).text);
    else
        answer(node, subject, message);
}

/* Apart from the coordinator, which may be loading a world or waiting for a stream's leader. */
void query_server_run(void *context)
{
    FleetNode *node = context;
    while (!node->output_stopped) {
        natsMsg *message = queue_take(&node->queries, POLL_MILLISECONDS * MILLISECOND);
        if (message)
            answer(node, "fleet", message);
        natsMsg_Destroy(message);
    }
    nats_ReleaseThreadMemory();
}
