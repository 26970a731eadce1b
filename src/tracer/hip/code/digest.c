#include "tracer/hip/code/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each step can be undone, so a sum never forgets a difference by itself. */
static uint64_t stir(uint64_t value)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    value = (value ^ value >> 32) * golden_ratio;
    return (value ^ value >> 29) * golden_ratio + 1;
}

static inline void add_block(uint64_t sums[WP_DIGEST_SUMS], const char *block)
{
    for (size_t i = 0; i < WP_DIGEST_SUMS; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        sums[i] = stir(sums[i] ^ word);
    }
}

void wp_content_digest_add(struct wp_content_digest *digest, const char *bytes, size_t size)
{
    struct wp_content_digest grown = *digest;
    char last[WP_DIGEST_BLOCK] = {0};
    size_t rest = size % WP_DIGEST_BLOCK;

    for (size_t at = 0; at < size - rest; at += WP_DIGEST_BLOCK)
        add_block(grown.sums, bytes + at);
    if (rest > 0)
        add_block(grown.sums, memcpy(last, bytes + size - rest, rest));
    grown.size += size;
    *digest = grown;
}

static uint64_t fold(const struct wp_content_digest *digest, uint64_t sum)
{
    for (size_t i = 0; i < WP_DIGEST_SUMS; i++)
        sum = stir(sum ^ digest->sums[i]);
    return sum;
}

uint64_t wp_content_key_of(struct wp_content_digest digest)
{
    return fold(&digest, stir(digest.size));
}

struct wp_content_name wp_content_name_of(struct wp_content_digest digest)
{
    struct wp_content_name name;
    (void)snprintf(name.digits, sizeof name.digits, "%016" PRIx64 "%016" PRIx64,
                   wp_content_key_of(digest), fold(&digest, stir(~digest.size)));
    return name;
}
