#include "os/random.h"

#include <stdlib.h>
#include <uv.h>

void random_bytes(void *out, size_t size)
{
    if (uv_random(NULL, NULL, out, size, 0, NULL) != 0)
        abort();
}
