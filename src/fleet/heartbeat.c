/* The heartbeat thread, which is needed only on a cluster. Its messages pass while JetStream has no
 * leader. They extend leases (fleet/lease.h), and keep the daemons in one queue group.
 *
 * The subscriptions that a daemon leaves behind on a silent server go on taking their share of a
 * queue group's messages, for minutes. So a daemon that has reconnected raises the group's number,
 * and the others follow. The old group then only swallows copies. */
#include <inttypes.h>
#include <string.h>

#include "fleet/node.h"

enum { HEARTBEATS_PER_LEASE = 16, POLL_MILLISECONDS = 20, JOIN_MILLISECONDS = 100 };

static NatsSubject heartbeat_subject(const FleetNode *node)
{
    return subject_format("%s.inbox.heartbeat", node->settings.address.name);
}

/* The group's number goes as the term. */
static void publish(FleetNode *node, const char *subject, const char *reply, FleetId id)
{
    link_publish(&node->log_link, &(MessageHeaders){subject, reply, .term = node->group},
                 (Bytes){(const uint8_t *)id.text, strlen(id.text)});
}

/* The answer comes back with the time in its subject. */
static void send_heartbeat(FleetNode *node)
{
    publish(node, heartbeat_subject(node).text,
            subject_format("%s.%" PRIu64, node->witness_inbox.text, clock_now()).text,
            lease_id(&node->lease));
}

/* An answer without an id promises nothing, and only tells the group. */
static void take_message(FleetNode *node, natsMsg *message)
{
    FleetId sender = fleet_id_of(message_body(message)), own = lease_id(&node->lease);
    const char *subject = natsMsg_GetSubject(message), *reply = natsMsg_GetReply(message);
    node->group = MAX(node->group, message_number(message, TERM_HEADER));
    if (!sender.text[0] || strcmp(sender.text, own.text) == 0)
        return;
    if (reply)
        publish(node, reply, NULL, peer_leases_promise(&node->peers, &sender) ? own : (FleetId){0});
    else
        lease_confirm(&node->lease, &sender, strtoull(strrchr(subject, '.') + 1, NULL, 10));
}

static void heartbeat_run(void *context)
{
    FleetNode *node = context;
    NatsLink *link = &node->log_link;
    natsSubscription *subscriptions[] = {
        queue_subscribe(&node->heartbeats, link, heartbeat_subject(node).text),
        queue_subscribe(&node->heartbeats, link,
                        subject_format("%s.*", node->witness_inbox.text).text)};
    for (uint64_t due = 0; !node->heartbeats_stopped;) {
        if (atomic_exchange(&node->traffic.has_reconnected, false)) {
            node->group++;
            due = 0;
        }
        if (clock_now() >= due && link_is_up(link)) {
            due = clock_now() + node->lease.duration / HEARTBEATS_PER_LEASE;
            send_heartbeat(node);
        }
        control_follow_group(node);
        natsMsg *message = queue_take(&node->heartbeats, POLL_MILLISECONDS * MILLISECOND);
        if (message)
            take_message(node, message);
        natsMsg_Destroy(message);
    }
    for (int i = 0; i < COUNT_OF(subscriptions); i++)
        subscription_drain(&subscriptions[i], NULL);
    nats_ReleaseThreadMemory();
}

bool heartbeats_start(FleetNode *node, Error *err)
{
    if (node->has_heartbeats || !node->lease.grace)
        return true;
    node->has_heartbeats = uv_thread_create(&node->heartbeat_thread, heartbeat_run, node) == 0;
    uv_sleep(JOIN_MILLISECONDS);
    return node->has_heartbeats || FAIL(err, "the system refuses a thread");
}

void heartbeats_stop(FleetNode *node)
{
    node->heartbeats_stopped = true;
    if (node->has_heartbeats)
        uv_thread_join(&node->heartbeat_thread);
}
