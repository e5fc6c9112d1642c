#include "cli/fleet_client.h"

#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/world_record.h"
#include "os/threads.h"
#include "rpc/method.h"

enum {
    REPLY_SECONDS = 60,
    QUERY_SECONDS = 2,
    MOVE_SECONDS = 15,
    FULL_SECONDS = 1,
    POLL_MILLISECONDS = 100,
    RETRY_MILLISECONDS = 25,
    RETRIES_PER_QUERY = 20,
};

/* An UNDELIVERED request is known not to have run. */
typedef enum { ANSWERED, UNDELIVERED, UNANSWERED, FAILED } Answer;

static uint64_t deadline_in(int seconds)
{
    return clock_now() + (uint64_t)seconds * 1000 * MILLISECOND;
}

/* Where a request goes. */
typedef struct {
    NatsSubject subject;
    const char *world; /* NULL if any daemon will do */
    bool repeatable;   /* a query, which a frozen daemon must not delay */
} Route;

/* A daemon that has died or frozen never answers, but the world's next owner announces the
 * recovery. */
static bool was_recovered(NatsLink *link, const char *world, natsSubscription **events)
{
    static const char MOVED[] = "\"method\":\"world.moved\"", CRASH[] = "\"exact\":false}}\n";
    if (!*events)
        natsConnection_SubscribeSync(
            events, link->connection,
            subject_format("%s.events.%s", link->fleet, world_key_of(world).text).text);
    bool recovered = false;
    for (natsMsg *batch; natsSubscription_NextMsg(&batch, *events, 0) == NATS_OK;) {
        const char *text = natsMsg_GetData(batch);
        recovered |= text && strstr(text, MOVED) && strstr(text, CRASH);
        natsMsg_Destroy(batch);
    }
    return recovered;
}

static const char *why_to_give_up(NatsLink *link, const Route *route, uint64_t deadline,
                                  natsSubscription **events)
{
    if (!link_is_up(link))
        return "lost the connection to NATS";
    if (clock_now() > deadline)
        return "no reply came in time";
    return route->world && was_recovered(link, route->world, events)
               ? "the world's daemon was lost, and it goes on from its last save"
               : NULL;
}

static Answer await_reply(NatsLink *link, const Route *route, natsSubscription *inbox,
                          Reassembler *reply, uint64_t *term, Error *err)
{
    uint64_t deadline = deadline_in(route->repeatable ? QUERY_SECONDS : REPLY_SECONDS);
    natsSubscription *events = NULL;
    natsStatus status;
    const char *why = NULL;
    bool whole;
    do {
        natsMsg *part = NULL;
        status = natsSubscription_NextMsg(&part, inbox, POLL_MILLISECONDS);
        whole = status == NATS_OK && reassembler_add(reply, part);
        *term = whole ? message_number(part, TERM_HEADER) : 0;
        natsMsg_Destroy(part);
        if (status != NATS_OK && status != NATS_NO_RESPONDERS)
            why = why_to_give_up(link, route, deadline, &events);
    } while (!whole && status != NATS_NO_RESPONDERS && !why && !link->has_error);
    natsSubscription_Destroy(events);
    if (whole || status == NATS_NO_RESPONDERS)
        return whole && (reply->whole.size || *term) ? ANSWERED : UNDELIVERED;
    if (why)
        error_format(err, "%s, so the request may or may not have run", why);
    else
        *err = link->error;
    return why && route->repeatable && link_is_up(link) ? UNANSWERED : FAILED;
}

static Answer ask(NatsLink *link, const Route *route, Bytes request, Buffer *reply, uint64_t *term,
                  Error *err)
{
    NatsSubject inbox = subject_format("_INBOX.%s", fleet_id_random().text);
    natsSubscription *replies = NULL;
    Reassembler reassembler = {.whole = *reply};
    Answer answer = FAILED;
    if (link_succeeded(natsConnection_SubscribeSync(&replies, link->connection, inbox.text), err) &&
        link_succeeded(natsSubscription_SetPendingLimits(replies, -1, -1), err) &&
        link_succeeded(natsConnection_PublishRequest(link->connection, route->subject.text,
                                                     inbox.text, request.data, (int)request.size),
                       err))
        answer = await_reply(link, route, replies, &reassembler, term, err);
    natsSubscription_Destroy(replies);
    *reply = reassembler.whole;
    return answer;
}

/* What a watcher may call goes to a watcher's subject, whoever calls it. */
static Route route_of(const NatsLink *link, const char *method, const char *world)
{
    if (strcmp(method, "world.create") == 0)
        return (Route){subject_format("%s.create", link->fleet), NULL, false};
    if (!strcmp(method, "hello") || !strcmp(method, "world.list") ||
        !strcmp(method, "world.locate"))
        return (Route){subject_format("%s.fleet", link->fleet), NULL, true};
    const Method *known = method_find(method, &(Error){0});
    AccessRole role = known && known->role <= ACCESS_WATCH ? ACCESS_WATCH : ACCESS_CONTROL;
    return (Route){
        subject_format("%s.%s.%s", link->fleet, role_name(role), world_key_of(world).text), world,
        false};
}

/* Fails if retrying is pointless: the fleet has no daemon, or no such world. */
static bool check_world(NatsLink *link, const char *world, int *code, Error *err)
{
    Buffer request = {0}, reply = {0};
    buffer_add_format(&request, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{",
                      world ? "world.locate" : "hello");
    if (world)
        json_text(&request, "world", world);
    buffer_add_text(&request, "}}");
    Route route = route_of(link, "hello", NULL);
    Answer answer = ask(link, &route, buffer_bytes(&request), &reply, &(uint64_t){0}, err);
    if (answer == UNDELIVERED)
        error_format(err, "the fleet '%s' has no daemon; start one with 'animd serve --nats'",
                     link->fleet);
    cJSON *json = answer == ANSWERED ? json_parse(buffer_bytes(&reply), &(Error){0}) : NULL;
    const cJSON *error = json_member(json, "error");
    const char *why = cJSON_GetStringValue(json_member(error, "message"));
    bool unknown = why && cJSON_GetNumberValue(json_member(error, "code")) == RPC_INVALID_PARAMS;
    if (unknown) {
        error_format(err, "%s", why);
        *code = RPC_INVALID_PARAMS;
    }
    cJSON_Delete(json);
    buffer_free(&request);
    buffer_free(&reply);
    return answer == UNANSWERED || (answer == ANSWERED && !unknown);
}

static bool call_with_retries(NatsLink *link, const cJSON *parsed, Bytes request, Buffer *reply,
                              uint64_t *term, int *code, Error *err)
{
    const char *world = cJSON_GetStringValue(envelope_param(parsed, "world"));
    world = world ? world : "main";
    if (!name_check("a world's name", world, err))
        return false;
    Route route = route_of(link, envelope_method(parsed), world);
    uint64_t deadline = deadline_in(route.world || route.repeatable ? MOVE_SECONDS : FULL_SECONDS);
    for (int tries = 0; clock_now() < deadline; tries++) {
        Answer answer = ask(link, &route, request, reply, term, err);
        if (answer == ANSWERED || answer == FAILED)
            return answer == ANSWERED;
        if (tries % RETRIES_PER_QUERY == 0 && !check_world(link, route.world, code, err))
            return false;
        nats_Sleep(RETRY_MILLISECONDS);
    }
    if (route.world)
        return FAIL(err, "not run: world '%s' is waiting for a daemon that can take it", world);
    return FAIL(err, route.repeatable ? "no daemon of the fleet answers"
                                      : "every daemon of the fleet is full (--limit worlds)");
}

void fleet_client_call(NatsLink *link, Bytes request, Buffer *reply, uint64_t *term)
{
    Error err;
    int code = RPC_WRONG_STATE;
    *term = 0;
    cJSON *parsed = json_parse(request, &err);
    if (!parsed || !call_with_retries(link, parsed, request, reply, term, &code, &err)) {
        reply->size = 0;
        envelope_write_error(reply, parsed, code, err.message);
    }
    cJSON_Delete(parsed);
}

void fleet_client_send(NatsLink *link, const char *world, Bytes request, const char *inbox)
{
    Route route = route_of(link, "subscribe", world);
    link_publish(link, &(MessageHeaders){route.subject.text, .reply = inbox}, request);
}
