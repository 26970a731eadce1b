/* What the commands show, rendered in memory. */
#include <stdlib.h>

#include "base/text/spelling.h"
#include "library/request.h"
#include "report/render/render.h"
#include "show/commands.h"
#include "show/diff.h"
#include "show/metrics.h"

struct waveprof_document {
    struct wp_buffer text;
    struct wp_arena arena;
    wp_strings notes; /* in the arena */
    bool fails;
};

static wp_status show_metrics(struct wp_showing *showing, struct wp_error *err)
{
    struct wp_metric_results results;
    return wp_show_metrics(showing, &results, err);
}

/* Only a page has more to it than the summary. */
static wp_status show_report(struct wp_showing *showing, struct wp_error *err)
{
    return showing->presentation->style->format == WP_FORMAT_HTML ? wp_show_report(showing, err)
                                                                  : wp_show_analysis(showing, err);
}

#define FORMATS "text|csv|json|md|html"
#define NUMBERS "max-stat-num decimal time-unit"
#define USUAL "format width " NUMBERS

static const struct command {
    struct wp_purpose purpose;
    wp_shower *show;
    bool needs_no_events;
} COMMANDS[] = {
    {{"analyze", USUAL " kernel-verbose by details", .formats = FORMATS}, wp_show_analysis, true},
    {{"kernels", USUAL " kernel-verbose by", .formats = FORMATS}, wp_show_kernels, true},
    {{"metrics", USUAL " kernel-verbose by block counters channels specs list-stats",
      .formats = FORMATS},
     show_metrics,
     false},
    {{"operators", USUAL " kernel-verbose by", FORMATS, .groups_operators = true},
     wp_show_operators,
     true},
    {{"steps", USUAL, .formats = FORMATS}, wp_show_steps, true},
    {{"collectives", USUAL, .formats = FORMATS}, wp_show_collectives, true},
    {{"hotspots", USUAL " kernel-verbose", .formats = FORMATS}, wp_show_hotspots, false},
    {{"report", "format " NUMBERS " kernel-verbose by", FORMATS, .format = WP_FORMAT_HTML},
     show_report,
     false},
};

static const struct wp_purpose DIFF = {"diff", USUAL " kernel-verbose pair fail-over",
                                       .formats = FORMATS};

static wp_status find_command(const char *name, const struct command **command,
                              struct wp_error *err)
{
    struct wp_suggestions close = {.typed = wp_span_of(name)};
    for (*command = COMMANDS; *command < COMMANDS + WP_COUNT(COMMANDS); ++*command) {
        if (strcmp(name, (*command)->purpose.name) == 0)
            return WP_OK;
        wp_suggestions_offer(&close, wp_span_of((*command)->purpose.name));
    }
    wp_error_set(err, "the library shows no command \"%.60s\"", name);
    wp_suggestions_tell(&close,
                        "; it shows analyze, kernels, metrics, operators, steps, collectives, "
                        "hotspots and report",
                        err);
    return WP_ERR_USAGE;
}

static wp_status show(struct wp_library_request *request, struct waveprof *wp, const char *name,
                      const char *const *options)
{
    const struct command *command;
    WP_TRY(find_command(name ? name : "", &command, &wp->error));
    WP_TRY(wp_start_request(request, &command->purpose, wp, NULL, options));
    if (wp->opened.is_made_of_digests && !command->needs_no_events)
        return wp_fail_without_events(name, &wp->error);
    if (wp->opened.is_made_of_digests && (wp_has_named_groups(request->presentation.grouping) ||
                                          wp_has_named_groups(request->showing.operator_grouping)))
        return wp_fail_without_events("this grouping", &wp->error);
    return command->show(&request->showing, &wp->error);
}

static wp_status compare(struct wp_library_request *request, struct waveprof *base,
                         struct waveprof *changed, const char *const *options, bool *fails)
{
    struct wp_error *err = &base->error;
    struct wp_choice metrics;
    struct wp_diff_outcome outcome;
    if (!changed || !changed->opened.session.profile)
        return wp_fail(err, WP_ERR_USAGE, "a diff needs two open profiles");
    WP_TRY(wp_start_request(request, &DIFF, base, changed, options));
    if (base->opened.is_made_of_digests || changed->opened.is_made_of_digests)
        return wp_fail_without_events("a diff", err);
    WP_TRY(wp_shown_metrics(&request->showing, &metrics, err));
    WP_TRY(wp_open_shown(&request->showing, wp_diff_needs(&metrics), err));
    WP_TRY(wp_show_diff(&request->showing, NULL, &outcome, err));
    *fails = outcome.fails_gate;
    return WP_OK;
}

static wp_status render(const struct wp_library_request *request,
                        struct waveprof_document *document, struct wp_error *err)
{
    WP_TRY(wp_render(&request->doc, &request->style, &document->text, err));
    for (size_t i = 0; i < request->doc.notes.count; i++) {
        const char *note =
            wp_arena_text(&document->arena, wp_span_of(request->doc.notes.items[i].text));
        (void)WP_ARENA_PUSH(&document->arena, &document->notes, note);
    }
    return wp_arena_status(&document->arena, err);
}

/* Renders the document of a request that has come this far, ends it, and leaves the library. */
static enum waveprof_status finish(struct waveprof *wp, struct wp_library_request *request,
                                   wp_status status, struct waveprof_document **document)
{
    *document = status == WP_OK ? calloc(1, sizeof **document) : NULL;
    if (status == WP_OK)
        status = *document ? render(request, *document, &wp->error) : wp_fail_memory(&wp->error);
    wp_end_request(request);
    if (status != WP_OK) {
        waveprof_document_free(*document);
        *document = NULL;
    }
    return wp_leave_library(wp, status);
}

enum waveprof_status waveprof_show(struct waveprof *wp, const char *command,
                                   const char *const *options, struct waveprof_document **document)
{
    struct wp_library_request request = {0};
    wp_enter_library(wp);
    return finish(wp, &request, show(&request, wp, command, options), document);
}

enum waveprof_status waveprof_diff(struct waveprof *base, struct waveprof *changed,
                                   const char *const *options, struct waveprof_document **document)
{
    struct wp_library_request request = {0};
    bool fails = false;
    wp_enter_library(base);
    enum waveprof_status status =
        finish(base, &request, compare(&request, base, changed, options, &fails), document);
    if (*document)
        (*document)->fails = fails;
    return status;
}

void waveprof_document_free(struct waveprof_document *document)
{
    if (!document)
        return;
    wp_buffer_free(&document->text);
    wp_arena_free(&document->arena);
    free(document);
}

const char *waveprof_document_text(const struct waveprof_document *document)
{
    return wp_buffer_text(&document->text);
}

size_t waveprof_document_size(const struct waveprof_document *document)
{
    return document->text.size;
}

size_t waveprof_document_note_count(const struct waveprof_document *document)
{
    return document->notes.count;
}

const char *waveprof_document_note(const struct waveprof_document *document, size_t note)
{
    return note < document->notes.count ? document->notes.items[note] : NULL;
}

int waveprof_document_fails(const struct waveprof_document *document)
{
    return document->fails;
}
