#include "net/metrics.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/version.h"
#include "net/extension.h"
#include "os/log_output.h"
#include "os/memory_budget.h"
#include "os/resources.h"

static const Metric TRAFFIC_METRICS[TRAFFIC_COUNT] = {
    {"animd_received_bytes_total", "counter", "Bytes of messages from clients"},
    {"animd_sent_bytes_total", "counter", "Bytes of messages to clients"},
    {"animd_received_messages_total", "counter", "Requests, batches and binary messages"},
    {"animd_sent_frames_total", "counter", "Frames queued for subscribers"},
    {"animd_dropped_frames_total", "counter", "Frames that slow subscribers went without"},
    {"animd_lost_events_total", "counter", "Events that slow subscribers were told they lost"},
    {"animd_refused_clients_total", "counter", "Clients turned away by a token or a limit"},
    {"animd_dropped_clients_total", "counter", "Clients disconnected for not reading"},
};

static const Metric WORLD_METRICS[GAUGE_COUNT] = {
    [GAUGE_ACTORS] = {"animd_actors", "gauge", "Actors in the world"},
    [GAUGE_PAUSED] = {"animd_paused", "gauge", "1 while the world is paused"},
    [GAUGE_TICK] = {"animd_tick", "gauge", "The world's tick"},
    [GAUGE_LAG] = {"animd_lag_seconds", "gauge", "How far the world is behind real time"},
    [GAUGE_SKIPPED] = {"animd_skipped_seconds_total", "counter", "Real time that was not made up"},
    [GAUGE_SKIP_COSMETIC] = {"animd_hurried_ticks_total", "counter", "Ticks without cosmetic work"},
    [GAUGE_LUA_MEMORY] = {"animd_lua_memory_bytes", "gauge", "Memory of the world's script"},
    [GAUGE_STOPPED] = {"animd_stopped_callbacks", "gauge", "Callbacks that are switched off"},
    [GAUGE_SAVE_FAILING] = {"animd_save_failing", "gauge",
                            "1 while the world's last save has failed"},
    [GAUGE_LOG_FAILING] = {"animd_log_failing", "gauge", "1 while its log cannot be stored"},
    [GAUGE_LOG_BACKLOG] = {"animd_log_backlog_bytes", "gauge", "Of its log, not yet durable"},
    [GAUGE_PHASES] = {"animd_tick_stage_seconds_total", "counter", "Time in each stage of a tick"},
};

static const char *const PHASE_NAMES[] = {"graph", "physics", "publish"};

typedef struct {
    const char *label;
    Gauges gauges;
} WorldSample;

typedef struct {
    Arena arena;
    LIST(WorldSample) worlds;
} MetricsSample;

/* Made printable first, and then quoted, so that no name can end its label or drive a terminal. */
static const char *label_text(Arena *arena, const char *name)
{
    Buffer printable = {0}, quoted = {0};
    text_add_printable(&printable, name);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            buffer_add_byte(&quoted, '\\');
        buffer_add_byte(&quoted, printable.data[i]);
    }
    const char *text = arena_text(arena, buffer_text(&quoted));
    buffer_free(&printable);
    buffer_free(&quoted);
    return text;
}

static void sample_world(void *context, WorldRunner *runner)
{
    MetricsSample *sample = context;
    LIST_PUSH(sample->worlds, (WorldSample){label_text(&sample->arena, runner->session->name),
                                            runner_gauges(runner)});
}

static void write_header(Buffer *out, Metric metric)
{
    buffer_add_format(out, "# HELP %s %s\n# TYPE %s %s\n", metric.name, metric.help, metric.name,
                      metric.type);
}

void metrics_add(Buffer *out, Metric metric, double value)
{
    write_header(out, metric);
    buffer_add_format(out, "%s %.15g\n", metric.name, value);
}

static void write_histogram(Buffer *out, const char *name, const char *help, Histogram *histogram)
{
    write_header(out, (Metric){name, "histogram", help});
    uint64_t count = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS - 1; i++) {
        count += histogram->counts[i];
        buffer_add_format(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                          HISTOGRAM_BOUNDS[i] * 1e-6, count);
    }
    count += histogram->counts[HISTOGRAM_BUCKETS - 1];
    buffer_add_format(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    buffer_add_format(out, "%s_sum %.9f\n%s_count %" PRIu64 "\n", name,
                      (double)histogram->nanoseconds * 1e-9, name, count);
}

static void write_worlds(Buffer *out, const MetricsSample *sample)
{
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        Metric metric = WORLD_METRICS[MIN(gauge, (int)GAUGE_PHASES)];
        if (gauge <= GAUGE_PHASES)
            write_header(out, metric);
        for (int i = 0; i < sample->worlds.count; i++) {
            const WorldSample *world = &sample->worlds.items[i];
            buffer_add_format(out, "%s{world=\"%s\"", metric.name, world->label);
            if (gauge >= GAUGE_PHASES)
                buffer_add_format(out, ",stage=\"%s\"", PHASE_NAMES[gauge - GAUGE_PHASES]);
            buffer_add_format(out, "} %.15g\n", world->gauges.of[gauge]);
        }
    }
}

static void write_memory(Buffer *out)
{
    static const char *const kinds[HELD_KINDS] = {"output", "input", "request", "subscriptions"};
    MemoryReport report = memory_report();
    metrics_add(out, (Metric){"animd_memory_budget_bytes", "gauge", "The limit 'memory'"},
                (double)report.budget);
    metrics_add(out, (Metric){"animd_memory_used_bytes", "gauge", "How much of that is in use"},
                (double)report.used);
    write_header(out, (Metric){"animd_client_memory_bytes", "gauge", "What is held for clients"});
    for (HeldKind kind = 0; kind < HELD_KINDS; kind++)
        buffer_add_format(out, "animd_client_memory_bytes{use=\"%s\"} %" PRIu64 "\n", kinds[kind],
                          report.held[kind]);
    metrics_add(out,
                (Metric){"animd_memory_refusals_total", "counter", "Requests that had no room"},
                (double)report.refusals);
    metrics_add(out, (Metric){"animd_shed_clients_total", "counter", "Clients ended to make room"},
                (double)report.clients_shed);
}

static void write_process(Buffer *out)
{
    write_memory(out);
    metrics_add(out,
                (Metric){"animd_dropped_log_lines_total", "counter", "Lines left out of the log"},
                (double)log_output_dropped());
    metrics_add(out, (Metric){"process_resident_memory_bytes", "gauge", "Resident memory"},
                (double)process_resident_bytes());
    metrics_add(out, (Metric){"process_cpu_seconds_total", "counter", "Processor time"},
                (double)process_cpu_nanoseconds() * 1e-9);
}

void metrics_write(ConnectionSet *connections, Buffer *out)
{
    assert(is_loop_thread(connections));
    MetricsSample sample = {0};
    registry_visit(connections->registry, sample_world, &sample);
    write_header(out, (Metric){"animd_build_info", "gauge", "The daemon's version, as a label"});
    buffer_add_text(out, "animd_build_info{version=\"" ANIMD_VERSION "\"} 1\n");
    metrics_add(out, (Metric){"animd_worlds", "gauge", "Worlds"}, sample.worlds.count);
    metrics_add(out, (Metric){"animd_connections", "gauge", "Open connections"},
                connections->admission.count);
    for (int i = 0; i < TRAFFIC_COUNT; i++)
        metrics_add(out, TRAFFIC_METRICS[i], (double)connections->traffic.of[i]);
    metrics_add(
        out, (Metric){"animd_recording_failed", "gauge", "1 once a write has ended the recording"},
        registry_recording_has_failed(connections->registry));
    TickHistograms *clocks = registry_histograms(connections->registry);
    write_histogram(out, "animd_tick_seconds", "How long real-time ticks took", &clocks->duration);
    write_histogram(out, "animd_tick_lateness_seconds", "How late they began", &clocks->lateness);
    write_worlds(out, &sample);
    if (connections->extension)
        connections->extension->write_metrics(connections->extension, out);
    write_process(out);
    free(sample.worlds.items);
    arena_free(&sample.arena);
}

static void note_if_behind(void *is_behind, WorldRunner *runner)
{
    *(bool *)is_behind |= runner_is_overloaded(runner);
}

static void note_if_unstored(void *is_unstored, WorldRunner *runner)
{
    *(bool *)is_unstored |=
        runner->gauges[GAUGE_SAVE_FAILING] + runner->gauges[GAUGE_LOG_FAILING] > 0;
}

static void note_if_lacks_memory(void *lacks_memory, WorldRunner *runner)
{
    *(bool *)lacks_memory |= runner->lacks_memory;
}

const char *metrics_health(ConnectionSet *connections)
{
    assert(is_loop_thread(connections));
    bool is_behind = false;
    if (connections->closing)
        return "stopping";
    bool is_unstored = registry_recording_has_failed(connections->registry);
    registry_visit(connections->registry, note_if_unstored, &is_unstored);
    if (is_unstored)
        return "not storing";
    bool lacks_memory = false;
    registry_visit(connections->registry, note_if_lacks_memory, &lacks_memory);
    if (lacks_memory)
        return "out of memory";
    registry_visit(connections->registry, note_if_behind, &is_behind);
    return is_behind ? "behind" : "ok";
}
