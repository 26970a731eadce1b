#include "metrics/arithmetic.h"

#include <math.h>

WP_ALWAYS_INLINE double apply(enum wp_operation operation, double a, double b)
{
    switch (operation) {
    case WP_OP_ADD:
        return a + b;
    case WP_OP_SUBTRACT:
        return a - b;
    case WP_OP_MULTIPLY:
        return a * b;
    case WP_OP_DIVIDE:
        return a / (b == 0 ? NAN : b);
    case WP_OP_MIN:
        return isnan(b) || b < a ? b : a;
    case WP_OP_MAX:
        return isnan(b) || b > a ? b : a;
    case WP_OP_MOD:
        return fmod(a, b);
    case WP_OP_ROUND:
        return rint(a); /* halves go to the even neighbour */
    default:
        return floor(a);
    }
}

double wp_apply(enum wp_operation operation, double a, double b)
{
    return apply(operation, a, b);
}

WP_ALWAYS_INLINE void apply_loop(enum wp_operation operation, const double *restrict a,
                                 const double *restrict b, size_t count, double *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = apply(operation, a[i], b[i]);
}

/* Naming the common operations gives each a loop of its own, which can be vectorised. */
WP_ALWAYS_INLINE void apply_all_body(enum wp_operation operation, const double *a, const double *b,
                                     size_t count, double *out)
{
    if (operation == WP_OP_ADD)
        apply_loop(WP_OP_ADD, a, b, count, out);
    else if (operation == WP_OP_SUBTRACT)
        apply_loop(WP_OP_SUBTRACT, a, b, count, out);
    else if (operation == WP_OP_MULTIPLY)
        apply_loop(WP_OP_MULTIPLY, a, b, count, out);
    else if (operation == WP_OP_DIVIDE)
        apply_loop(WP_OP_DIVIDE, a, b, count, out);
    else if (operation == WP_OP_MAX)
        apply_loop(WP_OP_MAX, a, b, count, out);
    else
        apply_loop(operation, a, b, count, out);
}

WP_FOR_EACH_SIMD(apply_all,
                 (enum wp_operation operation, const double *a, const double *b, size_t count,
                  double *out),
                 (operation, a, b, count, out))

void wp_apply_all(enum wp_simd simd, enum wp_operation operation, const double *a, const double *b,
                  size_t count, double *out)
{
    apply_all(simd, operation, a, b, count, out);
}
