#include "os/job_queue.h"

#include <stdbool.h>

static bool goes_before(const Job *a, const Job *b)
{
    return a->deadline != b->deadline ? a->deadline < b->deadline : a->serial < b->serial;
}

static Job *merge(Job *a, Job *b)
{
    Job *root, **link = &root;
    while (a && b) {
        Job *first = goes_before(a, b) ? a : b;
        b = first == a ? b : a;
        a = first->other;
        first->other = first->next;
        *link = first;
        link = &first->next;
    }
    *link = a ? a : b;
    return root;
}

void job_queue_add(JobQueue *queue, Job *job, uint64_t cost)
{
    job->next = job->other = NULL;
    job->deadline = queue->virtual_time + cost;
    job->serial = ++queue->last_serial;
    queue->first = merge(queue->first, job);
}

Job *job_queue_take(JobQueue *queue)
{
    Job *job = queue->first;
    if (job) {
        queue->virtual_time = job->deadline;
        queue->first = merge(job->next, job->other);
    }
    return job;
}
