#define ZLIB_CONST
#include <zlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/io/gzip.h"
#include "testing.h"

/* Appends a member, whose header has every optional part if it is `rich`. */
static void add_member(struct wp_buffer *out, struct wp_span text, int level, bool is_rich)
{
    static unsigned char extra[] = "BC\x02\0\0";
    static unsigned char name[] = "trace.json";
    gz_header header = {
        .extra = extra, .extra_len = sizeof extra, .name = name, .comment = name, .hcrc = 1};
    z_stream gzip = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};
    assert_int_equal(deflateInit2(&gzip, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    if (is_rich)
        assert_int_equal(deflateSetHeader(&gzip, &header), Z_OK);
    for (int result = Z_OK; result == Z_OK;) {
        char block[4096];
        gzip.next_out = (Bytef *)block;
        gzip.avail_out = sizeof block;
        result = deflate(&gzip, Z_FINISH);
        wp_buffer_add(out, (struct wp_span){block, sizeof block - gzip.avail_out});
    }
    assert_int_equal(deflateEnd(&gzip), Z_OK);
}

struct unpacked {
    wp_status status;
    struct wp_error error;
    struct wp_buffer text;
    bool is_cut_short;
};

/* Gives the input in pieces of one size, and takes the output in pieces of another. */
static struct unpacked unpack(struct wp_span packed, size_t piece_size, size_t capacity)
{
    static char block[1 << 18];
    struct unpacked result = {0};
    struct wp_gzip *gzip = wp_gzip_new();
    struct wp_span piece = {packed.data, 0};
    for (size_t got = 1, left = packed.size;
         result.status == WP_OK && (got > 0 || piece.size > 0 || left > 0);) {
        if (piece.size == 0) {
            piece.size = WP_MIN(piece_size, left);
            left -= piece.size;
        }
        result.status = wp_gzip_step(gzip, &piece, block, capacity, &got, &result.error);
        wp_buffer_add(&result.text, (struct wp_span){block, got});
    }
    result.is_cut_short = wp_gzip_is_inside_member(gzip);
    wp_gzip_free(gzip);
    return result;
}

static struct wp_buffer numbers(size_t size)
{
    struct wp_buffer text = {0};
    for (uint64_t seed = 3; text.size < size;)
        wp_buffer_printf(&text, "{\"ts\": %d},\n", (int)random_below(&seed, 1000));
    return text;
}

static void members_are_joined_however_the_bytes_come(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 70000, 1, 200000, 300};
    static const size_t pieces[][2] = {{1, 1 << 18},   {7, 16},       {11, 4096},
                                       {1 << 20, 100}, {4093, 70001}, {1 << 20, 1 << 18}};
    struct wp_buffer text = numbers(200000);
    struct wp_buffer packed = {0};
    struct wp_buffer expected = {0};
    for (size_t i = 0; i < 2 * WP_COUNT(sizes); i++) {
        struct wp_span part = {text.data, sizes[i % WP_COUNT(sizes)]};
        add_member(&packed, part, (int)(i % 3) * 3, i % 2);
        wp_buffer_add(&packed, (struct wp_span){"\0\0\0", i % 4});
        wp_buffer_add(&expected, part);
    }
    for (size_t i = 0; i < WP_COUNT(pieces); i++) {
        struct unpacked found = unpack(wp_buffer_span(&packed), pieces[i][0], pieces[i][1]);
        assert_int_equal(found.status, WP_OK);
        assert_false(found.is_cut_short);
        assert_true(wp_span_equal(wp_buffer_span(&found.text), wp_buffer_span(&expected)));
        wp_buffer_free(&found.text);
    }
    wp_buffer_free(&text);
    wp_buffer_free(&packed);
    wp_buffer_free(&expected);
}

static void a_member_that_is_cut_anywhere_gives_its_beginning(void **state)
{
    (void)state;
    struct wp_buffer text = numbers(3000);
    struct wp_buffer packed = {0};
    add_member(&packed, wp_buffer_span(&text), 6, true);
    for (size_t size = 1; size < packed.size; size++) {
        struct unpacked found = unpack((struct wp_span){packed.data, size}, 100, 1000);
        assert_int_equal(found.status, WP_OK);
        assert_true(found.is_cut_short);
        assert_true(wp_span_starts_with(wp_buffer_span(&text), wp_buffer_text(&found.text)));
        if (size >= packed.size - 8)
            assert_int_equal(found.text.size, text.size);
        wp_buffer_free(&found.text);
    }
    wp_buffer_free(&text);
    wp_buffer_free(&packed);
}

static void assert_damaged(struct wp_buffer *packed, size_t at, char flip, const char *words)
{
    packed->data[at] = (char)(packed->data[at] ^ flip);
    for (size_t piece_size = 1; piece_size < 10000; piece_size *= 20) {
        struct unpacked found = unpack(wp_buffer_span(packed), piece_size, 1000);
        assert_int_equal(found.status, WP_ERR_FORMAT);
        assert_string_equal(found.error.message, words);
        wp_buffer_free(&found.text);
    }
    packed->data[at] = (char)(packed->data[at] ^ flip);
}

static void damage_is_named(void **state)
{
    (void)state;
    struct wp_buffer text = numbers(3000);
    struct wp_buffer packed = {0};
    add_member(&packed, wp_buffer_span(&text), 6, true);
    assert_damaged(&packed, 2, 1, "unknown compression method");
    assert_damaged(&packed, 3, 0x40, "unknown header flags set");
    assert_damaged(&packed, 20, 1, "header crc mismatch");
    assert_damaged(&packed, packed.size - 8, 1, "incorrect data check");
    assert_damaged(&packed, packed.size - 1, 1, "incorrect data check");
    size_t second = packed.size;
    add_member(&packed, wp_buffer_span(&text), 0, false);
    assert_damaged(&packed, second + 10, 6, "invalid block");
    wp_buffer_puts(&packed, "garbage");
    assert_damaged(&packed, 0, 0, "incorrect header check");
    wp_buffer_free(&text);
    wp_buffer_free(&packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_joined_however_the_bytes_come),
        cmocka_unit_test(a_member_that_is_cut_anywhere_gives_its_beginning),
        cmocka_unit_test(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
