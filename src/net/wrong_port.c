#include "net/wrong_port.h"

#include <string.h>

#include "base/json_write.h"

enum { TLS_HANDSHAKE = 0x16 };

AddressKind wrong_port_guess(uint8_t first_byte)
{
    if (first_byte == TLS_HANDSHAKE)
        return ADDRESS_HTTPS;
    return first_byte == '{' || first_byte == '[' || !first_byte ? ADDRESS_TCP : ADDRESS_HTTP;
}

static void explain(const ConnectionSet *connections, AddressKind reached, AddressKind meant,
                    Error *why)
{
    static const char *const schemes[] = {"unix:", "tcp://", "http://", "https://"};
    static const char *const protocols[] = {"lines of JSON-RPC", "lines of JSON-RPC",
                                            "HTTP and WebSocket", "HTTP and WebSocket over TLS"};
    error_format(why, "this port takes %s, not %s; ", protocols[reached],
                 meant == ADDRESS_HTTPS                              ? "TLS"
                 : reached == ADDRESS_HTTPS && meant == ADDRESS_HTTP ? "plain HTTP"
                                                                     : protocols[meant]);
    if (meant != ADDRESS_TCP && reached >= ADDRESS_HTTP) {
        error_append(why, "write %s or %s", schemes[reached],
                     reached == ADDRESS_HTTP ? "ws://" : "wss://");
        return;
    }
    if (meant != ADDRESS_TCP && !connections->ports[meant])
        meant = connections->ports[ADDRESS_HTTPS] ? ADDRESS_HTTPS : ADDRESS_HTTP;
    if (connections->ports[meant])
        error_append(why, "use %s and port %d", schemes[meant], connections->ports[meant]);
    else
        error_append(why, "start the daemon with --listen %sHOST:PORT too", schemes[meant]);
}

static void send_and_free(uv_stream_t *client, Buffer *reply)
{
    uv_try_write(client, &(uv_buf_t){(char *)reply->data, reply->size}, 1);
    buffer_free(reply);
}

static void refuse_in_json(uv_stream_t *client, const char *why)
{
    Buffer reply = {0};
    json_open_object(&reply, NULL);
    json_text(&reply, "jsonrpc", "2.0");
    json_null(&reply, "id");
    json_open_object(&reply, "error");
    json_integer(&reply, "code", RPC_INVALID_REQUEST);
    json_text(&reply, "message", why);
    json_close_object(&reply);
    json_close_object(&reply);
    buffer_add_byte(&reply, '\n');
    send_and_free(client, &reply);
}

void refuse_in_http(uv_stream_t *client, const char *status, const char *why)
{
    Buffer reply = {0};
    buffer_add_format(&reply,
                      "HTTP/1.1 %s\r\nconnection: close\r\ncontent-type: text/plain\r\n"
                      "content-length: %zu\r\n\r\n%s\n",
                      status, strlen(why) + 1, why);
    send_and_free(client, &reply);
}

/* A TLS client can show nothing, so there the log has to do. */
void wrong_port_answer(ConnectionSet *connections, uv_stream_t *client, AddressKind reached,
                       AddressKind meant)
{
    static LogThrottle throttles[ADDRESS_HTTPS + 1];
    Error why;
    explain(connections, reached, meant, &why);
    admission_note_refusal(&connections->admission, &throttles[meant], why.message);
    if (meant == ADDRESS_TCP)
        refuse_in_json(client, why.message);
    else
        refuse_in_http(client, "400 Bad Request", why.message);
}
