/*
 * Besides libFuzzer's own changes: swaps a whole number for one at the edge of its type, which
 * changes of single digits are slow to reach.
 */
#include <stdint.h>

#include "base/array.h"
#include "base/span.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static const char EDGES[][24] = {"0",
                                 "-1",
                                 "65536",
                                 "4294967295",
                                 "4294967296",
                                 "4611686018427387904",
                                 "9223372036854775807",
                                 "9999999999999999999",
                                 "18446744073709551615",
                                 "9223372036854775",
                                 "-9223372036854775",
                                 "4611686018427387",
                                 "9e12",
                                 "9e18",
                                 "1e308",
                                 "1e-320",
                                 "nan"};

static bool is_in_number(uint8_t byte)
{
    return wp_is_digit((char)byte) || byte == '.';
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    /* In binary data a change of length would spoil all that follows. */
    if (seed % 3 != 0 || size == 0 || memchr(data, 0, size))
        return LLVMFuzzerMutate(data, size, capacity);
    const char *edge = EDGES[seed / 3 % WP_COUNT(EDGES)];
    size_t edge_size = strlen(edge);
    size_t start = seed / 3 / WP_COUNT(EDGES) % size;
    while (start < size && !is_in_number(data[start]))
        start++;
    size_t end = start;
    while (start > 0 && is_in_number(data[start - 1]))
        start--;
    while (end < size && is_in_number(data[end]))
        end++;
    size_t new_size = size - (end - start) + edge_size;
    if (start == end || new_size > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + start + edge_size, data + end, size - end);
    for (size_t i = 0; i < edge_size; i++)
        data[start + i] = (uint8_t)edge[i];
    return new_size;
}
