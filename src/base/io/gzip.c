/*
 * ISA-L inflates several times as fast as zlib. The headers are left to zlib, which checks them
 * fully and can stop anywhere in them.
 */
#include "base/io/gzip.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/array.h"

enum {
    AT_BLOCK = 128 /* the bit of zlib's data_type which says that a block comes next */
};

struct wp_gzip {
    enum {
        BETWEEN_MEMBERS,
        IN_HEADER,
        IN_BODY
    } place;
    z_stream header;
    struct inflate_state body;
};

struct wp_gzip *wp_gzip_new(void)
{
    struct wp_gzip *gzip = malloc(sizeof *gzip);
    if (!gzip)
        return NULL;
    gzip->place = BETWEEN_MEMBERS;
    gzip->header = (z_stream){0};
    if (inflateInit2(&gzip->header, 16 + MAX_WBITS) == Z_OK)
        return gzip;
    free(gzip);
    return NULL;
}

void wp_gzip_free(struct wp_gzip *gzip)
{
    if (gzip)
        (void)inflateEnd(&gzip->header);
    free(gzip);
}

static void take_up_to(struct wp_span *input, const void *next)
{
    *input = wp_span_between(next, input->data + input->size);
}

static wp_status step_header(struct wp_gzip *gzip, struct wp_span *input, struct wp_error *err)
{
    z_stream *header = &gzip->header;
    unsigned char unused;
    header->next_in = (Bytef *)input->data;
    header->avail_in = (uInt)WP_MIN(input->size, UINT32_MAX);
    header->next_out = &unused;
    header->avail_out = 0;
    int result = inflate(header, Z_BLOCK);
    header->next_out = NULL;
    take_up_to(input, header->next_in);
    if (result == Z_MEM_ERROR)
        return wp_fail_memory(err);
    if (result != Z_OK && result != Z_BUF_ERROR)
        return wp_fail(err, WP_ERR_FORMAT, "%s", header->msg ? header->msg : "no detail");
    if (header->data_type & AT_BLOCK) {
        (void)inflateReset(header); /* only fails for a stream that was never started */
        isal_inflate_init(&gzip->body);
        gzip->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
        gzip->place = IN_BODY;
    }
    return WP_OK;
}

static const char *damage_of(int result)
{
    switch (result) {
    case ISAL_INVALID_BLOCK:
        return "invalid block";
    case ISAL_INVALID_SYMBOL:
        return "invalid code";
    case ISAL_INVALID_LOOKBACK:
        return "invalid distance too far back";
    case ISAL_INCORRECT_CHECKSUM:
        return "incorrect data check";
    default:
        return "no detail";
    }
}

static wp_status step_body(struct wp_gzip *gzip, struct wp_span *input, uint8_t *into,
                           size_t capacity, size_t *got, struct wp_error *err)
{
    struct inflate_state *body = &gzip->body;
    body->next_in = (uint8_t *)input->data;
    body->avail_in = (uint32_t)WP_MIN(input->size, INT32_MAX);
    body->next_out = into;
    body->avail_out = (uint32_t)WP_MIN(capacity, INT32_MAX);
    int result = isal_inflate(body);
    if (result != ISAL_DECOMP_OK)
        return wp_fail(err, WP_ERR_FORMAT, "%s", damage_of(result));
    take_up_to(input, body->next_in);
    *got = (size_t)(body->next_out - into);
    if (body->block_state == ISAL_BLOCK_FINISH)
        gzip->place = BETWEEN_MEMBERS; /* `cat a.gz b.gz` is a gzip file too */
    return WP_OK;
}

wp_status wp_gzip_step(struct wp_gzip *gzip, struct wp_span *input, void *into, size_t capacity,
                       size_t *got, struct wp_error *err)
{
    *got = 0;
    if (gzip->place == BETWEEN_MEMBERS) {
        /* Tapes and some copy tools pad a file with zeros. */
        while (input->size > 0 && input->data[0] == '\0')
            take_up_to(input, input->data + 1);
        gzip->place = input->size > 0 ? IN_HEADER : BETWEEN_MEMBERS;
    }
    if (gzip->place == IN_HEADER)
        WP_TRY(step_header(gzip, input, err));
    return gzip->place == IN_BODY ? step_body(gzip, input, into, capacity, got, err) : WP_OK;
}

bool wp_gzip_is_inside_member(const struct wp_gzip *gzip)
{
    return gzip->place != BETWEEN_MEMBERS;
}
