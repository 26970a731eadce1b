/* Turns the user's filters into a selection. */
#ifndef WP_MODEL_FILTER_H
#define WP_MODEL_FILTER_H

#include "base/interval_set.h"
#include "model/selection.h"

/*
 * Each list holds what the user typed; an empty list lets everything through. A dispatch must match
 * one entry of every other list. Numbers may be given as "3", "1,4", "2-5", "2:5", "2-" or "> 2".
 */
struct wp_filter {
    wp_strings kernels; /* a number in the top list, or text in the name */
    /* For each of `kernels`, the whole name that it stands for, or NULL. It may be NULL itself. */
    const char *const *whole_names;
    wp_strings kernel_patterns; /* extended regular expressions; these add to `kernels` */
    wp_strings dispatch_ids, gpus, streams;
    wp_strings ranks;                  /* numbers or names */
    wp_strings ranges;                 /* a range's or an operator's name, or text in it */
    wp_strings times;                  /* such as "2s-3s", from each rank's first GPU event */
    const struct wp_step_filter *step; /* or NULL */
};

/* Applies the filter, and fails with the reason if nothing is left. The selection lives in the
 * arena. */
wp_status wp_select(const struct wp_profile *profile, const struct wp_filter *filter,
                    struct wp_arena *arena, struct wp_selection *selection, struct wp_error *err);

/*
 * Ties each number among the filter's kernels to the whole name that it has in this profile, so
 * that it means the same kernel in others. The names are copied into the arena.
 */
wp_status wp_tie_kernel_numbers(const struct wp_profile *profile, struct wp_arena *arena,
                                struct wp_filter *filter, struct wp_error *err);

/* The kernels of a profile or of a binary, as -k and --kernel-regex choose from them. */
struct wp_kernel_list {
    const struct wp_intern *names;
    const uint32_t *numbers; /* of each kernel, as -k takes them */
    const char *hint;        /* ends the message for a name that is not there */
    struct wp_arena *arena;
};

/* Marks the kernels that the filter names or matches. Fails on an entry that matches none. */
wp_status wp_mark_kernels(const struct wp_kernel_list *list, const struct wp_filter *filter,
                          bool *marks, struct wp_error *err);

/* Marks the names of the scopes that --range takes these texts for. The marks live in the arena. */
wp_status wp_mark_chosen_scopes(const struct wp_profile *profile, const wp_strings *names,
                                struct wp_arena *arena, bool **marks, struct wp_error *err);
/* Parses one value of --time, into nanoseconds from a rank's origin. */
wp_status wp_parse_window(const char *typed, struct wp_interval *window, struct wp_error *err);
/* Adds the numbers of a filter to a set, and joins it. Fails with WP_ERR_USAGE on anything else. */
wp_status wp_parse_intervals(const wp_strings *typed, wp_interval_set *set, struct wp_error *err);

bool wp_filter_is_empty(const struct wp_filter *filter);
/* Fails with WP_ERR_USAGE if the pattern is not a regular expression. */
wp_status wp_check_kernel_pattern(const char *pattern, struct wp_error *err);
void wp_filter_free(struct wp_filter *filter);

#endif
