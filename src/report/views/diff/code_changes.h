/* Shows how the mix, the hot loops and the findings of kernels changed between two builds. */
#ifndef WP_REPORT_VIEWS_DIFF_CODE_CHANGES_H
#define WP_REPORT_VIEWS_DIFF_CODE_CHANGES_H

#include "analysis/diff/code/code_changes.h"
#include "report/views/view.h"

/* Shows these of the changed kernels to people, and lists all for programs. */
void wp_view_code_changes(const struct wp_view *view, const struct wp_code_changes *changes,
                          const struct wp_changed_code *const *shown, size_t count,
                          bool is_about_mix);
/* Tells people that more kernels changed than the `count` that were shown, if they did. */
void wp_view_unshown_code(const struct wp_view *view, const struct wp_code_changes *changes,
                          size_t count);

/* Returns "#3 saxpy, on gfx942", with the number that -k takes. */
const char *wp_changed_kernel_text(struct wp_document *doc, const struct wp_binary_diff *diff,
                                   const struct wp_changed_code *change);
/* Returns "loop k.hip:12→14", or "new loop k.hip:20". */
const char *wp_loop_pair_text(struct wp_document *doc, const struct wp_loop_pair *loop);

#endif
