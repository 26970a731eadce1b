/* The kernels' figures, as a collected profile keeps them. */
#include "read/stored_code.h"
#include "support.h"

void fuzz(struct wp_span input)
{
    struct wp_binary binary = {0};
    struct wp_error err;
    (void)wp_read_stored_code(write_scratch(WP_STORED_CODE_NAME, input), &binary, &err);
    for (size_t k = 0; k < binary.kernels.keys.count; k++)
        CHECK(wp_code_is_sound(&wp_binary_kernel(&binary, k)->code));
    wp_binary_free(&binary);
}
