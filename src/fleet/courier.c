/* Publishes replies and frames. What NATS cannot take now is dropped. */
#include <string.h>

#include "fleet/member.h"

struct Letter {
    Letter *next;
    Tenant *tenant;
    Postmark postmark;
    size_t size;
    uint8_t body[]; /* and after it the postmark's texts */
};

static const char *keep_text(char **room, const char *text)
{
    if (!text)
        return NULL;
    char *kept = *room;
    *room = stpcpy(kept, text) + 1;
    return kept;
}

Letter *letter_new(Tenant *tenant, Postmark postmark, Bytes head, Bytes body)
{
    size_t size = head.size + body.size;
    size_t texts = strlen(postmark.subject) + (postmark.reply ? strlen(postmark.reply) : 0) + 2;
    Letter *letter = memory_resize(NULL, sizeof *letter + size + texts);
    *letter = (Letter){.tenant = tenant_retain(tenant), .postmark = postmark, .size = size};
    if (head.size)
        memcpy(letter->body, head.data, head.size);
    if (body.size)
        memcpy(letter->body + head.size, body.data, body.size);
    char *room = (char *)letter->body + size;
    letter->postmark.subject = keep_text(&room, postmark.subject);
    letter->postmark.reply = keep_text(&room, postmark.reply);
    letter->postmark.term = tenant->term;
    return letter;
}

void letter_free(Letter *letter)
{
    tenant_release(letter->tenant);
    free(letter);
}

void letter_post(Letter *letter)
{
    Member *member = letter->tenant->member;
    uv_mutex_lock(&member->lock);
    bool taken = !member->silent;
    if (taken) {
        letter->tenant->queued += sizeof *letter + letter->size;
        *member->letters_end = letter;
        member->letters_end = &letter->next;
        uv_cond_signal(&member->has_letters);
    }
    uv_mutex_unlock(&member->lock);
    if (!taken)
        letter_free(letter);
}

/* NULL once the daemon has fallen silent. */
static Letter *take_letters(Member *member)
{
    uv_mutex_lock(&member->lock);
    while (!member->letters && !member->silent)
        uv_cond_wait(&member->has_letters, &member->lock);
    Letter *letters = member->letters;
    member->letters = NULL;
    member->letters_end = &member->letters;
    uv_mutex_unlock(&member->lock);
    return letters;
}

void courier_run(void *context)
{
    Member *member = context;
    for (Letter *letter, *next; (letter = take_letters(member));) {
        for (; letter; letter = next) {
            next = letter->next;
            if (tenant_may_speak(letter->tenant) &&
                link_publish(&member->traffic, &letter->postmark,
                             (Bytes){letter->body, letter->size}))
                traffic_count(&member->board->traffic, TRAFFIC_BYTES_SENT, letter->size);
            letter->tenant->queued -= sizeof *letter + letter->size;
            letter_free(letter);
        }
    }
    nats_ReleaseThreadMemory();
}
