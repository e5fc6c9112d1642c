/* `animd watch`: subscribes to a daemon's pose stream, and shows it. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json_write.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/dashboard.h"
#include "cli/frame_json.h"
#include "io/json_read.h"
#include "os/terminal.h"

static const double REDRAW_SECONDS = 1.0 / 30;
static const double IDLE_REDRAW_TIMEOUT = 0.25;

typedef enum { SHOW_JSON, SHOW_LINES, SHOW_DASHBOARD } Show;

typedef struct {
    const char *world, *format;
    TextList actors, joints;
    double rate, precision, share; /* NaN for the daemon's default */
    long frames;                   /* left to show, or -1 */
    Show show;
    Dashboard dashboard;
    AnimdTimeline *latest; /* keeps the last frame for the dashboard */
    double drawn_at;
    Buffer out;
} Watch;

static void split_at_commas(Arena *arena, TextList *lists)
{
    TextList names = {0};
    for (int i = 0; i < lists->count; i++) {
        for (char *rest = arena_text(arena, lists->items[i]); rest && *rest;)
            LIST_PUSH(names, strsep(&rest, ","));
    }
    free(lists->items);
    *lists = names;
}

static void write_if_given(Buffer *out, const char *key, double number)
{
    if (!isnan(number))
        json_double(out, key, number);
}

static void write_params(Buffer *out, const Watch *watch)
{
    json_open_object(out, NULL);
    json_text(out, "world", watch->world);
    json_text(out, "format", watch->format);
    json_bool(out, "events", watch->show != SHOW_JSON);
    json_bool(out, "states", true);
    write_if_given(out, "rate", watch->rate);
    write_if_given(out, "precision", watch->precision);
    write_if_given(out, "share", watch->share);
    json_texts_if_any(out, "actors", watch->actors.items, watch->actors.count);
    json_texts_if_any(out, "joints", watch->joints.items, watch->joints.count);
    json_close_object(out);
}

static bool wants_hair(const Watch *watch)
{
    return strcmp(watch->format, "hair") == 0;
}

static void describe_frame(Buffer *out, const AnimdFrame *frame, bool is_hair)
{
    int count = is_hair ? 0 : frame->actor_count;
    for (int i = 0; i < frame->hair_count; i++)
        count += frame->hair[i].strand_count;
    buffer_add_format(out, "tick %" PRId64 "  %.3f s  %d %s%s  %u bytes%s", frame->tick,
                      frame->time, count, is_hair ? "strand" : "actor", count == 1 ? "" : "s",
                      frame->size, frame->is_key ? "  key frame" : "");
}

static void show_frame(Watch *watch, const AnimdFrame *frame)
{
    watch->frames -= watch->frames > 0;
    if (watch->show == SHOW_DASHBOARD) {
        dashboard_count(&watch->dashboard, frame, animd_now());
        animd_timeline_add(watch->latest, frame, 0);
        return;
    }
    if (watch->show == SHOW_JSON)
        (wants_hair(watch) ? frame_write_hair_json : frame_write_json)(&watch->out, frame);
    else
        describe_frame(&watch->out, frame, wants_hair(watch));
    buffer_add_byte(&watch->out, '\n');
}

static void describe_event(Buffer *out, const AnimdMessage *message)
{
    Error err;
    cJSON *event = json_parse((Bytes){(const uint8_t *)message->json, strlen(message->json)}, &err);
    const cJSON *data = json_member(event, "data");
    const char *to = cJSON_GetStringValue(json_member(data, "to"));
    const char *layer = cJSON_GetStringValue(json_member(data, "layer"));
    buffer_add_format(out, "tick %.0f  %s  ", cJSON_GetNumberValue(json_member(event, "tick")),
                      message->actor ? message->actor : "(world)");
    if (to && layer && strcmp(message->name, "state.change") == 0) {
        buffer_add_format(out, "%s -> %s", layer, to);
    } else {
        char *text = data && !cJSON_IsNull(data) ? cJSON_PrintUnformatted(data) : NULL;
        buffer_add_format(out, "%s%s%s", message->name, text ? " " : "", text ? text : "");
        cJSON_free(text);
    }
    cJSON_Delete(event);
}

static void show_note(Watch *watch, const char *text)
{
    Buffer line = {0};
    text_add_printable(&line, text);
    if (watch->show == SHOW_DASHBOARD)
        dashboard_note(&watch->dashboard, buffer_text(&line));
    else if (watch->show == SHOW_LINES)
        buffer_add_format(&watch->out, "%s\n", buffer_text(&line));
    else
        fprintf(stderr, "%s\n", buffer_text(&line));
    buffer_free(&line);
}

static void show_notification(Watch *watch, const AnimdMessage *message)
{
    Buffer text = {0};
    if (message->kind == ANIMD_EVENT)
        describe_event(&text, message);
    else
        buffer_add_format(&text, "%s %s", message->name, message->json);
    show_note(watch, buffer_text(&text));
    buffer_free(&text);
}

/* A subscription waits for it in silence, but it is most likely misspelt. */
static void note_if_absent(Watch *watch, AnimdClient *client, const char *actor)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", watch->world);
    json_text(&params, "actor", actor);
    json_close_object(&params);
    if (!animd_call(client, "actor.get", buffer_text(&params), -1)) {
        Error note;
        error_format(&note, "waiting: %s", animd_error(client));
        show_note(watch, note.message);
    }
    buffer_free(&params);
}

static bool show_message(Watch *watch, const AnimdMessage *message, Error *err)
{
    if (message->error)
        return FAIL(err, "%s", message->error);
    if (message->kind == ANIMD_NOTIFICATION && strcmp(message->name, "world.destroyed") == 0)
        return FAIL(err, "world '%s' was destroyed", watch->world);
    if (message->frame)
        show_frame(watch, message->frame);
    else if (message->name)
        show_notification(watch, message);
    return true;
}

static void redraw(Watch *watch)
{
    double now = animd_now();
    if (watch->frames && now - watch->drawn_at < REDRAW_SECONDS)
        return;
    watch->drawn_at = now;
    dashboard_draw(&watch->dashboard, animd_timeline_at(watch->latest, INFINITY), now, &watch->out);
}

static bool flush(Buffer *out)
{
    size_t size = out->size;
    out->size = 0;
    return !size || (fwrite(out->data, 1, size, stdout) == size && !fflush(stdout));
}

static int show_stream(Watch *watch, AnimdClient *client)
{
    Error err;
    for (int i = 0; i < watch->actors.count; i++)
        note_if_absent(watch, client, watch->actors.items[i]);
    while (watch->frames) {
        const AnimdMessage *message = animd_poll(client, IDLE_REDRAW_TIMEOUT);
        if (message && !show_message(watch, message, &err))
            return command_failed(&err);
        if (watch->show == SHOW_DASHBOARD)
            redraw(watch);
        if (flush(&watch->out))
            continue;
        /* As in `animd watch | head`, the reader has seen enough. */
        if (errno == EPIPE)
            break;
        error_format(&err, "cannot write to standard output: %s", strerror(errno));
        return command_failed(&err);
    }
    return EXIT_SUCCESS;
}

static int watch_daemon(const Command *command, Watch *watch, const char *address,
                        const char *token_file)
{
    if (strcmp(watch->format, "packed") != 0 && strcmp(watch->format, "raw") != 0 &&
        strcmp(watch->format, "recipe") != 0 && !wants_hair(watch))
        return command_misused(command,
                               "--format needs packed, recipe, raw or hair; for JSON, use --json");
    if (watch->rate <= 0)
        return command_misused(command, "--rate needs more than 0 frames a second");
    int status;
    AnimdClient *client = command_connect(command, address, token_file, &status);
    if (!client)
        return status;
    Buffer params = {0};
    write_params(&params, watch);
    watch->latest = animd_timeline_new(0);
    status = animd_subscribe(client, buffer_text(&params), -1) ? show_stream(watch, client)
                                                               : command_client_failed(client);
    animd_timeline_free(watch->latest);
    dashboard_free(&watch->dashboard);
    buffer_free(&watch->out);
    buffer_free(&params);
    animd_close(client);
    return status;
}

static int run_watch(const Command *command, int argc, char **argv)
{
    Watch watch = {.world = "main",
                   .format = "packed",
                   .rate = NAN,
                   .precision = NAN,
                   .share = NAN,
                   .frames = -1};
    const char *address = NULL, *token_file = NULL;
    bool json = false;
    const Option options[] = {
        connect_option(&address),
        token_option(&token_file),
        {"--world", "NAME", "The world to watch (default: main)", .text = &watch.world},
        {"--actors", "A,B", "Only these actors", .texts = &watch.actors},
        {"--joints", "A,B", "Only these joints, and those above them", .texts = &watch.joints},
        {"--rate", "HZ", "Frames a second (default: every tick)", .number = &watch.rate},
        {"--format", "FORMAT", "Of the stream: packed, recipe, raw or hair (default: packed)",
         .text = &watch.format},
        {"--precision", "METRES", "For all but raw (default: 0.001)", .number = &watch.precision},
        {"--share", "PART", "For hair: of each head's strands (default: 1)",
         .number = &watch.share},
        {"--frames", "N", "Stop after this many", .integer = &watch.frames, .least = 1,
         .most = 1e15},
        {"--json", .help = "Print each frame as a line of JSON", .flag = &json},
        {0},
    };
    int status;
    Arena names = {0};
    if (options_parse(command, options, argc, argv, &status)) {
        split_at_commas(&names, &watch.actors);
        split_at_commas(&names, &watch.joints);
        watch.show = json                                                     ? SHOW_JSON
                     : terminal_is_interactive(stdout) && !wants_hair(&watch) ? SHOW_DASHBOARD
                                                                              : SHOW_LINES;
        status = watch_daemon(command, &watch, address, token_file);
    }
    free(watch.actors.items);
    free(watch.joints.items);
    arena_free(&names);
    return status;
}

const Command watch_command = {"watch", "Show a daemon's live pose stream", run_watch};
