#include "bench/drivers/namespaces/send_helper.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/os/process.h"
#include "bench/os/wall_clock.h"

#define LIFE_CHECK_NS (50 * NS_PER_MS)

/* Enough for the milliseconds in which either side may be waiting for a core. */
enum { BATCH_COUNT = 32 };

/* All of it is shared with the process. */
struct send_helper {
    sem_t to_send, sent;
    pid_t pid; /* 0 once it has died */
    int fd;
    unsigned given, taken_back;
    struct send_batch batches[BATCH_COUNT];
};

static _Noreturn void send_for_ever(struct send_helper *helper, pid_t driver)
{
    /* As each peer has: Linux shares the processor out by session, and Ctrl-C does not reach it. */
    setsid();
    process_follow_parent(driver, SIGKILL);
    process_rename("lagbench-send");
    descriptors_keep_only(&helper->fd, 1);
    for (unsigned next = 0;; next++) {
        while (sem_wait(&helper->to_send) != 0)
            continue;
        send_batch_send(&helper->batches[next % BATCH_COUNT], helper->fd);
        sem_post(&helper->sent);
    }
}

struct send_helper *send_helper_start(int fd)
{
    struct send_helper *helper =
        mmap(NULL, sizeof *helper, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (helper == MAP_FAILED)
        return NULL;
    sem_init(&helper->to_send, true, 0);
    sem_init(&helper->sent, true, 0);
    helper->fd = fd;
    pid_t driver = getpid(), pid = fork();
    if (pid == 0)
        send_for_ever(helper, driver);
    helper->pid = pid;
    if (pid > 0)
        return helper;
    send_helper_stop(helper);
    return NULL;
}

void send_helper_stop(struct send_helper *helper)
{
    if (!helper)
        return;
    if (helper->pid > 0) {
        kill(helper->pid, SIGKILL);
        process_reap(helper->pid);
    }
    munmap(helper, sizeof *helper);
}

struct send_batch *send_helper_next(struct send_helper *helper)
{
    return helper->given - helper->taken_back < BATCH_COUNT
               ? &helper->batches[helper->given % BATCH_COUNT]
               : NULL;
}

void send_helper_give(struct send_helper *helper)
{
    helper->given++;
    sem_post(&helper->to_send);
}

/* False if it has died. */
static bool await_batch(struct send_helper *helper)
{
    while (helper->pid) {
        int64_t limit_ns = wall_clock_ns() + LIFE_CHECK_NS;
        struct timespec limit = { limit_ns / NS_PER_S, limit_ns % NS_PER_S };
        if (sem_clockwait(&helper->sent, CLOCK_MONOTONIC, &limit) == 0)
            return true;
        if (waitpid(helper->pid, NULL, WNOHANG) != 0)
            helper->pid = 0;
    }
    return false;
}

struct send_batch *send_helper_take_back(struct send_helper *helper)
{
    if (helper->taken_back == helper->given)
        return NULL;
    struct send_batch *batch = &helper->batches[helper->taken_back++ % BATCH_COUNT];
    bool had_died = !helper->pid;
    /* The batch that it died in may have left in part, so that one is not sent again. */
    if (!await_batch(helper) && had_died)
        send_batch_send(batch, helper->fd);
    return batch;
}
