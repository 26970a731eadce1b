#include "read/layouts/rivals.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "base/order.h"
#include "read/layouts/agreement.h"

enum content {
    UNSEEN, /* not looked at, or not readable */
    IDLE,
    WORKING,
    MERGED, /* its events are labelled with their ranks */
    REPEATED,
};

struct look {
    enum content content;
    int64_t first_ns; /* the start of its first kernel */
    bool is_cut;      /* before any kernel */
};

static wp_status look_into(const struct wp_recording *recording,
                           const struct wp_read_options *options, struct look *look,
                           struct wp_error *err)
{
    *look = (struct look){IDLE, WP_NO_TIME, false};
    for (size_t f = 0; f < recording->files.count && look->content == IDLE; f++) {
        const struct wp_file *file = recording->files.items[f];
        if (!wp_has_kernels(file))
            continue;
        struct wp_glimpse glimpse;
        wp_status status = wp_take_glimpse(file, recording->part, options, &glimpse, err);
        if (!glimpse.kernels) {
            look->content = UNSEEN;
        } else if (glimpse.kernels->count > 0) {
            bool is_merged = file->reader->format_class == WP_CLASS_CHROME_JSON &&
                             glimpse.state.processes.tags.count > 0;
            *look =
                (struct look){is_merged ? MERGED : WORKING, glimpse.kernels->start_ns[0], false};
        } else {
            look->is_cut |= wp_profile_note_on(glimpse.state.profile, WP_NOTE_CUT_SHORT) != NULL;
        }
        wp_glimpse_free(&glimpse);
        WP_TRY(status);
    }
    return WP_OK;
}

/* Tells whether no file that is dropped could make one job of these two. */
static bool are_rivals(const struct wp_recording *a, const struct wp_naming *own,
                       const struct wp_recording *b, const struct wp_naming *other)
{
    return a->pass == b->pass && own->rank == other->rank &&
           (a->main->stated_rank != WP_NONE || own->shape != other->shape);
}

/* Looks at the small files first, and stops as soon as the refusal is certain. */
static wp_status look_into_all(struct wp_job *job, const struct wp_naming *namings,
                               const struct wp_read_options *options, struct look *looks,
                               struct wp_error *err)
{
    const struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    struct wp_keyed *order = WP_NEW(&job->profile->arena, struct wp_keyed, count);
    WP_TRY_ALLOC(order, err);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct wp_keyed){(int64_t)wp_file_size(all[i].main->path), i};
    WP_TRY_ALLOC(wp_sort_keyed(order, count), err);
    uint32_t last = WP_NONE;
    for (size_t i = 0; i < count; i++) {
        uint32_t own = order[i].index;
        WP_TRY(look_into(&all[own], options, &looks[own], err));
        if (looks[own].content != WORKING)
            continue;
        if (last != WP_NONE && are_rivals(&all[own], &namings[own], &all[last], &namings[last]))
            break;
        last = own;
    }
    return WP_OK;
}

static bool has_part_beside_it(const struct look *looks, size_t count, const struct look *merged)
{
    for (size_t i = 0; i < count; i++)
        if (looks[i].content == WORKING && looks[i].first_ns == merged->first_ns)
            return true;
    return false;
}

wp_status wp_drop_false_rivals(struct wp_job *job, const struct wp_naming *namings,
                               const struct wp_read_options *options, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    struct look *looks = WP_NEW(&job->profile->arena, struct look, count);
    WP_TRY_ALLOC(looks, err);
    WP_TRY(look_into_all(job, namings, options, looks, err));
    size_t idle_count = 0;
    const char *first_idle = NULL;
    bool is_cut = false;
    for (size_t i = 0; i < count; i++) {
        if (looks[i].content == MERGED && has_part_beside_it(looks, count, &looks[i]))
            looks[i].content = REPEATED;
        if (looks[i].content == IDLE && idle_count++ == 0) {
            first_idle = all[i].main->name;
            is_cut = looks[i].is_cut;
        }
    }
    if (idle_count == count)
        return WP_OK;
    job->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (looks[i].content == IDLE || looks[i].content == REPEATED)
            free((void *)all[i].files.items);
        else
            all[job->recordings.count++] = all[i];
    }
    if (idle_count == 0)
        return WP_OK;
    return wp_profile_note(
        job->profile, err, WP_NOTE_UNREAD_FILE, "%s%s%s no kernels, and %s left out.", first_idle,
        is_cut ? ", which is cut short," : "", idle_count > 1 ? " and others have" : " has",
        idle_count > 1 ? "were" : "was");
}
