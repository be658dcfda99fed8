/* Two threads that wake each other by time, by semaphore, by pipe or
 * eventfd, and by signal. */

#include "checks.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

static sem_t asked, answered;
static int ends[2];
static volatile sig_atomic_t handled;

static void
note(int signal)
{
    handled = signal;
}

static int
wait_for(sem_t *semaphore, long milliseconds)
{
    struct timespec at;
    clock_gettime(CLOCK_REALTIME, &at);
    at.tv_nsec += milliseconds * 1000000;
    at.tv_sec += at.tv_nsec / 1000000000;
    at.tv_nsec %= 1000000000;
    return sem_timedwait(semaphore, &at);
}

static void *
answer(void *unused)
{
    sigset_t set;
    int signal;
    char bytes[] = "xxxxxxxxxx";
    SHOW(read(ends[0], bytes, 10));
    puts(bytes);
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    SHOW(sigwait(&set, &signal) + signal);
    usleep(20000);
    sem_post(&answered);
    while (sem_wait(&asked)) {
    }
    SHOW(handled);
    sem_post(&answered);
    pause();
    return unused;
}

int
main(void)
{
    pthread_t other;
    sigset_t set;
    void *result;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGUSR1, note);
#ifdef EVENTFD
    ends[0] = ends[1] = eventfd(0, 0);
#else
    if (pipe(ends))
        return 1;
#endif
    if (pthread_create(&other, NULL, answer, NULL))
        return 1;
    for (volatile int i = 0; i < 2000; i++) {
    }
    if (write(ends[1], "abcdefgh", 8) != 8 || wait_for(&answered, 20) != -1)
        return 2;
    kill(getpid(), SIGTERM);
    if (wait_for(&answered, 60000))
        return 3;
    usleep(20000);
    pthread_kill(other, SIGUSR1);
    usleep(20000);
    sem_post(&asked);
    sem_wait(&answered);
    usleep(20000);
    pthread_cancel(other);
    pthread_join(other, &result);
    SHOW(result == PTHREAD_CANCELED);
    return 0;
}
