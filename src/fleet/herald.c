/* Stores each world's notifications in JetStream, a line each, in order and once. */
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/member.h"
#include "stream/subscription.h"

enum { RETRY_MILLISECONDS = 100 };

typedef LIST(Tenant *) Tenants;

static void add_line(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    (void)kind;
    Tenant *tenant = tenant_of(peer);
    Member *member = tenant->member;
    uv_mutex_lock(&tenant->lock);
    bool is_first = !tenant->events.size;
    buffer_add(&tenant->events, head.data, head.size);
    buffer_add(&tenant->events, body.data, body.size);
    buffer_add_byte(&tenant->events, '\n');
    tenant->unstored += head.size + body.size + 1;
    uv_mutex_unlock(&tenant->lock);
    if (!is_first)
        return;
    uv_mutex_lock(&member->lock);
    uv_cond_signal(&member->has_events);
    uv_mutex_unlock(&member->lock);
}

static size_t backlog(Peer *peer)
{
    return tenant_of(peer)->unstored;
}

/* Only the world's end ends this subscription. */
static void release(Peer *peer)
{
    tenant_of(peer)->destroyed = true;
    tenant_release(tenant_of(peer));
}

void herald_listen(Tenant *tenant)
{
    Peer *peer = &tenant->listener.peer;
    outlet_init(&tenant->listener, tenant, ACCESS_WATCH);
    peer->send = add_line;
    peer->backlog = backlog;
    peer->release = release;
    stream_subscribe(tenant->runner->session->stream,
                     (Subscription){peer, .events = true, .states = true},
                     &(FrameSettings){FORMAT_JSON, .interval = UINT32_MAX});
}

static void write_loss(Tenant *tenant, Bytes line)
{
    Buffer *out = &tenant->batch;
    cJSON *event = json_parse(line, &(Error){0});
    double tick = cJSON_GetNumberValue(envelope_param(event, "tick"));
    cJSON_Delete(event);
    buffer_add_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"events.lost\"");
    json_open_object(out, "params");
    json_text(out, "world", tenant->runner->session->name);
    json_integer(out, "subscription", 0);
    json_double(out, "from", tick);
    json_double(out, "to", tick);
    buffer_add_text(out, ",\"count\":1}}\n");
    traffic_count(&tenant->member->board->traffic, TRAFFIC_EVENTS_LOST, 1);
}

/* As many whole lines as fit a message. One that fits none is reported as lost. */
static void take_batch(Tenant *tenant, size_t room)
{
    Buffer *events = &tenant->events;
    uv_mutex_lock(&tenant->lock);
    const uint8_t *end = memrchr(events->data, '\n', MIN(events->size, room));
    bool fits = end != NULL;
    end = fits ? end : memchr(events->data, '\n', events->size);
    Bytes lines = {events->data, (size_t)(end - events->data) + 1};
    buffer_add(&tenant->batch, lines.data, lines.size);
    buffer_drop_front(events, lines.size);
    uv_mutex_unlock(&tenant->lock);
    tenant->batches++;
    if (fits)
        return;
    Buffer line = tenant->batch;
    tenant->batch = (Buffer){0};
    write_loss(tenant, buffer_bytes(&line));
    tenant->unstored += tenant->batch.size - line.size;
    buffer_free(&line);
}

static bool send_batch(Tenant *tenant, const char *receipt_subject)
{
    NatsLink *link = &tenant->member->traffic;
    if (!tenant->batch.size)
        take_batch(tenant, link_room(link));
    Subject subject = subject_format("%s.store.events.%s", link->fleet, tenant->token.text);
    natsMsg *message = message_new(&(Postmark){subject.text, receipt_subject, .term = tenant->term},
                                   buffer_bytes(&tenant->batch));
    natsMsgHeader_Set(message, "Nats-Msg-Id",
                      subject_format("%" PRIu64 "-%" PRIu64, tenant->term, tenant->batches).text);
    bool sent = link_is_up(link) && tenant_may_speak(tenant) &&
                natsConnection_PublishMsg(link->connection, message) == NATS_OK;
    natsMsg_Destroy(message);
    return sent;
}

static bool take_receipt(Tenant *tenant, const natsMsg *receipt)
{
    cJSON *json = json_parse(message_body(receipt), &(Error){0});
    double sequence = cJSON_GetNumberValue(json_member(json, "seq"));
    cJSON_Delete(json);
    if (!(sequence > 0 && sequence < 0x1p63))
        return false;
    tenant->stored = (uint64_t)sequence;
    tenant->unstored -= tenant->batch.size;
    tenant->batch.size = 0;
    return true;
}

/* Sends a batch for each, and only then waits for receipts. Returns whether all came. */
static bool store_round(Member *member, const Tenants *tenants, uint64_t round)
{
    Subject inbox = subject_format("%s.%" PRIu64 ".", member->receipt_subject.text, round);
    size_t length = strlen(inbox.text);
    int awaited = 0, stored = 0;
    for (int i = 0; i < tenants->count; i++)
        awaited += send_batch(tenants->items[i], subject_format("%s%d", inbox.text, i).text);
    uint64_t deadline = clock_now() + PATIENCE_MILLISECONDS * MILLISECOND;
    while (awaited && clock_now() < deadline && !member->silent && link_is_up(&member->traffic)) {
        natsMsg *receipt = queue_take(&member->receipts, RETRY_MILLISECONDS * MILLISECOND);
        if (receipt && strncmp(natsMsg_GetSubject(receipt), inbox.text, length) == 0) {
            unsigned long index = strtoul(natsMsg_GetSubject(receipt) + length, NULL, 10);
            stored +=
                index < (size_t)tenants->count && take_receipt(tenants->items[index], receipt);
            awaited--;
        }
        natsMsg_Destroy(receipt);
    }
    return stored == tenants->count;
}

/* Waits for some with events to store. It finds none once the daemon has fallen silent. */
static void gather(Member *member, Tenants *tenants)
{
    uv_mutex_lock(&member->lock);
    for (tenants->count = 0; !member->silent;) {
        for (int i = 0; i < member->tenants.count; i++) {
            if (member->tenants.items[i]->unstored)
                LIST_PUSH(*tenants, tenant_retain(member->tenants.items[i]));
        }
        if (tenants->count)
            break;
        uv_cond_wait(&member->has_events, &member->lock);
    }
    uv_mutex_unlock(&member->lock);
}

void herald_run(void *context)
{
    Member *member = context;
    Tenants tenants = {0};
    for (uint64_t round = 0; gather(member, &tenants), tenants.count; round++) {
        if (!store_round(member, &tenants, round))
            uv_sleep(RETRY_MILLISECONDS);
        for (int i = 0; i < tenants.count; i++)
            tenant_release(tenants.items[i]);
    }
    free((void *)tenants.items);
    nats_ReleaseThreadMemory();
}
