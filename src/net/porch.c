#include "net/porch.h"

#include <errno.h>
#include <fcntl.h>

#include "net/socket.h"
#include "net/wrong_port.h"

enum { PATIENCE_MILLISECONDS = 15000, SWEEP_MILLISECONDS = 1000 };

typedef struct Visitor {
    uv_tcp_t io;
    uv_shutdown_t shutdown;
    Porch *porch;
    AddressKind reached;
    uint64_t deadline;
    int place; /* in the porch's list */
    /* Closing on unread input could cost it the answer, so the rest is read and dropped. */
    bool refused;
} Visitor;

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void see_off(Visitor *visitor)
{
    Porch *porch = visitor->porch;
    Visitor *last = porch->visitors.items[--porch->visitors.count];
    porch->visitors.items[last->place = visitor->place] = last;
    porch->connections->admission.count--;
    uv_close((uv_handle_t *)&visitor->io, free_handle);
}

static void sweep(uv_timer_t *timer)
{
    Porch *porch = CONTAINER_OF(timer, Porch, sweep);
    for (int i = porch->visitors.count - 1; i >= 0; i--) {
        if (uv_now(timer->loop) >= porch->visitors.items[i]->deadline)
            see_off(porch->visitors.items[i]);
    }
    if (!porch->visitors.count)
        uv_timer_stop(timer);
}

static void greet(Visitor *visitor, int descriptor, uint8_t first_byte)
{
    Porch *porch = visitor->porch;
    AddressKind meant = wrong_port_guess(first_byte), reached = visitor->reached;
    visitor->refused = meant != reached;
    if (visitor->refused) {
        wrong_port_answer(porch->connections, (uv_stream_t *)&visitor->io, reached, meant);
        uv_shutdown(&visitor->shutdown, (uv_stream_t *)&visitor->io, NULL);
        return;
    }
    descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    see_off(visitor);
    if (descriptor >= 0)
        porch->let_in(porch, descriptor, reached);
}

/* With no buffer, libuv says that there is something to read, and leaves it there. */
static void offer_nothing(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(NULL, 0);
}

static void on_readable(uv_stream_t *stream, ssize_t status, const uv_buf_t *buffer)
{
    (void)buffer;
    Visitor *visitor = (Visitor *)stream;
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)stream, &descriptor);
    uint8_t bytes[4096];
    ssize_t size = status == UV_ENOBUFS
                       ? recv(descriptor, bytes, sizeof bytes, visitor->refused ? 0 : MSG_PEEK)
                       : 0;
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        see_off(visitor);
    else if (size > 0 && !visitor->refused)
        greet(visitor, descriptor, bytes[0]);
}

void porch_accept(Porch *porch, uv_stream_t *listener, AddressKind kind)
{
    Visitor *visitor = memory_new(sizeof *visitor);
    *visitor = (Visitor){.porch = porch,
                         .reached = kind,
                         .deadline = uv_now(listener->loop) + PATIENCE_MILLISECONDS,
                         .place = porch->visitors.count};
    uv_stream_t *client = (uv_stream_t *)&visitor->io;
    uv_tcp_init(listener->loop, &visitor->io);
    Error err;
    bool accepted = uv_accept(listener, client) == 0;
    if (!accepted || !admission_has_room(&porch->connections->admission, &err)) {
        if (accepted && kind == ADDRESS_HTTP)
            refuse_in_http(client, "503 Service Unavailable", err.message);
        uv_close((uv_handle_t *)client, free_handle);
        return;
    }
    socket_set_options(&visitor->io);
    LIST_PUSH(porch->visitors, visitor);
    porch->connections->admission.count++;
    uv_read_start(client, offer_nothing, on_readable);
    if (!uv_is_active((uv_handle_t *)&porch->sweep))
        uv_timer_start(&porch->sweep, sweep, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
}

void porch_open(Porch *porch, uv_loop_t *loop)
{
    uv_timer_init(loop, &porch->sweep);
}

void porch_close(Porch *porch)
{
    while (porch->visitors.count)
        see_off(porch->visitors.items[0]);
    free(porch->visitors.items);
    uv_close((uv_handle_t *)&porch->sweep, NULL);
}
