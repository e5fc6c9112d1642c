/* Acknowledging frames, and what the daemon makes of that. */
#include "base/json_write.h"
#include "client.h"
#include "scan.h"

/* Seconds within which a wait counts as having found its data already there. */
static const double AT_ONCE = 0.001;

static void queue_acknowledgement(AnimdClient *client, Bytes params)
{
    client_write_request(client, 0, "acknowledge", params);
    buffer_add_byte(&client->transport->outgoing, '\n');
}

void pacing_take_report(AnimdClient *client, Bytes params)
{
    client->pacing.started = true;
    client->pacing.lag = scan_decimal(scan_member(params, "seconds"));
    queue_acknowledgement(client, params_text(NULL));
}

static void acknowledge_frame(AnimdClient *client, double waited)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_integer(&params, "subscription", client->pacing.subscription);
    json_integer(&params, "sequence", client->pacing.sequence);
    /* The program's locale may print a fraction with a comma. */
    buffer_add_format(&params, ",\"waited\":%.0fe-6}", waited * 1e6);
    queue_acknowledgement(client, buffer_bytes(&params));
    buffer_free(&params);
}

void pacing_acknowledge(AnimdClient *client, double start, double end)
{
    Transport *transport = client->transport;
    if (client->pacing.started && client->pacing.subscription)
        acknowledge_frame(client, end - start < AT_ONCE ? end - client->pacing.looked_at : 0);
    client->pacing.subscription = 0;
    client->pacing.looked_at = end;
    /* A failure shows in a later wait, once all that has arrived is read. */
    if (client->pacing.started && transport->flush)
        transport->flush(transport, &(Error){0});
}

double animd_lag(const AnimdClient *client)
{
    return client->pacing.lag;
}
