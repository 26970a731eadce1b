/*
 * Fails each allocation of an analysis in turn. The linker sends the library's calls of the
 * allocator here; the sanitizer's run of this test finds what leaks on the way out.
 * The tests of this folder are one program, so that it is linked and set up once.
 */
#include "analysis/audit/inputs.h"
#include "analysis/roofline/roofline.h"
#include "failing.h"
#include "failing_allocator.h"
#include "metrics/catalogue_load.h"
#include "scratch.h"

struct wp_hardware hardware;
struct wp_catalogue catalogue;

size_t doom(size_t allocation)
{
    size_t before = doomed;
    allocations = 0;
    doomed = allocation;
    return before;
}

size_t spare(void)
{
    doomed = SIZE_MAX;
    return allocations;
}

void expect_only_lack_of_memory(wp_status (*work)(size_t variety, struct wp_error *err),
                                size_t variety)
{
    for (size_t n = 0, made = 0; n <= made; n++) {
        struct wp_error err;
        doom(n);
        wp_status status = work(variety, &err);
        made = spare();
        if (status != (made > n ? WP_ERR_MEMORY : WP_OK))
            fail_msg("variety %zu without allocation %zu of %zu gives %d", variety, n, made,
                     status);
    }
}

int main(void)
{
    struct wp_arena lasting = {0};
    struct wp_error err;
    if (enter_scratch(NULL) != 0)
        return 1;
    write_inputs();
    bool failed = wp_hardware_load(&lasting, &hardware, &err) != WP_OK ||
                  wp_catalogue_load(&catalogue, &hardware, &err) != WP_OK ||
                  wp_catalogue_add_file(&catalogue, "metrics.txt", &err) != WP_OK ||
                  wp_catalogue_add_builtin(&catalogue, WP_INPUTS_FILE, &err) != WP_OK ||
                  wp_catalogue_add_builtin(&catalogue, WP_ROOFLINE_FILE, &err) != WP_OK;
    if (failed)
        print_error("%s\n", err.message);
    else
        failed = run_tests_of_workloads() + run_tests_of_traces() + run_tests_of_binaries() != 0;
    wp_catalogue_free(&catalogue);
    wp_arena_free(&lasting);
    return remove_scratch(NULL) != 0 || failed;
}
