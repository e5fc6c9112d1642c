/* Serves clients on WebSocket. */
#include "net/web_handlers.h"
#include "wire/framing.h"

static void on_ready(void *transport)
{
    WebClient *client = transport;
    if (connection_state(client->connection) == CONNECTION_DROPPED) {
        lws_set_timeout(client->wsi, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
        return;
    }
    if (client->input.size && connection_is_shed(client->connection))
        buffer_free(&client->input);
    lws_rx_flow_control(client->wsi, !connection_is_busy(client->connection, client->input.size));
    lws_callback_on_writable(client->wsi);
}

static void deliver(WebClient *client)
{
    MessageKind kind = lws_frame_is_binary(client->wsi) ? MESSAGE_BINARY : MESSAGE_TEXT;
    connection_receive(client->connection, kind, buffer_bytes(&client->input));
    client->input.size = 0;
    if (client->input.capacity > MAX_KEPT_BUFFER)
        buffer_free(&client->input);
}

/* One message may come in many pieces. */
static int receive(WebClient *client, Bytes piece)
{
    const Limits *limits = connection_limits(client->connection);
    if (client->input.size + piece.size > (size_t)limits->of[LIMIT_MESSAGE]) {
        lws_close_reason(client->wsi, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE, NULL, 0);
        return -1;
    }
    buffer_add(&client->input, piece.data, piece.size);
    if (lws_is_final_fragment(client->wsi) && !lws_remaining_packet_payload(client->wsi))
        deliver(client);
    if (connection_is_busy(client->connection, client->input.size))
        lws_rx_flow_control(client->wsi, false);
    return 0;
}

/* Closed from a writable callback, a connection gets no close frame, so a timer does it. */
static int close_if_finished(WebClient *client)
{
    if (connection_state(client->connection) == CONNECTION_FINISHED)
        lws_set_timer_usecs(client->wsi, 1);
    return 0;
}

static int close_going_away(WebClient *client)
{
    lws_close_reason(client->wsi, LWS_CLOSE_STATUS_GOINGAWAY, NULL, 0);
    return -1;
}

/* The library may also call this unrequested. */
static int send_more(WebClient *client)
{
    do {
        enum lws_write_protocol kind = LWS_WRITE_CONTINUATION;
        if (!client->message.size) {
            if (!client->unsent.size) {
                connection_take_output(client->connection, &client->output);
                client->unsent = buffer_bytes(&client->output);
            }
            size_t scanned = 0;
            Framing framing = framing_take(&client->unsent, &scanned, SIZE_MAX, &client->message);
            if (framing == FRAMING_INCOMPLETE)
                return close_if_finished(client);
            kind = framing == FRAMING_TEXT ? LWS_WRITE_TEXT : LWS_WRITE_BINARY;
        }
        if (!web_write(client->wsi, &client->message, kind | LWS_WRITE_NO_FIN, kind))
            return -1;
    } while (!lws_send_pipe_choked(client->wsi));
    lws_callback_on_writable(client->wsi);
    return 0;
}

int websocket_handle(ConnectionSet *connections, struct lws *wsi, enum lws_callback_reasons reason,
                     WebClient *client, Bytes piece)
{
    if (reason == LWS_CALLBACK_ESTABLISHED) {
        *client = (WebClient){wsi, .connection = connection_open(
                                       connections, http_role(connections, wsi), on_ready, client)};
        Secret token = http_token(wsi);
        if (is_view_token(token.text))
            connection_present_token(client->connection, token.text);
        return 0;
    }
    if (!client || !client->connection)
        return 0;
    if (reason == LWS_CALLBACK_RECEIVE)
        return receive(client, piece);
    if (reason == LWS_CALLBACK_SERVER_WRITEABLE)
        return send_more(client);
    if (reason == LWS_CALLBACK_TIMER)
        return close_going_away(client);
    connection_close(client->connection);
    buffer_free(&client->input);
    buffer_free(&client->output);
    *client = (WebClient){0};
    return 0;
}
