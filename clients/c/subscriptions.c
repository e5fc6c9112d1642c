/* Subscriptions, which are made again on each new connection. */
#include <math.h>
#include <string.h>

#include "base/json_write.h"
#include "client.h"
#include "scan.h"

Subscription *subscription_find(AnimdClient *client, uint32_t number)
{
    for (int i = 0; i < client->subscriptions.count; i++) {
        Subscription *subscription = &client->subscriptions.items[i];
        if (subscription->number == number && !subscription->cancelled)
            return subscription;
    }
    return NULL;
}

uint32_t subscription_number_of(const AnimdClient *client, uint32_t remote)
{
    for (int i = 0; remote && i < client->subscriptions.count; i++) {
        if (client->subscriptions.items[i].remote == remote)
            return client->subscriptions.items[i].number;
    }
    return 0;
}

bool subscriptions_are_pending(const AnimdClient *client)
{
    for (int i = 0; i < client->subscriptions.count; i++) {
        if (client->subscriptions.items[i].request)
            return true;
    }
    return false;
}

static Bytes params_of(const Subscription *subscription)
{
    return params_text(subscription->params);
}

/* Sends a notification about a subscription that the daemon knows. */
static void notify(AnimdClient *client, const Subscription *subscription, const char *method,
                   const char *key, Bytes value)
{
    Bytes world = scan_member(params_of(subscription), "world");
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_integer(&params, "subscription", subscription->remote);
    if (world.size)
        json_verbatim(&params, "world", world);
    if (key)
        json_verbatim(&params, key, value);
    json_close_object(&params);
    client_send_request(client, 0, method, buffer_bytes(&params));
    buffer_free(&params);
}

static void tell_listed(AnimdClient *client, const Subscription *subscription, ListedActor listed)
{
    Buffer names = {0};
    json_open_array(&names, NULL);
    json_text(&names, NULL, listed.name);
    json_close_array(&names);
    if (subscription->remote)
        notify(client, subscription, "subscription.update", listed.is_added ? "add" : "remove",
               buffer_bytes(&names));
    buffer_free(&names);
}

/* Without that, a view's tiers do not apply. */
static bool needs_mixed_rates(const AnimdClient *client, Bytes params)
{
    Bytes format = scan_member(params, "format");
    return client->is_player && !scan_member(params, "mixed_rates").size &&
           !scan_is_text(format, "json") && !scan_is_text(format, "hair");
}

static void request(AnimdClient *client, Subscription *subscription)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    for (Bytes rest = params_of(subscription), key, value; scan_next_member(&rest, &key, &value);) {
        if (subscription->near.size && scan_is_text(key, "near"))
            value = buffer_bytes(&subscription->near);
        json_verbatim(&params, NULL, key);
        buffer_add_byte(&params, ':');
        json_verbatim(&params, NULL, value);
    }
    if (needs_mixed_rates(client, params_of(subscription)))
        json_bool(&params, "mixed_rates", true);
    json_close_object(&params);
    subscription->moved = false;
    subscription->request = client_next_request(client);
    buffer_add_text(&params, ",\"acknowledges\":true"); /* a member of the request */
    client_send_request(client, subscription->request, "subscribe", buffer_bytes(&params));
    buffer_free(&params);
}

static void subscription_free(Subscription *subscription)
{
    free(subscription->params);
    for (int i = 0; i < subscription->listed.count; i++)
        free(subscription->listed.items[i].name);
    free(subscription->listed.items);
    buffer_free(&subscription->near);
    animd_decoder_free(subscription->decoder);
}

/* A cancelled one stays until its reply has come, and until no frame of its can be in use. */
static void sweep(AnimdClient *client)
{
    int kept = 0;
    for (int i = 0; i < client->subscriptions.count; i++) {
        Subscription *subscription = &client->subscriptions.items[i];
        if (subscription->cancelled && !subscription->request &&
            subscription->number != client->message.subscription)
            subscription_free(subscription);
        else
            client->subscriptions.items[kept++] = *subscription;
    }
    client->subscriptions.count = kept;
}

static void confirm(AnimdClient *client, Subscription *subscription, uint32_t remote)
{
    subscription->remote = remote;
    for (Message *queued = client->first; queued; queued = queued->next) {
        if (queued->remote == remote && queued->connection == client->connections)
            queued->subscription = subscription->number;
    }
    if (subscription->cancelled)
        notify(client, subscription, "unsubscribe", NULL, (Bytes){0});
    else if (subscription->moved)
        notify(client, subscription, "subscription.update", "near",
               buffer_bytes(&subscription->near));
    for (int i = 0; !subscription->cancelled && i < subscription->listed.count; i++)
        tell_listed(client, subscription, subscription->listed.items[i]);
}

bool subscriptions_take_reply(AnimdClient *client, uint32_t request, Bytes reply)
{
    for (int i = 0; i < client->subscriptions.count; i++) {
        Subscription *subscription = &client->subscriptions.items[i];
        if (subscription->request != request)
            continue;
        subscription->request = 0;
        int64_t remote = scan_integer(scan_member(scan_member(reply, "result"), "subscription"));
        if (remote)
            confirm(client, subscription, (uint32_t)remote);
        else if (request != client->awaited && !subscription->cancelled)
            receive_queue_add(client, ANIMD_REPLY, reply)->subscription = subscription->number;
        return true;
    }
    return false;
}

void subscriptions_lose(AnimdClient *client)
{
    for (int i = 0; i < client->subscriptions.count; i++)
        client->subscriptions.items[i].remote = client->subscriptions.items[i].request = 0;
}

void subscriptions_renew(AnimdClient *client)
{
    for (int i = 0; i < client->subscriptions.count && client->transport->state == TRANSPORT_OPEN;
         i++) {
        if (!client->subscriptions.items[i].cancelled)
            request(client, &client->subscriptions.items[i]);
    }
}

void subscriptions_free(AnimdClient *client)
{
    for (int i = 0; i < client->subscriptions.count; i++)
        subscription_free(&client->subscriptions.items[i]);
    free(client->subscriptions.items);
}

uint32_t animd_subscribe(AnimdClient *client, const char *params, double timeout)
{
    double deadline = deadline_after(timeout);
    Bytes text;
    if (!client_check_params(client, params, &text) || !client_ensure_connected(client, deadline))
        return 0;
    sweep(client);
    LIST_PUSH(client->subscriptions,
              (Subscription){.number = ++client->last_subscription,
                             .params = memory_copy_text((const char *)text.data),
                             .decoder = animd_decoder_new()});
    Subscription *subscription = &client->subscriptions.items[client->subscriptions.count - 1];
    request(client, subscription);
    subscription->cancelled =
        !subscription->request || !client_await(client, subscription->request, deadline);
    if (subscription->cancelled)
        return 0;
    receive_queue_await_first(client, subscription->number, deadline);
    return subscription->number;
}

static Subscription *require(AnimdClient *client, uint32_t number)
{
    Subscription *subscription = subscription_find(client, number);
    if (!subscription)
        client_fail(client, "there is no subscription %u", number);
    return subscription;
}

int32_t animd_unsubscribe(AnimdClient *client, uint32_t number)
{
    Subscription *subscription = require(client, number);
    if (!subscription)
        return 0;
    subscription->cancelled = true;
    if (subscription->remote)
        notify(client, subscription, "unsubscribe", NULL, (Bytes){0});
    sweep(client);
    return 1;
}

static int32_t set_listed(AnimdClient *client, uint32_t number, const char *actor, bool is_added)
{
    Subscription *subscription = require(client, number);
    if (!subscription)
        return 0;
    if (!actor || !*actor)
        return client_fail(client, "an actor's name cannot be empty");
    int at = 0;
    while (at < subscription->listed.count &&
           strcmp(subscription->listed.items[at].name, actor) != 0)
        at++;
    if (at == subscription->listed.count)
        LIST_PUSH(subscription->listed, (ListedActor){.name = memory_copy_text(actor)});
    subscription->listed.items[at].is_added = is_added;
    tell_listed(client, subscription, subscription->listed.items[at]);
    return 1;
}

int32_t animd_add_actor(AnimdClient *client, uint32_t number, const char *actor)
{
    return set_listed(client, number, actor, true);
}

int32_t animd_remove_actor(AnimdClient *client, uint32_t number, const char *actor)
{
    return set_listed(client, number, actor, false);
}

/* In thousandths, since the program's locale may print a fraction with a comma. */
static void add_length(Buffer *out, const char *key, double metres)
{
    json_key(out, key);
    buffer_add_format(out, "%.0fe-3", metres * 1e3);
}

int32_t animd_move_subscription(AnimdClient *client, uint32_t number, const double position[3],
                                double radius)
{
    Subscription *subscription = require(client, number);
    if (!subscription)
        return 0;
    if (!scan_member(params_of(subscription), "near").size)
        return client_fail(client, "subscription %u was made without 'near'", number);
    if (!(fabs(position[0]) + fabs(position[1]) + fabs(position[2]) + radius <= 1e15 &&
          radius >= 0))
        return client_fail(client, "the position must be finite, and the radius 0 or more");
    Buffer *near = &subscription->near;
    near->size = 0;
    json_open_object(near, NULL);
    json_open_array(near, "position");
    for (int i = 0; i < 3; i++)
        add_length(near, NULL, position[i]);
    json_close_array(near);
    add_length(near, "radius", radius);
    json_close_object(near);
    subscription->moved = true;
    if (subscription->remote)
        notify(client, subscription, "subscription.update", "near", buffer_bytes(near));
    return 1;
}
