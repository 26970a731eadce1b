#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wp_error_set(struct wp_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void wp_error_prefix(struct wp_error *err, const char *format, ...)
{
    struct wp_error cause = *err;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);

    size_t used = strlen(err->message);
    size_t kept = strnlen(cause.message, sizeof err->message - used - 1);
    memcpy(err->message + used, cause.message, kept);
    err->message[used + kept] = '\0';
}

void wp_error_append(struct wp_error *err, const char *text)
{
    size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used, "%s", text);
}
