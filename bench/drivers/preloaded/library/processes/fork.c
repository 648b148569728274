/* Forking, exiting, and waiting for children. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/drivers/preloaded/library/base/hooks.h"
#include "bench/drivers/preloaded/library/base/outbox.h"
#include "bench/drivers/preloaded/library/base/pids.h"
#include "bench/drivers/preloaded/library/base/wait.h"

/* About what starting a program takes. */
#define FORK_NS NS_PER_MS

/* The task of the child that this thread is forking. */
static _Thread_local struct task *reserved_child;

struct task *process_reserve(void)
{
    struct task *task = scheduler_add_task(&here.state->scheduler);
    if (!task)
        outbox_refuse("has more than %d threads and processes at once", LIMIT_PEER_THREADS);
    return task;
}

struct task *process_reserve_child(void)
{
    wait_spin_for(FORK_NS);
    scheduler_block_signals(&here.state->scheduler);
    for (uint32_t i = 0; i < here.state->scheduler.task_count; i++)
        here.state->scheduler.tasks[i].is_parent |= here.state->scheduler.tasks[i].pid == self->pid;
    return process_reserve();
}

void process_await_start(struct task *task, pid_t pid)
{
    int saved_errno = errno;
    bool lives = pid > 0;
    task->pid = pid;
    if (lives && pid != self->pid)
        pid_register(pid);
    self->outside = true;
    while (lives && !task->arrived)
        lives = kernel_await(&task->arrived, 0, 10 * NS_PER_MS) || !process_is_gone(pid);
    self->outside = false;
    if (!lives)
        scheduler_remove_task(task);
    errno = saved_errno;
}

void become_unscheduled(void)
{
    self = NULL;
    here.shared->had_unscheduled = true;
    here.state->scheduler.unscheduled++;
    outbox_warn("started %s in a way that lagbench cannot follow: that process keeps real time, "
                "and the run may not repeat",
                program_invocation_short_name);
}

void fork_child_begins(void)
{
    if (!self)
        return;
    if (!reserved_child) {
        become_unscheduled();
        return;
    }
    self = reserved_child;
    reserved_child = NULL;
    self->pid = self->tid = own_pid();
    self->thread = (uintptr_t)pthread_self();
    timers_after_fork();
    arrive_and_wait();
    here.born_ns = here.state->scheduler.now_ns;
    here.reader = ++here.state->processes.readers;
}

WRAP(pid_t, fork, void)
{
    if (!scheduled())
        return REAL(fork)();
    struct task *child = process_reserve_child();
    reserved_child = child;
    pid_t pid = REAL(fork)();
    reserved_child = NULL;
    if (pid != 0)
        process_await_start(child, pid);
    return pid_shown(pid);
}
/* A child that borrowed its parent's memory could not wait for its turn. */
ALIAS(vfork, fork);
ALIAS(__vfork, fork);
ALIAS(_Fork, fork);

WRAP(int, daemon, int keep_folder, int keep_files)
{
    if (!scheduled())
        return REAL(daemon)(keep_folder, keep_files);
    pid_t pid = wrapped_fork();
    if (pid > 0)
        _exit(0);
    if (pid < 0 || setsid() < 0 || (!keep_folder && chdir("/") != 0))
        return -1;
    int null = keep_files ? -1 : open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
    return 0;
}

/* The process keeps the turn to its end, which only the driver can see. */
__attribute__((destructor)) void announce_exit(void)
{
    if (!scheduled() || self->pid != own_pid())
        return;
    self->exiting = true;
    driver_wake(here.shared);
}

WRAP(void, _exit, int status)
{
    announce_exit();
    REAL(_exit)(status);
}
ALIAS(_Exit, _exit);

static struct wait child_wait(int options)
{
    return (struct wait){ .deadline_ns = options & WNOHANG ? 0 : TIME_NEVER,
                          .interruption = INTERRUPT_UNLESS_RESTART,
                          .outside = here.state->scheduler.unscheduled > 0 };
}

WRAP(pid_t, wait4, pid_t which, int *status, int options, struct rusage *usage)
{
    which = pid_real(which);
    if (!scheduled())
        return pid_shown(REAL(wait4)(which, status, options, usage));
    struct wait wait = child_wait(options);
    /* A child's end comes before the SIGCHLD that tells of it. */
    for (int end = 0;; end = wait_more(&wait)) {
        pid_t pid = REAL(wait4)(which, status, options | WNOHANG, usage);
        if (pid > 0 && usage)
            *usage = (struct rusage){ 0 };
        if (pid != 0 || end == ETIMEDOUT)
            return pid_shown(pid);
        if (end == EINTR)
            return failure(EINTR);
    }
}

WRAP(pid_t, wait3, int *status, int options, struct rusage *usage)
{
    return wrapped_wait4(-1, status, options, usage);
}

WRAP(pid_t, waitpid, pid_t which, int *status, int options)
{
    return wrapped_wait4(which, status, options, NULL);
}

WRAP(pid_t, wait, int *status)
{
    return wrapped_wait4(-1, status, 0, NULL);
}

WRAP(int, waitid, idtype_t type, id_t id, siginfo_t *info, int options)
{
    id = (id_t)pid_real((pid_t)id);
    if (!scheduled())
        return REAL(waitid)(type, id, info, options);
    siginfo_t unused;
    info = info ? info : &unused;
    struct wait wait = child_wait(options);
    for (int end = 0;; end = wait_more(&wait)) {
        info->si_pid = 0;
        int result = REAL(waitid)(type, id, info, options | WNOHANG);
        info->si_pid = pid_shown(info->si_pid);
        if (result != 0 || info->si_pid != 0 || end == ETIMEDOUT)
            return result;
        if (end == EINTR)
            return failure(EINTR);
    }
}
