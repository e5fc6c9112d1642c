#include "os/mutex.h"

#include <stdlib.h>

void mutex_init(Mutex *mutex)
{
    if (pthread_mutex_init(&mutex->native, NULL) != 0)
        abort();
}

void mutex_free(Mutex *mutex)
{
    if (pthread_mutex_destroy(&mutex->native) != 0)
        abort();
}

void mutex_lock(Mutex *mutex)
{
    if (pthread_mutex_lock(&mutex->native) != 0)
        abort();
}

void mutex_unlock(Mutex *mutex)
{
    if (pthread_mutex_unlock(&mutex->native) != 0)
        abort();
}
