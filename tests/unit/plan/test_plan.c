/* The tests of this folder are one program, so that the data files are parsed once. */
#include "checks.h"
#include "metrics/catalogue_load.h"

int main(void)
{
    struct wp_error err;
    bool failed = wp_hardware_load(&arena, &hardware, &err) != WP_OK ||
                  wp_glossary_load(&arena, &glossary, &err) != WP_OK ||
                  wp_catalogue_load(&catalogue, &hardware, &err) != WP_OK ||
                  wp_catalogue_add_builtin(&catalogue, "diagnosis.txt", &err) != WP_OK ||
                  wp_catalogue_add_builtin(&catalogue, "roofline.txt", &err) != WP_OK;
    if (failed)
        print_error("%s\n", err.message);
    else
        failed = run_tests_of_feeding() + run_tests_of_names() + run_tests_of_passes() != 0;
    wp_catalogue_free(&catalogue);
    wp_arena_free(&arena);
    return failed;
}
