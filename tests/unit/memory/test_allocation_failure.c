/*
 * Fails each allocation of an analysis in turn. The linker sends the library's calls of the
 * allocator here; the sanitizer's run of this test finds what leaks on the way out.
 * The tests of this folder are one program, so that it is linked and set up once.
 */
#include <execinfo.h>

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

enum {
    MAX_ALLOCATIONS = 1 << 16,
    CALLERS = 10,
    FIRST_ROUNDS = 3
};

/* For each allocation of a run, a hash of the calls that led to it. */
static uint64_t places[MAX_ALLOCATIONS];

static void note_place(void)
{
    void *callers[CALLERS] = {0};
    (void)backtrace(callers, CALLERS);
    places[allocations % MAX_ALLOCATIONS] = wp_hash(WP_BYTES_OF(callers));
}

/* The rounds in the middle of a loop fail alike, and trying them all would take minutes. */
static bool is_in_mid_loop(size_t allocation, size_t count)
{
    size_t earlier = 0;
    size_t later = 0;
    for (size_t n = 0; n < count; n++) {
        earlier += n < allocation && places[n] == places[allocation];
        later += n > allocation && places[n] == places[allocation];
    }
    return earlier >= FIRST_ROUNDS && later > 0;
}

void expect_only_lack_of_memory(wp_status (*work)(size_t variety, struct wp_error *err),
                                size_t variety)
{
    struct wp_error err;
    doom(SIZE_MAX);
    before_allocation = note_place;
    assert_int_equal(work(variety, &err), WP_OK);
    before_allocation = NULL;
    size_t count = spare();
    assert_in_range(count, 1, MAX_ALLOCATIONS);
    for (size_t n = 0; n < count; n++) {
        if (is_in_mid_loop(n, count))
            continue;
        doom(n);
        wp_status status = work(variety, &err);
        (void)spare();
        if (status != WP_ERR_MEMORY)
            fail_msg("variety %zu without allocation %zu of %zu gives %d", variety, n, count,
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
