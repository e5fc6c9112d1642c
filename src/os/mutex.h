/* A mutex that can be a static variable, which libuv's cannot. Failure ends the process. */
#pragma once
#include <pthread.h>

typedef struct {
    pthread_mutex_t native;
} Mutex;

#define MUTEX_INITIALIZER                                                                          \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER                                                                  \
    }

void mutex_init(Mutex *mutex);
void mutex_free(Mutex *mutex);
void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);
