#include "read/processes/ranks.h"

#include <stdlib.h>

#include "read/sink/read_notes.h"

/* After a pause this long, what follows is another run. */
static const int64_t ANOTHER_RUN_NS = 300000000000;
/* A shorter pause does if the same kernels follow: someone has run the program again. */
static const int64_t REPEATED_RUN_NS = 10000000000;
/* A process takes longer than this to start, so one that comes sooner was running already. */
static const int64_t START_UP_NS = 500000000;

enum {
    MAX_LISTED = 8
};

struct entry {
    struct wp_recorded_process *process;
    size_t position; /* in the order of the files */
    size_t lane;
    /* Ranks that do not name their hosts may each have another, so their numbers stand in. */
    uint32_t unnamed_host;
};

/* Processes that followed each other. Each lane becomes a rank. */
struct lane {
    const struct wp_recorded_process *last;
    size_t position; /* the lowest of its processes */
    uint32_t number;
};

struct settler {
    struct entry *entries;
    size_t count;
    struct wp_job_traits traits;
    struct wp_profile *job;
    struct lane *lanes;
    size_t lane_count;
    struct wp_known_names names;
};

static bool is_timed(const struct wp_recorded_process *process)
{
    return process->work.start_ns != WP_NO_TIME;
}

/* Orders processes so that those whose times can be compared come out equal. */
static int by_clock(const struct entry *left, const struct entry *right)
{
    const struct wp_recorded_process *a = left->process;
    const struct wp_recorded_process *b = right->process;
    int hosts = strcmp(a->rank.host ? a->rank.host : "", b->rank.host ? b->rank.host : "");
    if (is_timed(a) != is_timed(b))
        return WP_ORDER(is_timed(a), is_timed(b));
    if (hosts != 0)
        return hosts;
    if (a->own_clock != b->own_clock)
        return WP_ORDER((uintptr_t)a->own_clock, (uintptr_t)b->own_clock);
    return WP_ORDER(left->unnamed_host, right->unnamed_host);
}

static int by_clock_and_start(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int clocks = by_clock(a, b);
    if (clocks != 0)
        return clocks;
    return a->process->work.start_ns != b->process->work.start_ns
               ? WP_ORDER(a->process->work.start_ns, b->process->work.start_ns)
               : WP_ORDER(a->position, b->position);
}

static int64_t pause_between(const struct wp_recorded_process *earlier,
                             const struct wp_recorded_process *later)
{
    int64_t pause_ns;
    return __builtin_sub_overflow(later->work.start_ns, earlier->work.end_ns, &pause_ns) ? INT64_MIN
                                                                                         : pause_ns;
}

static bool are_far_apart(const struct wp_recorded_process *earlier,
                          const struct wp_recorded_process *later)
{
    bool repeats = earlier->work.kernels == later->work.kernels;
    return pause_between(earlier, later) > (repeats ? REPEATED_RUN_NS : ANOTHER_RUN_NS);
}

/* Fails if the processes of one clock are several runs, unless the user can name no less. */
static wp_status check_one_run(const struct settler *settler, const struct entry *entries,
                               size_t count, struct wp_error *err)
{
    struct wp_short_list runs = {.max_shown = MAX_LISTED};
    const struct wp_recorded_process *latest = entries->process; /* to end */
    bool overlap = false;
    bool is_one_file = true;
    for (size_t i = 1; i < count; i++) {
        const struct wp_recorded_process *process = entries[i].process;
        overlap |= pause_between(latest, process) < 0;
        is_one_file &= process->path == latest->path;
        latest = process->work.end_ns > latest->work.end_ns ? process : latest;
    }
    if (settler->traits.is_declared || settler->traits.is_collected || is_one_file)
        return WP_OK;
    bool are_all_runs = settler->traits.may_be_runs && !overlap && count == settler->count;
    latest = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct wp_recorded_process *process = entries[i].process;
        if (!latest || are_all_runs || are_far_apart(latest, process))
            (void)wp_short_list_add(&runs, process->path);
        latest = !latest || process->work.end_ns > latest->work.end_ns ? process : latest;
    }
    if (runs.count > 1)
        return wp_fail_several(settler->job->path, "runs", &runs, err);
    (void)wp_short_list_finish(&runs, &settler->job->arena);
    return wp_arena_status(&settler->job->arena, err);
}

bool wp_has_known_collectives(const struct wp_known_names *names, const struct wp_profile *profile)
{
    const struct wp_intern *kernels = &profile->kernels;
    for (size_t k = 0; k < kernels->keys.count; k++) {
        const struct wp_name_pattern *known =
            wp_known_name(names, WP_NAME_OF_KERNEL, kernels->keys.items[k]);
        if (known && !known->is_computation)
            return true;
    }
    return false;
}

static bool communicates(const struct settler *settler, const struct wp_recorded_process *process)
{
    return process->digest.communicates ||
           wp_has_known_collectives(&settler->names, process->profile);
}

static bool can_follow(const struct settler *settler, const struct wp_recorded_process *earlier,
                       const struct wp_recorded_process *later)
{
    int64_t pause_ns = pause_between(earlier, later);
    if (earlier->rank.number != later->rank.number ||
        pause_ns < (earlier->work.first_gpu == later->work.first_gpu ? 0 : START_UP_NS))
        return false;
    if (later->own_clock || (later->rank.host && settler->traits.is_collected))
        return true;
    /* What looks like a pause may be the difference between the clocks of two hosts. */
    if (are_far_apart(earlier, later))
        return later->rank.host && later->path == earlier->path;
    return later->rank.host || !communicates(settler, later) || !communicates(settler, earlier);
}

/* Puts each process of one clock behind one that has ended, best one on its own GPU. */
static void fill_lanes(struct settler *settler, struct entry *entries, size_t count)
{
    size_t first = settler->lane_count;
    int64_t first_end_ns = INT64_MAX;
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        const struct wp_recorded_process *process = entry->process;
        bool any_has_ended = is_timed(process) && process->work.start_ns >= first_end_ns;
        entry->lane = settler->lane_count;
        for (size_t l = first; any_has_ended && l < settler->lane_count; l++) {
            const struct wp_recorded_process *last = settler->lanes[l].last;
            bool has_its_gpu = last->work.first_gpu == process->work.first_gpu;
            if ((entry->lane < l && !has_its_gpu) || !can_follow(settler, last, process))
                continue;
            entry->lane = l;
            if (has_its_gpu)
                break;
        }
        struct lane *lane = &settler->lanes[entry->lane];
        bool is_new = entry->lane == settler->lane_count;
        *lane = (struct lane){process,
                              is_new ? entry->position : WP_MIN(lane->position, entry->position),
                              process->rank.number};
        settler->lane_count += is_new ? 1 : 0;
        first_end_ns = WP_MIN(first_end_ns, process->work.end_ns);
    }
}

static int by_number_and_position(const void *left, const void *right)
{
    const struct lane *a = *(const struct lane *const *)left;
    const struct lane *b = *(const struct lane *const *)right;
    return a->number != b->number ? WP_ORDER(a->number, b->number)
                                  : WP_ORDER(a->position, b->position);
}

/* Keeps the stated numbers if each lane has its own. */
static wp_status number_lanes(struct settler *settler, struct wp_error *err)
{
    size_t count = settler->lane_count;
    struct lane **order = WP_NEW(&settler->job->arena, struct lane *, count);
    WP_TRY_ALLOC(order, err);
    for (size_t l = 0; l < count; l++)
        order[l] = &settler->lanes[l];
    wp_sort((void *)order, count, sizeof(struct lane *), by_number_and_position);
    bool are_distinct = order[count - 1]->number != WP_NONE;
    uint32_t spare = 0;
    for (size_t l = 0; l < count && order[l]->number != WP_NONE; l++) {
        are_distinct &= order[l]->number >= spare;
        spare = order[l]->number + 1;
    }
    if (are_distinct)
        return WP_OK;
    bool has_several_stated = order[0]->number != WP_NONE && order[0]->number + 1 != spare;
    spare = WP_MAX(spare, settler->traits.first_spare_rank);
    for (uint32_t l = 0, previous = WP_NONE; l < count; l++) {
        uint32_t stated = order[l]->number;
        if (!settler->traits.is_collected)
            order[l]->number = l;
        else if (stated == previous || stated == WP_NONE)
            order[l]->number = spare++;
        previous = stated;
    }
    if (!has_several_stated || settler->traits.is_collected)
        return WP_OK;
    return wp_profile_note(settler->job, err, WP_NOTE_RENUMBERED_RANKS,
                           "Some rank has several processes that ran side by side. Each counts as "
                           "a rank, so the ranks are numbered anew, in their order.");
}

static int by_rank_and_start(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    return a->process->final_rank != b->process->final_rank
               ? WP_ORDER(a->process->final_rank, b->process->final_rank)
               : by_clock_and_start(left, right);
}

static wp_status settle(struct settler *settler, struct wp_error *err)
{
    struct entry *entries = settler->entries;
    size_t count = settler->count;
    wp_sort(entries, count, sizeof *entries, by_clock_and_start);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && by_clock(&entries[first], &entries[end]) == 0)
            end++;
        if (is_timed(entries[first].process))
            WP_TRY(check_one_run(settler, entries + first, end - first, err));
        fill_lanes(settler, entries + first, end - first);
    }
    WP_TRY(number_lanes(settler, err));
    for (size_t i = 0; i < count; i++)
        entries[i].process->final_rank = settler->lanes[entries[i].lane].number;
    wp_sort(entries, count, sizeof *entries, by_rank_and_start);
    if (settler->lane_count == count)
        return WP_OK;
    return wp_profile_note(settler->job, err, WP_NOTE_SUCCESSIVE_PROCESSES,
                           "%zu processes ran one after another%s, so their times are added up. "
                           "The pauses between them are not counted.",
                           count, settler->lane_count > 1 ? " or side by side" : "");
}

wp_status wp_settle_ranks(struct wp_recorded_process **processes, size_t count,
                          struct wp_job_traits traits, struct wp_profile *job, struct wp_error *err)
{
    struct settler settler = {.entries = WP_NEW(&job->arena, struct entry, count),
                              .count = count,
                              .traits = traits,
                              .job = job,
                              .lanes = WP_NEW(&job->arena, struct lane, count)};
    WP_TRY_ALLOC(settler.entries && settler.lanes, err);
    for (size_t i = 0; i < count; i++)
        settler.entries[i] =
            (struct entry){.process = processes[i],
                           .position = i,
                           .unnamed_host = processes[i]->rank.host || traits.may_be_runs
                                               ? WP_NONE
                                               : processes[i]->rank.number};
    if (count > 1)
        WP_TRY(wp_known_names_load((wp_strings){0}, &job->arena, &settler.names, err));
    if (count > 0)
        WP_TRY(settle(&settler, err));
    for (size_t i = 0; i < count; i++)
        processes[i] = settler.entries[i].process;
    return WP_OK;
}
