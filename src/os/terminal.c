#include "os/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <uv.h>

bool terminal_is_interactive(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

TerminalSize terminal_size(FILE *stream)
{
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return (TerminalSize){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

bool stdin_is_pipe(void)
{
    return uv_guess_handle(STDIN_FILENO) == UV_NAMED_PIPE;
}

bool stdin_discard(void)
{
    char ignored[4096];
    ssize_t size = read(STDIN_FILENO, ignored, sizeof ignored);
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}
