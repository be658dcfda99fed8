/* Loops, reductions, critical sections and tasks. It prints how many threads
 * it has, and how long they took. */

#include <omp.h>
#include <stdio.h>

enum
{
    Words = 1 << 15
};

static long table[Words];

static long
fibonacci(int n)
{
    long first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1);
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

int
main(void)
{
    const double started = omp_get_wtime();
    long sum = 0, threads = 0, tasks = 0;
#pragma omp parallel
    {
#pragma omp critical
        threads++;
#pragma omp for schedule(dynamic, 100)
        for (long i = 0; i < Words; i++)
            table[i] = i * i;
#pragma omp for reduction(+ : sum)
        for (long i = 0; i < Words; i++)
            sum += table[i * 37 % Words] % 1000;
#pragma omp single
        tasks = fibonacci(8);
    }
    printf("%ld threads: %ld %ld\n", threads, sum, tasks);
    printf("%f s\n", omp_get_wtime() - started);
    return 0;
}
