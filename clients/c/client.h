/* The client's state, and the functions that its files share. Not installed. */
#pragma once
#include "animd_transport.h"
#include "base/arena.h"
#include "base/memory.h"

/* A message that waits for animd_poll. */
typedef struct Message Message;
struct Message {
    Message *next;
    int kind;                  /* ANIMD_*; for a reply, ANIMD_REPLY whatever it says */
    uint32_t connection;       /* the value of `connections` when it arrived */
    uint32_t remote;           /* the daemon's number for its subscription, or 0 */
    uint32_t subscription;     /* ours; 0 until the reply to `subscribe` has joined the two */
    bool is_decoded, is_valid; /* a frame, once it is first in the queue */
    size_t size;
    uint8_t data[]; /* with a zero byte after it */
};

typedef struct {
    char *name;
    bool is_added; /* or removed */
} ListedActor;

typedef struct {
    uint32_t number;       /* ours, which outlives a connection */
    uint32_t remote;       /* the daemon's, or 0 */
    uint32_t request;      /* of the `subscribe` that has not been answered, or 0 */
    bool cancelled, moved; /* while `request` was unanswered */
    char *params;
    Buffer near; /* as JSON, once it has been moved */
    LIST(ListedActor) listed;
    AnimdDecoder *decoder;
} Subscription;

typedef struct {
    char *world, *name, *hash;
    Buffer bytes;
    uint32_t request, connection; /* for its next piece; the first is 0 if none is awaited */
    bool has_failed;
    Error error; /* why, if the program is to be told */
} FetchedCharacter;

struct AnimdClient {
    Transport *transport;
    size_t scanned;               /* of the transport's `incoming`, for framing_take */
    uint32_t connections;         /* made so far */
    double retry_at, retry_delay; /* seconds */
    Error error;
    int error_code;
    uint32_t last_request, last_subscription;
    uint32_t awaited;    /* the request that animd_call waits for, until its reply is in `reply` */
    uint32_t unanswered; /* messages on this connection */
    Buffer reply, result;
    Arena outcomes; /* of the last batch */
    bool is_player;
    Buffer hello; /* its params, if there is a token */
    LIST(Subscription) subscriptions;
    LIST(FetchedCharacter) characters;
    struct {
        bool started;                    /* by this connection's first report */
        uint32_t subscription, sequence; /* of the last frame; 0 once it has been acknowledged */
        double looked_at, lag;           /* `looked_at` is when the last wait ended */
    } pacing;
    Message *first, *last;
    size_t queued_bytes;
    AnimdMessage message; /* what animd_poll last returned, and its strings */
    Arena names;
    Buffer id, name, actor, data, json, problem;
};

/* A time on animd_now's clock. A negative `timeout` gives infinity. */
double deadline_after(double timeout);

/* Sets the client's error, with the code 0, and returns false. */
bool client_fail(AnimdClient *client, const char *format, ...) PRINTF_LIKE(2, 3);

/* Connects now, if it is not connected. */
bool client_ensure_connected(AnimdClient *client, double deadline);

/* Waits once, until `deadline` at most, for input or for the next attempt to connect. */
void client_wait_once(AnimdClient *client, double deadline);

/* Closes the connection, for the reason in the client's error. */
void client_disconnect(AnimdClient *client);

/* client_disconnect with a new error. Returns false. */
bool client_lose(AnimdClient *client, const char *reason);

/* Both need an open connection. A `request` of 0 makes a notification. */
bool client_send_request(AnimdClient *client, uint32_t request, const char *method, Bytes params);
bool client_send_binary(AnimdClient *client, Bytes message);
uint32_t client_next_request(AnimdClient *client);

/* The two halves of client_send_request, for a message of several requests. */
void client_write_request(AnimdClient *client, uint32_t request, const char *method, Bytes params);
bool client_end_line(AnimdClient *client, bool expects_reply);

/* NULL is an empty object. The second also checks that they are a JSON object. */
Bytes params_text(const char *params);
bool client_check_params(AnimdClient *client, const char *params, Bytes *text);

/* Waits until the reply to a request is in `reply`. */
bool client_wait(AnimdClient *client, uint32_t request, double deadline);

/* Each returns as animd_call does. The second waits first. */
const char *client_read_reply(AnimdClient *client, Bytes reply);
const char *client_await(AnimdClient *client, uint32_t request, double deadline);

Message *receive_queue_add(AnimdClient *client, int kind, Bytes data);
void receive_queue_free(AnimdClient *client);

/* Waits until a new subscription's first frame has all that it needs, so that animd_poll need not.
 */
void receive_queue_await_first(AnimdClient *client, uint32_t subscription, double deadline);

/* Gives a message from the daemon to the call that awaits it, or else queues it for animd_poll. */
void receive_queue_dispatch(AnimdClient *client, Framing framing, Bytes message);

/* Acknowledgements, by which the daemon skips frames that would queue on a slow link. The second
 * follows a wait that lasted from `start` to `end`, and sends them. */
void pacing_take_report(AnimdClient *client, Bytes params);
void pacing_acknowledge(AnimdClient *client, double start, double end);

/* NULL if there is none, or it is cancelled. */
Subscription *subscription_find(AnimdClient *client, uint32_t number);
uint32_t subscription_number_of(const AnimdClient *client, uint32_t remote);
bool subscriptions_are_pending(const AnimdClient *client);

/* Returns whether this was the reply to a subscription's request. */
bool subscriptions_take_reply(AnimdClient *client, uint32_t request, Bytes reply);
void subscriptions_lose(AnimdClient *client);
void subscriptions_renew(AnimdClient *client);
void subscriptions_free(AnimdClient *client);

/* Gives a subscription's decoder the compiled characters that its last frame lacks. Returns false
 * while one is still being fetched. */
bool characters_supply(AnimdClient *client, const Subscription *subscription);

/* Returns whether this was the reply to one of those requests. */
bool characters_take_reply(AnimdClient *client, uint32_t request, Bytes reply);
void characters_free(AnimdClient *client);
