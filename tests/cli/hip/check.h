/* Ends a HIP program of the tests, with the line, when something that must hold does not. */
#ifndef TESTS_HIP_CHECK_H
#define TESTS_HIP_CHECK_H

#include <stdio.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define CHECK(call) REQUIRE((call) == hipSuccess)

#endif
