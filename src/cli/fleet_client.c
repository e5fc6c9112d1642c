#include "cli/fleet_client.h"

#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/queue.h"
#include "fleet/world_record.h"
#include "os/random.h"
#include "os/threads.h"
#include "rpc/method.h"

enum {
    REPLY_SECONDS = 60,
    MOVE_SECONDS = 30,
    FULL_SECONDS = 1,
    OUTAGE_SECONDS = 5,
    RECONNECT_SECONDS = 2, /* for which a daemon may be missing from a cluster */
    POLL_MILLISECONDS = 100,
    RETRY_MILLISECONDS = 25,
    FIRST_COPY_MILLISECONDS = 500,
    MAX_COPY_MILLISECONDS = 2000,
    RETRIES_PER_QUERY = 20,
};

/* An UNDELIVERED request is known not to have run. One that is UNHEARD may have, and now finds
 * nobody listening. */
typedef enum { ANSWERED, UNDELIVERED, UNHEARD, FAILED } Answer;

static uint64_t deadline_in(int seconds)
{
    return clock_now() + (uint64_t)seconds * 1000 * MILLISECOND;
}

/* Where a request goes. */
typedef struct {
    NatsSubject subject;
    const char *world; /* NULL if any daemon will do */
    bool repeatable;   /* it changes nothing */
} Route;

/* A request and its reply. Either is lost if a server fails, so copies are sent until one is
 * answered. The tag makes it run once. */
typedef struct {
    NatsLink *link;
    Route route;
    RequestTag tag;
    Bytes request;
    Reassembler reply;
    uint64_t reply_term, deadline;
    NatsSubject inbox;
    natsSubscription *replies;
    int copies; /* that may have reached a daemon */
    uint64_t copy_at, interval;
} Exchange;

static void send_copy(Exchange *exchange)
{
    exchange->copies +=
        natsConnection_PublishRequest(exchange->link->connection, exchange->route.subject.text,
                                      exchange->inbox.text, exchange->request.data,
                                      (int)exchange->request.size) == NATS_OK;
    exchange->copy_at = clock_now() + exchange->interval;
    exchange->interval = MIN(2 * exchange->interval, MAX_COPY_MILLISECONDS * MILLISECOND);
}

static Answer doubt(const char *why, Error *err)
{
    error_format(err, "%s, so the request may or may not have run", why);
    return FAILED;
}

/* One copy has come back: from a daemon of another `term`, or with 0 from nobody who could run it.
 */
static Answer take_refusal(Exchange *exchange, uint64_t term, Error *err)
{
    const Route *route = &exchange->route;
    bool may_have_run =
        --exchange->copies > 0 && !route->repeatable && (exchange->tag.term || !route->world);
    if (may_have_run)
        return term ? doubt("the world's daemon was lost", err) : UNHEARD;
    exchange->tag.term = term ? term : exchange->tag.term;
    subscription_drain(&exchange->replies, NULL);
    return UNDELIVERED;
}

static Answer await_reply(Exchange *exchange, Error *err)
{
    NatsLink *link = exchange->link;
    for (uint64_t outage_ends = deadline_in(OUTAGE_SECONDS); !link->has_error;) {
        if (link_is_up(link)) {
            outage_ends = deadline_in(OUTAGE_SECONDS);
            if (atomic_exchange(&link->has_reconnected, false) || clock_now() >= exchange->copy_at)
                send_copy(exchange);
        }
        natsMsg *part = NULL;
        natsStatus status = natsSubscription_NextMsg(&part, exchange->replies, POLL_MILLISECONDS);
        bool whole = status == NATS_OK && reassembler_add(&exchange->reply, part);
        exchange->reply_term = whole ? message_number(part, TERM_HEADER) : 0;
        natsMsg_Destroy(part);
        if (whole && exchange->reply.whole.size)
            return ANSWERED;
        if (clock_now() > outage_ends)
            return doubt("lost the connection to NATS", err);
        if (clock_now() > exchange->deadline)
            return doubt("no reply came in time", err);
        if (whole || status == NATS_NO_RESPONDERS)
            return take_refusal(exchange, exchange->reply_term, err);
    }
    *err = link->error;
    return FAILED;
}

/* After UNHEARD, it goes on waiting for the same copies. */
static Answer ask(Exchange *exchange, Error *err)
{
    if (exchange->replies)
        return await_reply(exchange, err);
    const RequestTag *tag = &exchange->tag;
    const Route *route = &exchange->route;
    exchange->inbox = subject_format("_INBOX.%s", fleet_id_random().text);
    if (!route->repeatable)
        exchange->inbox = subject_format("%s.once.%" PRIu64 ".%" PRIu64 ".%" PRIu64,
                                         exchange->inbox.text, tag->client, tag->number, tag->term);
    /* Each copy of world.create may load the script on another daemon. */
    bool is_costly = !route->world && !route->repeatable;
    exchange->interval =
        (is_costly ? MAX_COPY_MILLISECONDS : FIRST_COPY_MILLISECONDS) * MILLISECOND;
    exchange->copy_at = exchange->copies = 0;
    exchange->deadline = deadline_in(REPLY_SECONDS);
    bool listens =
        link_succeeded(natsConnection_SubscribeSync(&exchange->replies, exchange->link->connection,
                                                    exchange->inbox.text),
                       err) &&
        link_succeeded(natsSubscription_SetPendingLimits(exchange->replies, -1, -1), err);
    return listens ? await_reply(exchange, err) : FAILED;
}

static void exchange_free(Exchange *exchange)
{
    subscription_drain(&exchange->replies, NULL);
    buffer_free(&exchange->reply.whole);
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
        role == ACCESS_WATCH};
}

static int reconnect_seconds(const NatsLink *link)
{
    return link_has_several_servers(link) ? RECONNECT_SECONDS : 0;
}

/* Fails if retrying is pointless: the fleet has no daemon, or no such world. */
static bool check_world(NatsLink *link, const char *world, int *code, Error *err)
{
    Buffer request = {0};
    buffer_add_format(&request, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{",
                      world ? "world.locate" : "hello");
    if (world)
        json_text(&request, "world", world);
    buffer_add_text(&request, "}}");
    Exchange query = {link, route_of(link, "hello", NULL), .request = buffer_bytes(&request)};
    uint64_t deadline = deadline_in(reconnect_seconds(link));
    Answer answer;
    while ((answer = ask(&query, err)) == UNDELIVERED && clock_now() < deadline)
        nats_Sleep(RETRY_MILLISECONDS);
    if (answer == UNDELIVERED)
        error_format(err, "the fleet '%s' has no daemon; start one with 'animd serve --nats'",
                     link->fleet);
    cJSON *json =
        answer == ANSWERED ? json_parse(buffer_bytes(&query.reply.whole), &(Error){0}) : NULL;
    const cJSON *error = json_member(json, "error");
    const char *why = cJSON_GetStringValue(json_member(error, "message"));
    bool unknown = why && cJSON_GetNumberValue(json_member(error, "code")) == RPC_INVALID_PARAMS;
    if (unknown) {
        error_format(err, "%s", why);
        *code = RPC_INVALID_PARAMS;
    }
    cJSON_Delete(json);
    buffer_free(&request);
    exchange_free(&query);
    return answer == ANSWERED && !unknown;
}

/* The world that a lost reply to world.destroy was about is no longer there to repeat it. */
static bool confirm_destroyed(Exchange *exchange, const cJSON *parsed, int *code, Error *err)
{
    bool is_gone = *code == RPC_INVALID_PARAMS;
    *code = RPC_WRONG_STATE;
    if (!is_gone || strcmp(envelope_method(parsed), "world.destroy") != 0) {
        error_append(err, "; the request may or may not have run");
        return false;
    }
    exchange->reply.whole.size = 0;
    envelope_open_result(&exchange->reply.whole, parsed);
    envelope_close_result(&exchange->reply.whole);
    return true;
}

static bool call_with_retries(Exchange *exchange, const cJSON *parsed, int *code, Error *err)
{
    NatsLink *link = exchange->link;
    const char *world = cJSON_GetStringValue(envelope_param(parsed, "world"));
    world = world ? world : "main";
    if (!name_check("a world's name", world, err))
        return false;
    Route route = exchange->route = route_of(link, envelope_method(parsed), world);
    int seconds =
        route.world || route.repeatable ? MOVE_SECONDS : FULL_SECONDS + reconnect_seconds(link);
    uint64_t deadline = 0;
    for (int tries = 0;;) {
        Answer answer = ask(exchange, err);
        if (answer == ANSWERED || answer == FAILED)
            return answer == ANSWERED;
        deadline = deadline ? deadline : deadline_in(seconds);
        if (answer == UNDELIVERED && clock_now() > deadline)
            break;
        if (exchange->reply_term)
            continue;
        if ((answer == UNHEARD || tries++ % RETRIES_PER_QUERY == 0) &&
            !check_world(link, route.world, code, err))
            return answer == UNHEARD && confirm_destroyed(exchange, parsed, code, err);
        nats_Sleep(RETRY_MILLISECONDS);
    }
    if (route.world)
        return FAIL(err, "not run: world '%s' is waiting for a daemon that can take it", world);
    return FAIL(err, route.repeatable ? "no daemon of the fleet answers"
                                      : "every daemon of the fleet is full (--limit worlds)");
}

void fleet_client_call(NatsLink *link, RequestTag *tag, Bytes request, Buffer *reply,
                       uint64_t *term)
{
    Error err;
    int code = RPC_WRONG_STATE;
    if (!tag->number++) {
        random_bytes(&tag->client, sizeof tag->client);
        tag->client >>= 1;
    }
    Exchange exchange = {link, .tag = *tag, .request = request};
    cJSON *parsed = json_parse(request, &err);
    if (parsed && call_with_retries(&exchange, parsed, &code, &err))
        buffer_add(reply, exchange.reply.whole.data, exchange.reply.whole.size);
    else
        envelope_write_error(reply, parsed, code, err.message);
    *tag = exchange.tag;
    *term = exchange.reply_term;
    exchange_free(&exchange);
    cJSON_Delete(parsed);
}

void fleet_client_send(NatsLink *link, const char *world, Bytes request, const char *inbox)
{
    Route route = route_of(link, "subscribe", world);
    link_publish(link, &(MessageHeaders){route.subject.text, .reply = inbox}, request);
}
