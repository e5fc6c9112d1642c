#include "net/meeting.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/framing.h"

/* The socket is in a folder that only this user can enter, and only until it is connected. */
int meeting_open(MeetingConnect *connect, void *context, Error *err)
{
    char folder[] = "/tmp/animd-XXXXXX", address[64];
    if (!mkdtemp(folder)) {
        error_format(err, "cannot make a folder in /tmp: %s", strerror(errno));
        return -1;
    }
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    snprintf(path.sun_path, sizeof path.sun_path, "%s/socket", folder);
    snprintf(address, sizeof address, "unix:%s/socket", folder);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens =
        listener >= 0 && !bind(listener, (void *)&path, sizeof path) && !listen(listener, 1);
    if (listens)
        connect(context, address);
    int own = listens ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    error_format(err, "cannot open a socket in /tmp: %s", strerror(errno));
    if (listener >= 0)
        close(listener);
    unlink(path.sun_path);
    rmdir(folder);
    return own;
}

void meeting_send(int socket, MessageKind kind, Bytes message)
{
    Buffer out = {0};
    if (kind == MESSAGE_BINARY)
        framing_add_binary_prefix(&out, message.size);
    buffer_add(&out, message.data, message.size);
    if (kind == MESSAGE_TEXT)
        buffer_add_byte(&out, '\n');
    for (ssize_t sent = 0; out.size && (sent >= 0 || errno == EINTR || errno == EAGAIN);) {
        poll(&(struct pollfd){socket, POLLOUT, 0}, 1, -1);
        sent = send(socket, out.data, out.size, MSG_NOSIGNAL);
        buffer_drop_front(&out, (size_t)MAX(sent, 0));
    }
    buffer_free(&out);
}
