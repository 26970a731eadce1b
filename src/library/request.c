#include "library/request.h"

#include <limits.h>

#include "library/reading.h"
#include "session/borrowing.h"
#include "show/diff.h"

static const char FORMATS[] = "text|csv|json|md|svg|html";

enum option_type {
    FLAG,
    NUMBER,
    LIST,
    CHOICE,
    FORMAT,
    GROUPING,
    WIDTH,
    THRESHOLD
};

struct option {
    const char *name;
    enum option_type type;
    size_t offset;
    int min, max;
};

#define AT(member) .offset = offsetof(struct wp_library_request, member)

static const struct option OPTIONS[] = {
    {"format", FORMAT, AT(style.format)},
    {"width", WIDTH, .min = WP_MIN_WIDTH, .max = WP_MAX_WIDTH},
    {"by", GROUPING, AT(presentation.grouping)},
    {"max-stat-num", NUMBER, AT(presentation.max_rows), .max = INT_MAX},
    {"kernel-verbose", NUMBER, AT(style.name_level), .min = 1, .max = 5},
    {"decimal", NUMBER, AT(style.decimals), .max = 15},
    {"time-unit", CHOICE, AT(style.time_unit)},
    {"details", FLAG, AT(presentation.gives_details)},
    {"block", LIST, AT(showing.tables.blocks)},
    {"counters", FLAG, AT(showing.tables.lists_counters)},
    {"channels", FLAG, AT(showing.tables.expands_channels)},
    {"specs", FLAG, AT(showing.tables.shows_specs)},
    {"list-stats", FLAG, AT(showing.tables.lists_stats)},
    {"pair", LIST, AT(showing.pairs)},
    {"fail-over", THRESHOLD, AT(showing.threshold_percent)},
};

/* Gives the index of the value among `all`, if it is one of the words that a command takes. */
static wp_status choose(struct wp_span name, const char *value, const char *taken, const char *all,
                        int *index, struct wp_error *err)
{
    WP_TRY(wp_parse_choice(name, value, taken, index, err));
    return wp_parse_choice(name, value, all, index, err);
}

static wp_status apply(struct wp_library_request *request, const struct wp_purpose *purpose,
                       const struct option *option, const char *value, struct wp_error *err)
{
    void *member = (char *)request + option->offset;
    struct wp_span name = wp_span_of(option->name);
    int number;
    switch (option->type) {
    case FLAG:
        WP_TRY(wp_parse_choice(name, value, "0|1", &number, err));
        *(bool *)member = number == 1;
        break;
    case NUMBER:
        return wp_parse_bounded(name, value, option->min, option->max, member, err);
    case LIST:
        WP_TRY_ALLOC(WP_ARENA_PUSH(&request->arena, (wp_strings *)member, value), err);
        break;
    case CHOICE:
        return wp_parse_choice(name, value, WP_TIME_UNIT_WORDS, member, err);
    case FORMAT:
        return choose(name, value, purpose->formats, FORMATS, member, err);
    case GROUPING:
        if (!purpose->groups_operators)
            return wp_parse_choice(name, value, WP_GROUPING_WORDS, member, err);
        member = &request->showing.operator_grouping;
        return choose(name, value, WP_OPERATOR_GROUPING_WORDS, WP_GROUPING_WORDS, member, err);
    case WIDTH:
        WP_TRY(wp_parse_bounded(name, value, option->min, option->max, &number, err));
        request->style.width = (size_t)number;
        break;
    case THRESHOLD:
        return wp_parse_threshold(value, member, err);
    }
    return WP_OK;
}

static wp_status take_option(struct wp_library_request *request, const struct wp_purpose *purpose,
                             const char *name, const char *value, struct wp_error *err)
{
    if (!value)
        return wp_fail(err, WP_ERR_USAGE, "the option \"%.60s\" needs a value", name);
    for (size_t i = 0; i < WP_COUNT(OPTIONS); i++)
        if (strcmp(name, OPTIONS[i].name) == 0 && wp_words_have(purpose->options, wp_span_of(name)))
            return apply(request, purpose, &OPTIONS[i], value, err);
    if (wp_setting_named(wp_span_of(name)))
        return wp_fail(err, WP_ERR_USAGE, "the option \"%s\" is set before the profile is opened",
                       name);
    return wp_fail(err, WP_ERR_USAGE, "%s has no option \"%.60s\"; it takes: %s", purpose->name,
                   name, purpose->options);
}

static bool needs_further_counters(const struct wp_needs *needs)
{
    return needs->metrics || (needs->counters && needs->counters->keys.count > 0) ||
           needs->set & (WP_NEEDS_EVERY_COUNTER | WP_NEEDS_ROOFLINE | WP_NEEDS_DIFFERENCE);
}

/* Tells whether the same files, opened with these needs, give another profile or none. */
static bool needs_other_profile(const struct wp_session *session, unsigned needs)
{
    if (needs & WP_NEEDS_ONLY_SAMPLES)
        return session->profile->sampled_run != NULL;
    if (session->needs & WP_NEEDS_ONLY_SAMPLES)
        return !(needs & WP_NEEDS_SAMPLES);
    return session->profile->thread_traces.are_alone && !(needs & WP_NEEDS_THREAD_TRACES);
}

static wp_status open_side(struct wp_library_request *request, size_t side, struct wp_needs needs,
                           struct wp_error *err)
{
    struct waveprof *wp = request->handles[side];
    struct wp_opened *opened = &wp->opened;
    struct wp_session *session = &request->sessions[side];
    bool is_for_people = wp_is_for_people(&request->style);
    if (needs_other_profile(&opened->session, needs.set))
        return wp_read_again(wp, needs, session, err);
    struct wp_session *lender = &opened->session;
    if (needs_further_counters(&needs))
        WP_TRY(wp_with_every_counter(wp, &lender, err));
    else if (needs.set & WP_NEEDS_COLLECTIVES)
        WP_TRY(wp_with_all_collectives(wp, &lender, err));
    else if (needs.set & WP_NEEDS_STEPS && !request->may_lack_steps)
        WP_TRY(wp_with_all_steps(wp, &lender, err));
    request->lenders[side] = lender;
    if (opened->grouped_names && is_for_people && lender != &opened->matched &&
        lender != &opened->stepped)
        lender->profile->shown_names = opened->grouped_names;
    return wp_session_borrow(session, lender, needs.set, wp_is_skeleton(lender->profile), err);
}

static wp_status open_sides(void *user_data, struct wp_needs needs, struct wp_error *err)
{
    struct wp_library_request *request = user_data;
    needs.set |= wp_needs_of_grouping(request->presentation.grouping);
    for (size_t side = 0; side < request->handle_count; side++) {
        const struct wp_session *session = &request->sessions[side];
        WP_TRY(open_side(request, side, needs, err));
        request->showing.session_count++;
        wp_doc_add_profile(&request->doc, session->profile,
                           request->handle_count > 1
                               ? wp_doc_printf(&request->doc, "%s: ", session->input.paths.items[0])
                               : "");
    }
    return WP_OK;
}

wp_status wp_start_request(struct wp_library_request *request, const struct wp_purpose *purpose,
                           struct waveprof *first, struct waveprof *second,
                           const char *const *options)
{
    struct wp_error *err = &first->error;
    WP_TRY(wp_check_open(first));
    *request = (struct wp_library_request){
        .showing = {.presentation = &request->presentation,
                    .settings = &first->settings,
                    .version = WAVEPROF_VERSION,
                    .catalogues = &first->opened.catalogues,
                    .arena = &request->arena,
                    .operator_grouping = WP_BY_SHAPE,
                    .threshold_percent = NAN,
                    .open = open_sides,
                    .user_data = request,
                    .sessions = request->sessions},
        .doc = {.command = purpose->name},
        .style = {.format = purpose->format,
                  .decimals = WP_DECIMALS_FITTING,
                  .width = WP_USUAL_WIDTH},
        .presentation = {.doc = &request->doc, .style = &request->style, .max_rows = -1},
        .handles = {first, second},
        .handle_count = second ? WP_SIDES : 1};
    for (; options && options[0]; options += 2)
        WP_TRY(take_option(request, purpose, options[0], options[1], err));
    return WP_OK;
}

void wp_end_request(struct wp_library_request *request)
{
    wp_doc_free(&request->doc);
    for (size_t side = 0; side < request->handle_count; side++) {
        struct wp_session *lender = request->lenders[side];
        if (!lender) {
            wp_session_close(&request->sessions[side]);
            continue;
        }
        wp_session_give_back(&request->sessions[side], lender);
        if (request->handles[side]->opened.grouped_names)
            lender->profile->shown_names = NULL;
    }
    wp_arena_free(&request->arena);
}
