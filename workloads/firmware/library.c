/* What the bundled firmware needs of a C library, beside the compiler's own
 * routines. A whole one would take a minute to build at every install. */

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void
print_text(const char *text)
{
    while (*text)
        putchar(*text++);
}

static void
print_number(uint64_t value, unsigned base, int digits)
{
    if (value >= base || digits > 1)
        print_number(value / base, base, digits - 1);
    putchar("0123456789abcdef"[value % base]);
}

static void
print_with_six_places(double value)
{
    const uint64_t millionths = fabs(value) * 1e6 + 0.5;
    print_text(value < 0 ? "-" : "");
    print_number(millionths / 1000000, 10, 1);
    putchar('.');
    print_number(millionths % 1000000, 10, 6);
}

/* It knows %s, %.6f, and %u and %x with leading zeros or ll. */
int
printf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%') {
            putchar(*format);
            continue;
        }
        int digits = 0, longs = 0;
        while (*++format == '.' || (*format >= '0' && *format <= '9'))
            digits = 10 * digits + *format - '0';
        for (; *format == 'l'; format++)
            longs++;
        if (*format == 's')
            print_text(va_arg(values, const char *));
        else if (*format == 'f')
            print_with_six_places(va_arg(values, double));
        else
            print_number(longs > 1 ? va_arg(values, uint64_t)
                                   : va_arg(values, unsigned),
                         *format == 'x' ? 16 : 10, digits);
    }
    va_end(values);
    return 0;
}

int
puts(const char *text)
{
    print_text(text);
    return putchar('\n');
}

int
strcmp(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

double
copysign(double size, double sign)
{
    return __builtin_copysign(size, sign);
}

double
cbrt(double x)
{
    return x == 0 ? x : copysign(exp(log(fabs(x)) / 3), x);
}

double
acos(double x)
{
    if (x < 0)
        return 3.14159265358979323846 - acos(-x);
    /* The tangent of an eighth of the angle, where its series is short. */
    double tangent = sqrt((1 - x) / (1 + x));
    for (int i = 0; i < 2; i++)
        tangent /= 1 + sqrt(1 + tangent * tangent);
    double sum = 0;
    for (int n = 21; n > 0; n -= 2)
        sum = 1.0 / n - tangent * tangent * sum;
    return 8 * tangent * sum;
}
