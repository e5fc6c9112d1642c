/* Where a client of an http:// or https:// address waits until its first byte shows that it speaks
 * the right protocol. libwebsockets would drop any other without a word. */
#pragma once
#include "net/connection.h"

typedef struct Porch Porch;
struct Porch {
    ConnectionSet *connections;
    /* Takes over the descriptor, whose bytes are all still unread. */
    void (*let_in)(Porch *porch, int descriptor, AddressKind kind);
    uv_timer_t sweep;
    LIST(struct Visitor *) visitors;
};

void porch_open(Porch *porch, uv_loop_t *loop);

/* Takes the client that is waiting on `listener`. */
void porch_accept(Porch *porch, uv_stream_t *listener, AddressKind kind);

/* Sends away those who wait. Its memory must last until the loop has run out. */
void porch_close(Porch *porch);
