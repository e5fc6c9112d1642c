#include "os/log_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"
#include "os/signals.h"

enum { MAX_QUEUED = 2 << 20, FINISH_NANOSECONDS = 1000000000 };

static struct {
    atomic_bool is_queued;
    DropNotice *notice;
    uv_thread_t thread;
    _Atomic uint64_t dropped;
    uv_mutex_t lock; /* guards the rest */
    uv_cond_t filled, emptied;
    Buffer queue, writing;
    uint64_t untold;
    bool finishing, finished;
} output;

static bool is_writable(int milliseconds)
{
    return poll(&(struct pollfd){STDERR_FILENO, .events = POLLOUT}, 1, milliseconds) > 0;
}

/* Whole lines of at most PIPE_BUF, which another process's writes to the pipe cannot split. */
static size_t first_piece(Bytes lines)
{
    const uint8_t *end = lines.size > PIPE_BUF ? memrchr(lines.data, '\n', PIPE_BUF) : NULL;
    end = end || lines.size <= PIPE_BUF ? end : memchr(lines.data, '\n', lines.size);
    return end ? (size_t)(end + 1 - lines.data) : lines.size;
}

static void write_lines(Bytes lines)
{
    while (lines.size) {
        ssize_t written = write(STDERR_FILENO, lines.data, first_piece(lines));
        if (written > 0)
            lines = (Bytes){lines.data + written, lines.size - (size_t)written};
        else if (written < 0 && (errno == EAGAIN || errno == EINTR))
            is_writable(-1);
        else
            break;
    }
    for (size_t i = 0; i < lines.size; i++)
        output.dropped += lines.data[i] == '\n';
}

static void write_queued(void *unused)
{
    (void)unused;
    uv_mutex_lock(&output.lock);
    while (output.queue.size || !output.finishing) {
        if (!output.queue.size) {
            uv_cond_wait(&output.filled, &output.lock);
            continue;
        }
        if (output.untold)
            output.notice(&output.queue, output.untold);
        output.untold = 0;
        output.writing = output.queue;
        output.queue = (Buffer){0};
        uv_mutex_unlock(&output.lock);
        write_lines(buffer_bytes(&output.writing));
        uv_mutex_lock(&output.lock);
        buffer_free(&output.writing);
    }
    output.finished = true;
    uv_cond_signal(&output.emptied);
    uv_mutex_unlock(&output.lock);
}

static void start_thread(void *unused)
{
    output.is_queued = uv_thread_create(&output.thread, write_queued, unused) == 0;
}

void log_output_start(DropNotice *notice)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || S_ISREG(status.st_mode))
        return;
    output.notice = notice;
    uv_mutex_init(&output.lock);
    uv_cond_init(&output.filled);
    uv_cond_init(&output.emptied);
    signals_run_blocked(start_thread, NULL);
}

void log_output_finish(void)
{
    if (!output.is_queued)
        return;
    uv_mutex_lock(&output.lock);
    output.finishing = true;
    uv_cond_signal(&output.filled);
    while (!output.finished &&
           uv_cond_timedwait(&output.emptied, &output.lock, FINISH_NANOSECONDS) == 0) {
    }
    bool finished = output.finished;
    uv_mutex_unlock(&output.lock);
    if (finished)
        uv_thread_join(&output.thread);
    output.is_queued = false;
    if (!finished || !is_writable(0))
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
}

void log_output_write(Bytes line, bool vital)
{
    if (!output.is_queued) {
        write_lines(line);
        return;
    }
    uv_mutex_lock(&output.lock);
    if (output.queue.size < MAX_QUEUED || vital) {
        buffer_add(&output.queue, line.data, line.size);
        uv_cond_signal(&output.filled);
    } else {
        output.untold++;
        output.dropped++;
    }
    uv_mutex_unlock(&output.lock);
}

uint64_t log_output_dropped(void)
{
    return output.dropped;
}
