/* One thread sleeps on a reservation, as Arm's WFE does, until another stores.
 */

#include <pthread.h>
#include <stdio.h>

static volatile long flag __attribute__((aligned(64)));

static void *
wake(void *unused)
{
    for (volatile int i = 0; i < 2000; i++) {
    }
    flag = 1;
    return unused;
}

int
main(void)
{
    pthread_t other;
    long seen, sleeps = -1;
    pthread_create(&other, NULL, wake, NULL);
    do {
        /* The word is m5_quiesce. */
        asm volatile("lr.d %0, (%1); bnez %0, 1f; .word 0x0200007b; 1:"
                     : "=&r"(seen)
                     : "r"(&flag)
                     : "a0", "memory");
        sleeps++;
    } while (!seen);
    pthread_join(other, NULL);
    printf("woke after %ld sleep\n", sleeps);
    return 0;
}
