/*
 * Waits in each way that libc offers, and prints "NAME SECONDS" for each, by the monotonic clock.
 * Every wait is for WAIT_S: to its timeout, or until another thread or process acts then.
 * It is built fortified, so that it calls the __*_chk functions too.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { WAIT_S = 2, WAIT_MS = WAIT_S * 1000 };

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition))
#define MEASURE(name, ...) \
    do { \
        double start_ = seconds(CLOCK_MONOTONIC); \
        __VA_ARGS__; \
        printf("%s %.6f\n", name, seconds(CLOCK_MONOTONIC) - start_); \
    } while (0)

static const struct timespec length = { WAIT_S, 0 };
static volatile size_t one = 1; /* unknown to the compiler, which so keeps the checked calls */
static int udp, ends[2];
static struct sockaddr_in own = { .sin_family = AF_INET };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static _Atomic int flag;

static _Noreturn void give_up(const char *what)
{
    perror(what);
    exit(1);
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static const struct timespec *deadline(clockid_t clock)
{
    static struct timespec moment;
    clock_gettime(clock, &moment);
    moment.tv_sec += WAIT_S;
    return &moment;
}

/* Ends every kind of wait that another thread can end. */
static void *act_later(void *unused)
{
    pthread_rwlock_wrlock(&rwlock);
    flockfile(stdin);
    flag = 0;
    pthread_barrier_wait(&barrier);
    sleep(WAIT_S);
    pthread_rwlock_unlock(&rwlock);
    pthread_mutex_lock(&mutex);
    flag = 1;
    pthread_cond_broadcast(&condition);
    pthread_mutex_unlock(&mutex);
    funlockfile(stdin);
    syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    sem_post(&semaphore);
    CHECK(write(ends[1], "\n", 1) == 1);
    sendto(udp, "x", 1, 0, (struct sockaddr *)&own, sizeof own);
    return unused;
}

static pthread_t start_helper(void)
{
    pthread_t thread;
    CHECK(pipe(ends) == 0 && sem_init(&semaphore, 0, 0) == 0);
    CHECK(pthread_create(&thread, NULL, act_later, NULL) == 0);
    pthread_barrier_wait(&barrier);
    return thread;
}

static void end_helper(pthread_t thread)
{
    char byte;
    pthread_join(thread, NULL);
    recv(udp, &byte, 1, MSG_DONTWAIT);
    close(ends[0]);
    close(ends[1]);
}

#define HELPED(name, ...) \
    MEASURE(name, pthread_t helper = start_helper(); __VA_ARGS__; CHECK(flag == 1); \
            end_helper(helper))

static void on_signal(int number)
{
    flag = number;
}

static void sleeps(void)
{
    MEASURE("sleep", sleep(WAIT_S));
    MEASURE("usleep", usleep(WAIT_MS * 1000));
    MEASURE("nanosleep", nanosleep(&length, NULL));
    MEASURE("clock_nanosleep",
            clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, deadline(CLOCK_REALTIME), NULL));
    MEASURE("thrd_sleep", CHECK(thrd_sleep(&length, NULL) == 0));
    struct sysinfo before, after;
    MEASURE("uptime", sysinfo(&before); sleep(WAIT_S); sysinfo(&after);
            CHECK(after.uptime == before.uptime + WAIT_S));
}

static void polls(void)
{
    struct pollfd fds[1] = { { udp, POLLIN, 0 } };
    fd_set set;
    struct epoll_event event = { .events = EPOLLIN };
    int epoll = epoll_create1(0);
    char byte;
    epoll_ctl(epoll, EPOLL_CTL_ADD, udp, &event);
    FD_ZERO(&set);
    MEASURE("poll", CHECK(poll(fds, one, WAIT_MS) == 0));
    MEASURE("ppoll", CHECK(ppoll(fds, one, &length, NULL) == 0));
    MEASURE("select", FD_SET(udp, &set);
            CHECK(select(udp + 1, &set, NULL, NULL, &(struct timeval){ WAIT_S, 0 }) == 0));
    MEASURE("pselect", FD_SET(udp, &set);
            CHECK(pselect(udp + 1, &set, NULL, NULL, &length, NULL) == 0));
    MEASURE("epoll_wait", CHECK(epoll_wait(epoll, &event, 1, WAIT_MS) == 0));
    MEASURE("epoll_pwait", CHECK(epoll_pwait(epoll, &event, 1, WAIT_MS, NULL) == 0));
    HELPED("poll_ready", CHECK(poll(fds, one, -1) == 1 && fds[0].revents == POLLIN));
    HELPED("select_ready", FD_SET(udp, &set); CHECK(select(udp + 1, &set, NULL, NULL, NULL) == 1));
    HELPED("epoll_ready", CHECK(epoll_wait(epoll, &event, 1, -1) == 1));
    HELPED("recv", CHECK(recv(udp, &byte, one, 0) == 1));
    HELPED("recvfrom", CHECK(recvfrom(udp, &byte, one, 0, NULL, NULL) == 1));
    HELPED("read_socket", CHECK(read(udp, &byte, one) == 1));
    HELPED("read_pipe", CHECK(read(ends[0], &byte, one) == 1));
    HELPED("fgetc", FILE *stream = fdopen(dup(ends[0]), "r"); CHECK(fgetc(stream) == '\n');
           fclose(stream));
    setsockopt(udp, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ WAIT_S, 0 },
               sizeof(struct timeval));
    MEASURE("SO_RCVTIMEO", CHECK(recv(udp, &byte, one, 0) < 0 && errno == EAGAIN));
}

static void timers(void)
{
    struct itimerspec quarters = { { 0, WAIT_MS * 250000 }, { 0, WAIT_MS * 250000 } };
    int fd = timerfd_create(CLOCK_MONOTONIC, 0), number;
    uint64_t count;
    MEASURE("timerfd", timerfd_settime(fd, 0, &quarters, NULL);
            CHECK(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) == 1); usleep(WAIT_MS * 500);
            CHECK(read(fd, &count, sizeof count) == sizeof count && count == 3);
            CHECK(read(fd, &count, sizeof count) == sizeof count && count == 1));
    close(fd);

    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_signal }, NULL);
    MEASURE("alarm", alarm(WAIT_S); CHECK(pause() < 0 && flag == SIGALRM));
    MEASURE("setitimer",
            setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { WAIT_S, 0 } }, NULL);
            CHECK(sleep(WAIT_S + 5) == 5));
    sigset_t set;
    timer_t timer;
    struct signalfd_siginfo info;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    MEASURE("timer_create",
            timer_settime(timer, 0, &(struct itimerspec){ .it_value = length }, NULL);
            sigwait(&set, &number));
    MEASURE("sigtimedwait", CHECK(sigtimedwait(&set, NULL, &length) < 0 && errno == EAGAIN));
    MEASURE("signalfd", alarm(WAIT_S); CHECK(read(signalfd(-1, &set, 0), &info, sizeof info) > 0));
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static int sleep_once(void *unused)
{
    (void)unused;
    return (int)sleep(WAIT_S);
}

static void threads(void)
{
    pthread_condattr_t attributes;
    pthread_cond_t monotonic;
    pthread_t thread;
    thrd_t c11_thread;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monotonic, &attributes);
    pthread_mutex_lock(&mutex);
    MEASURE("cond_timedwait", CHECK(pthread_cond_timedwait(&condition, &mutex,
                                                           deadline(CLOCK_REALTIME)) == ETIMEDOUT));
    MEASURE(
        "cond_monotonic",
        CHECK(pthread_cond_timedwait(&monotonic, &mutex, deadline(CLOCK_MONOTONIC)) == ETIMEDOUT));
    MEASURE("cond_clockwait",
            pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)));
    MEASURE("mutex_timedlock",
            CHECK(pthread_mutex_timedlock(&mutex, deadline(CLOCK_REALTIME)) == ETIMEDOUT));
    HELPED("cond_wait", pthread_cond_wait(&condition, &mutex));
    pthread_mutex_unlock(&mutex);
    sem_init(&semaphore, 0, 0);
    MEASURE("sem_timedwait", CHECK(sem_timedwait(&semaphore, deadline(CLOCK_REALTIME)) < 0));
    HELPED("sem_wait", sem_wait(&semaphore));
    HELPED("rwlock", pthread_rwlock_rdlock(&rwlock); pthread_rwlock_unlock(&rwlock); sched_yield());
    HELPED("flockfile", flockfile(stdin); funlockfile(stdin));
    HELPED("futex", syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0));
    MEASURE("thrd_join", CHECK(thrd_create(&c11_thread, sleep_once, NULL) == thrd_success);
            thrd_join(c11_thread, NULL));
    MEASURE("cancel", pthread_create(&thread, NULL, sleep_for_ever, NULL);
            CHECK(pthread_timedjoin_np(thread, NULL, deadline(CLOCK_REALTIME)) == ETIMEDOUT);
            pthread_cancel(thread); pthread_join(thread, NULL));
}

static void spins(void)
{
    char byte;
    int waiting = 0;
    MEASURE("spin_clock", while (seconds(CLOCK_MONOTONIC) < start_ + WAIT_S) continue);
    MEASURE("spin_cpu_clock", clock_t end = clock() + WAIT_S * CLOCKS_PER_SEC;
            while (clock() < end) continue);
    HELPED("spin_yield", while (!flag) sched_yield());
    HELPED("spin_recv", while (recv(udp, &byte, one, MSG_DONTWAIT) < 0) continue);
    HELPED("spin_poll", while (poll(&(struct pollfd){ udp, POLLIN, 0 }, 1, 0) == 0) continue);
    HELPED("spin_fionread", while (ioctl(udp, FIONREAD, &waiting) == 0 && !waiting) continue);
    HELPED("spin_trywait", while (sem_trywait(&semaphore) != 0) continue);
    HELPED("spin_lock", while (pthread_mutex_lock(&mutex) == 0 &&
                               pthread_mutex_unlock(&mutex) == 0 && !flag) continue);
}

static pid_t start_child(unsigned length_s)
{
    pid_t child = fork();
    if (child == 0)
        _exit((int)sleep(length_s));
    return child;
}

static void processes(void)
{
    char line[8];
    pid_t child;
    int status;
    MEASURE("waitpid", CHECK(waitpid(start_child(WAIT_S), &status, 0) > 0 && status == 0));
    MEASURE("kill", child = start_child(100); sleep(WAIT_S); kill(child, SIGKILL);
            CHECK(wait(&status) == child && WTERMSIG(status) == SIGKILL));
    MEASURE("terminate", child = start_child(100); sleep(WAIT_S); kill(child, SIGTERM);
            CHECK(wait(&status) == child && WTERMSIG(status) == SIGTERM));
    MEASURE("system", CHECK(system("sleep 2") == 0));
    MEASURE("popen", FILE *shell = popen("sleep 1; echo hi; sleep 1", "r");
            CHECK(fgets(line, sizeof line, shell) && pclose(shell) == 0));
    MEASURE("posix_spawn",
            CHECK(posix_spawnp(&child, "sleep", NULL, NULL, (char *[]){ "sleep", "2", NULL },
                               (char *[]){ NULL }) == 0);
            waitid(P_PID, (id_t)child, &(siginfo_t){ 0 }, WEXITED));
    MEASURE("flock", int held = open(".", O_RDONLY); flock(held, LOCK_EX); start_child(WAIT_S);
            close(held); flock(open(".", O_RDONLY), LOCK_EX));
}

/* Each queue is removed as soon as it can be, since it would outlast the process. */
static void queues(void)
{
    struct {
        long type;
        char byte;
    } message = { 1, 'x' };
    int set = semget(IPC_PRIVATE, 1, 0600), queue = msgget(IPC_PRIVATE, 0600);
    MEASURE("semtimedop", semtimedop(set, &(struct sembuf){ .sem_op = -1 }, 1, &length));
    semctl(set, 0, IPC_RMID);
    if (fork() == 0)
        _exit((int)sleep(WAIT_S) + msgsnd(queue, &message, 1, 0));
    MEASURE("msgrcv", ssize_t got = msgrcv(queue, &message, 1, 0, 0); msgctl(queue, IPC_RMID, NULL);
            CHECK(got == 1));

    mqd_t posix = mq_open("/lagbench-waits", O_CREAT | O_EXCL | O_RDWR, 0600,
                          &(struct mq_attr){ .mq_maxmsg = 1, .mq_msgsize = 1 });
    if (posix < 0) /* not every kernel has them */
        return;
    mq_unlink("/lagbench-waits");
    MEASURE("mq_timedreceive",
            mq_timedreceive(posix, &message.byte, 1, NULL, deadline(CLOCK_REALTIME)));
    MEASURE("mq_timedsend", CHECK(mq_send(posix, "x", 1, 0) == 0);
            mq_timedsend(posix, "x", 1, 0, deadline(CLOCK_REALTIME)));
}

int main(void)
{
    udp = socket(AF_INET, SOCK_DGRAM, 0);
    own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    CHECK(bind(udp, (struct sockaddr *)&own, sizeof own) == 0);
    getsockname(udp, (struct sockaddr *)&own, &(socklen_t){ sizeof own });
    pthread_barrier_init(&barrier, NULL, 2);
    setvbuf(stdout, NULL, _IOLBF, 0);
    sleeps();
    polls();
    timers();
    threads();
    spins();
    processes();
    queues();
    return 0;
}
