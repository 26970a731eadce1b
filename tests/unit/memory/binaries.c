/* Inspecting and comparing binaries, and taking the figures of kernels from them. */
#include <sys/stat.h>
#include <unistd.h>

#include "failing.h"
#include "read/code/exact_resources.h"
#include "read/read.h"
#include "report/render/render.h"
#include "report/views/diff/binary_diff.h"
#include "report/views/inspection.h"
#include "store/kernel_resources.h"

static wp_status show_binaries(struct wp_inspection sides[2], enum wp_format format,
                               struct wp_document *doc, struct wp_buffer *out, struct wp_error *err)
{
    /* An archive with programs in it, and a compressed bundle. */
    const char *const paths[] = {BINARIES "/binary-elf/seed-4", BINARIES "/binary-bundle/seed-3"};
    const char *gpu = "gfx942";
    const char *pattern = "k|tile";
    struct wp_inspection_request request = {&hardware, {1, WP_SIMD_PORTABLE}, .gpus = {&gpu, 1, 1}};
    struct wp_filter filter = {.kernel_patterns = {&pattern, 1, 1}};
    struct wp_style style = {format, .decimals = WP_DECIMALS_FITTING, .width = 100};
    struct wp_view view = {doc, &style, 0, false};
    struct wp_binary_diff diff;
    for (size_t side = 0; side < 2; side++)
        WP_TRY(wp_inspect(paths[side], &request, &sides[side], err));
    WP_TRY(wp_check_common_target(&sides[0], &sides[1], &doc->arena, err));
    WP_TRY(wp_select_in_both(&sides[0], &sides[1], &filter, err));
    WP_TRY(wp_inspection_select(&sides[0], &filter, err));
    sides[1].count--;
    WP_TRY(wp_diff_binaries(&sides[0], &sides[1], 5, &doc->arena, &diff, err));
    wp_view_inspection(&view, &sides[0], false);
    struct wp_code_changes code;
    WP_TRY(wp_compare_code(&diff, false, 1, &doc->arena, &code, err));
    wp_view_binary_diff(&view, &code);
    return wp_render(doc, &style, out, err);
}

static wp_status inspect_and_compare(size_t format, struct wp_error *err)
{
    struct wp_inspection sides[2] = {0};
    struct wp_document doc = {.command = "inspect"};
    struct wp_buffer out = {0};
    wp_status status = show_binaries(sides, (enum wp_format)format, &doc, &out, err);
    wp_buffer_free(&out);
    wp_doc_free(&doc);
    wp_inspection_free(&sides[0]);
    wp_inspection_free(&sides[1]);
    return status;
}

static void inspecting_binaries_fails_cleanly(void **state)
{
    (void)state;
    expect_only_lack_of_memory(inspect_and_compare, WP_FORMAT_TEXT);
    expect_only_lack_of_memory(inspect_and_compare, WP_FORMAT_JSON);
}

/* Only what follows the reading of the profile may fail. */
static wp_status take_exact_figures(size_t unused, struct wp_error *err)
{
    (void)unused;
    const char *path = "wide";
    const char *binary = BINARIES "/binary-bundle/seed-1";
    struct wp_read_options options = {{1, WP_SIMD_PORTABLE}, &hardware, .roofs_device = WP_NONE};
    struct wp_profile *profile;
    size_t chosen = doom(SIZE_MAX);
    assert_int_equal(wp_read_profile(&path, 1, &options, &profile, err), WP_OK);
    options.binaries = (wp_strings){&binary, 1, 1};
    doom(chosen);
    wp_status status = wp_take_exact_resources("stored", &options, profile, err);
    assert_true(status != WP_OK || profile->kernel_codes);
    wp_profile_free(profile);
    return status;
}

static void taking_exact_figures_fails_cleanly(void **state)
{
    (void)state;
    assert_int_equal(mkdir("stored", 0700), 0);
    assert_int_equal(symlink(BINARIES "/stored_code/seed-0", "stored/" WP_KERNEL_RESOURCES_NAME),
                     0);
    expect_only_lack_of_memory(take_exact_figures, 0);
}

int run_tests_of_binaries(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inspecting_binaries_fails_cleanly),
        cmocka_unit_test(taking_exact_figures_fails_cleanly),
    };
    return cmocka_run_group_tests_name("binaries", tests, NULL, NULL);
}
