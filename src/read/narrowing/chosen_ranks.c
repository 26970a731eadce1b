#include "read/narrowing/chosen_ranks.h"

#include <stdlib.h>

#include "model/filter.h"
#include "read/formats/readers.h"

enum {
    SHORT_LOOK = 8 << 10 /* PyTorch states the rank right after its list of GPUs */
};

struct chooser {
    struct wp_job *job;
    struct wp_rank_choice *choice;
    wp_interval_set wanted;
    uint32_t *numbers; /* of each recording; WP_NONE where not known */
};

static bool is_wanted(const struct chooser *chooser, uint32_t number)
{
    return number != WP_NONE &&
           wp_interval_set_meets(&chooser->wanted, (struct wp_interval){number, number});
}

static wp_status give_up(struct wp_error *err)
{
    return wp_fail(err, WP_ERR_ENOUGH, "the names of the files do not settle the ranks");
}

/* Opens a file that was only presumed, which must be what it was taken for. */
static wp_status confirm(struct wp_file *file, struct wp_error *err)
{
    if (!file->is_presumed)
        return WP_OK;
    struct wp_file presumed = *file;
    *file = (struct wp_file){.path = presumed.path, .name = presumed.name};
    wp_status status = wp_identify(file, err);
    if (status == WP_OK && file->reader == presumed.reader)
        status = wp_scan_header(file, err);
    if (status == WP_ERR_MEMORY)
        return status;
    return status == WP_OK && file->reader == presumed.reader && !file->is_idle &&
                   file->part_count == presumed.part_count && file->counters == presumed.counters
               ? WP_OK
               : give_up(err);
}

/* A number that selects nothing is refused with the ranks that there are, which takes all. */
static bool has_each_interval(const struct chooser *chooser)
{
    const struct wp_rank_choice *choice = chooser->choice;
    for (size_t w = 0; w < chooser->wanted.count; w++) {
        struct wp_interval wanted = chooser->wanted.items[w];
        size_t i = 0;
        while (i < choice->numbers.count &&
               (choice->numbers.items[i] < wanted.first || choice->numbers.items[i] > wanted.last))
            i++;
        if (i == choice->numbers.count)
            return false;
    }
    return true;
}

/* Drops the recordings that are not wanted. */
static wp_status keep_wanted(const struct chooser *chooser, size_t job_size, struct wp_error *err)
{
    struct wp_job *job = chooser->job;
    struct wp_rank_choice *choice = chooser->choice;
    struct wp_recording *all = job->recordings.items;
    choice->numbers.count = 0;
    for (size_t i = 0; i < job->recordings.count; i++) {
        uint32_t number = chooser->numbers[i];
        if (!is_wanted(chooser, number))
            continue;
        for (size_t f = 0; f < all[i].files.count; f++)
            WP_TRY(confirm(all[i].files.items[f], err));
        if (!job->traits.is_collected && all[i].main->stated_rank != WP_NONE &&
            all[i].main->stated_rank != number)
            return give_up(err);
        if (choice->numbers.count == 0 ||
            choice->numbers.items[choice->numbers.count - 1] != number)
            WP_TRY_ALLOC(WP_PUSH(&choice->numbers, number), err);
    }
    if (!has_each_interval(chooser) || choice->numbers.count == job_size)
        return give_up(err);
    size_t kept = 0;
    for (size_t i = 0; i < job->recordings.count; i++) {
        all[i].rank = chooser->numbers[i];
        if (is_wanted(chooser, chooser->numbers[i]))
            all[kept++] = all[i];
        else
            free((void *)all[i].files.items);
    }
    job->recordings.count = kept;
    job->has_unread_ranks = true;
    choice->job_size = job_size;
    return WP_OK;
}

static wp_status learn_stated_rank(struct wp_file *file, uint32_t *number, struct wp_error *err)
{
    struct wp_file copy = *file;
    struct wp_source *source = NULL;
    struct wp_span head;
    wp_status status = file->is_presumed ? wp_source_open(file->path, &source, err) : WP_OK;
    if (source && (status = wp_source_peek(source, SHORT_LOOK, &head, err)) == WP_OK)
        file->reader->scan_head(&copy, head);
    wp_source_close(source);
    /* The size of the job follows the rank, which therefore was not cut off. */
    if (status == WP_OK && copy.stated_rank_count != WP_NONE) {
        *number = copy.stated_rank;
        return WP_OK;
    }
    WP_TRY(confirm(file, err));
    *number = file->stated_rank;
    return *number == WP_NONE ? give_up(err) : WP_OK;
}

/* Searches outwards from the file whose place is the first wanted number, as it mostly is that. */
static wp_status choose_stated(struct chooser *chooser, struct wp_error *err)
{
    struct wp_recording *all = chooser->job->recordings.items;
    size_t count = chooser->job->recordings.count;
    size_t missing = 0;
    for (uint32_t i = 0; i < count; i++) {
        missing += is_wanted(chooser, i) ? 1 : 0;
        if (all[i].main->reader != all->main->reader)
            return give_up(err);
    }
    if (missing == 0 || all->main->stated_rank_count != count)
        return give_up(err);
    size_t guess = (size_t)chooser->wanted.items->first;
    for (size_t step = 0; missing > 0 && step < count; step++) {
        size_t i = (step % 2 == 1 ? guess + (step + 1) / 2 : guess + count - step / 2) % count;
        WP_TRY(learn_stated_rank(all[i].main, &chooser->numbers[i], err));
        missing -= is_wanted(chooser, chooser->numbers[i]) ? 1 : 0;
    }
    return missing == 0 ? keep_wanted(chooser, count, err) : give_up(err);
}

/* Fails unless the processes have kernels, and all ran at one moment; each is then a rank. */
static wp_status check_side_by_side(const struct wp_recording *recordings, size_t count,
                                    struct wp_error *err)
{
    struct wp_stretch shared = WP_ALL_TIME;
    for (size_t i = 0; i < count; i++) {
        const struct wp_recording *own = &recordings[i];
        struct wp_stretch time = WP_NO_STRETCH;
        if (own->main->reader->scan_time && !own->main->pipe && own->main->part_count == 1 &&
            own->main->reader->scan_time(own->main, &time, err) == WP_ERR_MEMORY)
            return WP_ERR_MEMORY;
        shared = (struct wp_stretch){WP_MAX(shared.start_ns, time.start_ns),
                                     WP_MIN(shared.end_ns, time.end_ns)};
        if (shared.start_ns > shared.end_ns)
            return give_up(err);
    }
    return WP_OK;
}

/* Tells whether the recordings of each host stand together. */
static wp_status check_hosts(const struct wp_job *job, struct wp_error *err)
{
    const struct wp_recording *all = job->recordings.items;
    struct wp_intern hosts = {0};
    wp_status status = WP_OK;
    for (size_t i = 0; status == WP_OK && i < job->recordings.count; i++) {
        if (i > 0 && wp_is_same_host(all[i].host, all[i - 1].host))
            continue;
        size_t known = hosts.keys.count;
        uint32_t host = wp_intern_add(&hosts, wp_span_of(all[i].host ? all[i].host : ""));
        if (host != known)
            status = host == WP_NONE ? wp_fail_memory(err) : give_up(err);
    }
    wp_intern_free(&hosts);
    return status;
}

/*
 * Processes that no name numbers are counted in the order of their files, unless some followed each
 * other or were idle. Those of later hosts cannot change the count, and are not looked at.
 */
static wp_status choose_by_place(struct chooser *chooser, struct wp_error *err)
{
    const struct wp_recording *all = chooser->job->recordings.items;
    size_t count = chooser->job->recordings.count;
    for (uint32_t i = 0; i < count; i++) {
        if (all[i].rank != WP_NONE || all[i].process != i)
            return give_up(err);
        chooser->numbers[i] = i;
    }
    WP_TRY(check_hosts(chooser->job, err));
    uint64_t last = chooser->wanted.items[chooser->wanted.count - 1].last;
    for (size_t first = 0, end = 1; first < count && first <= last; first = end++) {
        while (end < count && wp_is_same_host(all[end].host, all[first].host))
            end++;
        WP_TRY(check_side_by_side(all + first, end - first, err));
    }
    return keep_wanted(chooser, count, err);
}

static wp_status choose_arranged(struct chooser *chooser, struct wp_error *err)
{
    const struct wp_job *job = chooser->job;
    const struct wp_recording *all = job->recordings.items;
    if (job->traits.may_be_runs || job->captures.count > 0)
        return give_up(err);
    if (all->rank == WP_NONE && !job->traits.is_collected)
        return choose_by_place(chooser, err);
    size_t job_size = 0;
    for (size_t i = 0; i < job->recordings.count; i++) {
        bool is_new = i == 0 || all[i].process != all[i - 1].process;
        bool rises = i == 0 || (all[i].rank > all[i - 1].rank && all[i].rank != WP_NONE);
        /* Only a manifest keeps the numbers where one rank has several processes. */
        if (is_new && !rises && !job->traits.is_collected)
            return give_up(err);
        if (!is_new && job->has_presumed)
            return give_up(err);
        job_size += rises ? 1 : 0;
        chooser->numbers[i] = all[i].rank;
    }
    /* Processes that have no rank of their own get the numbers from there on. */
    if (job->traits.is_collected &&
        chooser->wanted.items[chooser->wanted.count - 1].last >= job->traits.first_spare_rank)
        return give_up(err);
    return keep_wanted(chooser, job_size, err);
}

static wp_status run_chooser(struct wp_job *job, struct wp_rank_choice *choice,
                             wp_status (*choose)(struct chooser *, struct wp_error *),
                             struct wp_error *err)
{
    struct chooser chooser = {
        job, choice, .numbers = WP_NEW(&job->profile->arena, uint32_t, job->recordings.count)};
    WP_TRY_ALLOC(chooser.numbers, err);
    memset(chooser.numbers, 0xff, job->recordings.count * sizeof *chooser.numbers);
    wp_status status = wp_parse_intervals(choice->typed, &chooser.wanted, err);
    if (status == WP_OK)
        status = chooser.wanted.count > 0 ? choose(&chooser, err) : give_up(err);
    free(chooser.wanted.items);
    if (status == WP_OK || status == WP_ERR_MEMORY)
        return status;
    choice->numbers.count = 0;
    return job->has_presumed ? give_up(err) : WP_OK;
}

wp_status wp_choose_stated_ranks(struct wp_job *job, struct wp_rank_choice *choice,
                                 struct wp_error *err)
{
    if (!choice)
        return WP_OK;
    choice->job_size = choice->numbers.count = 0;
    bool is_stated = false;
    for (size_t i = 0; i < job->recordings.count; i++)
        is_stated |= job->recordings.items[i].main->stated_rank != WP_NONE;
    return is_stated && job->has_presumed ? run_chooser(job, choice, choose_stated, err) : WP_OK;
}

wp_status wp_choose_ranks(struct wp_job *job, struct wp_rank_choice *choice, struct wp_error *err)
{
    if (!choice || (choice->job_size > 0 && !job->traits.is_collected))
        return WP_OK;
    choice->job_size = 0;
    return run_chooser(job, choice, choose_arranged, err);
}
