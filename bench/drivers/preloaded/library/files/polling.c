/* poll, select and epoll. The kernel still says what is ready; only the waiting is ours. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include "bench/drivers/preloaded/library/base/clock.h"
#include "bench/drivers/preloaded/library/base/descriptors.h"
#include "bench/drivers/preloaded/library/base/stdin.h"
#include "bench/drivers/preloaded/library/base/wait.h"
#include "bench/drivers/preloaded/library/sockets/conditions.h"

static const struct timespec no_time;

/* epoll does not say what it holds, so remember whether this process put anything foreign in. */
static bool epoll_looks_outside, epoll_holds_stdin;

static struct wait polling_until(int64_t deadline_ns, const sigset_t *mask)
{
    return (struct wait){ .deadline_ns = deadline_ns,
                          .wakes = WAKE_NETWORK | WAKE_FILES,
                          .interruption = INTERRUPT_ALWAYS,
                          .mask = mask };
}

static bool will_block(const struct wait *wait)
{
    return !wait->begun && wait->deadline_ns > here.state->scheduler.now_ns;
}

static int result_of(int end)
{
    return end == EINTR ? failure(EINTR) : 0;
}

/* A client library's wait for its server. The answer is no input of the game's, and takes no time.
 */
static bool service_answered(struct pollfd *fd, const struct timespec *length)
{
    if (length || descriptor_kind(fd->fd) != DESCRIPTOR_SERVICE)
        return false;
    descriptor_await_answer(fd->fd, fd->events, DESCRIPTOR_SERVICE);
    return REAL(poll)(fd, 1, 0) > 0;
}

static int poll_now(struct pollfd *fds, nfds_t count)
{
    uint64_t reading = 0;
    bool only_reading = count > 0;
    for (nfds_t i = 0; i < count && only_reading; i++) {
        only_reading = (unsigned)fds[i].fd < QUIET_DESCRIPTORS && fds[i].events == POLLIN;
        reading |= UINT64_C(1) << (unsigned)fds[i].fd % QUIET_DESCRIPTORS;
        fds[i].revents = 0;
    }
    if (only_reading && !(reading & ~descriptors_quiet()))
        return 0;
    int ready = conditions_amend_poll(fds, count, REAL(poll)(fds, count, 0));
    for (nfds_t i = 0; ready > 0 && i < count; i++) {
        if (fds[i].fd == STDIN_FILENO && fds[i].revents)
            stdin_note_ready();
    }
    if (ready == 0 && only_reading)
        descriptors_note_unreadable(reading);
    return ready;
}

static int poll_freely(struct pollfd *fds, nfds_t count, const struct timespec *length,
                       const sigset_t *mask)
{
    int ready =
        conditions_exist() ? conditions_amend_poll(fds, count, REAL(poll)(fds, count, 0)) : 0;
    return ready > 0 ? ready
                     : conditions_amend_poll(fds, count, REAL(ppoll)(fds, count, length, mask));
}

WRAP(int, ppoll, struct pollfd *fds, nfds_t count, const struct timespec *length,
     const sigset_t *mask)
{
    if (!scheduled() || (length && !timespec_is_valid(length)))
        return poll_freely(fds, count, length, mask);
    if (count == 1 && service_answered(fds, length))
        return 1;
    struct wait wait = polling_until(deadline_after(length), mask);
    for (;;) {
        int ready = poll_now(fds, count);
        if (ready != 0)
            return ready;
        for (nfds_t i = 0; will_block(&wait) && i < count; i++)
            wait.outside |= descriptor_leads_outside(fds[i].fd);
        wait.outside |= epoll_looks_outside;
        int end = wait_more(&wait);
        if (end != 0)
            return result_of(end);
    }
}

WRAP(int, poll, struct pollfd *fds, nfds_t count, int length_ms)
{
    struct timespec length = timespec_of(length_ms * NS_PER_MS);
    return wrapped_ppoll(fds, count, length_ms < 0 ? NULL : &length, NULL);
}
ALIAS(__poll, poll);

WRAP(int, __poll_chk, struct pollfd *fds, nfds_t count, int length_ms, size_t room)
{
    check_room(count, room / sizeof *fds);
    return wrapped_poll(fds, count, length_ms);
}

WRAP(int, __ppoll_chk, struct pollfd *fds, nfds_t count, const struct timespec *length,
     const sigset_t *mask, size_t room)
{
    check_room(count, room / sizeof *fds);
    return wrapped_ppoll(fds, count, length, mask);
}

static bool set_looks_outside(const unsigned long *words, int count)
{
    for (int fd = 0; fd < count; fd++) {
        if (words[fd / NFDBITS] >> fd % NFDBITS & 1 && descriptor_leads_outside(fd))
            return true;
    }
    return false;
}

/* Of a set that has fewer than NFDBITS. */
static uint64_t members_of(const fd_set *set, int count)
{
    return set ? (uint64_t)set->fds_bits[0] & ((UINT64_C(1) << count) - 1) : 0;
}

static int select_now(int count, fd_set *sets[3])
{
    bool only_reading = sets[0] && count > 0 && count < NFDBITS && !members_of(sets[1], count) &&
                        !members_of(sets[2], count);
    uint64_t reading = only_reading ? members_of(sets[0], count) : 0;
    if (only_reading && !(reading & ~descriptors_quiet())) {
        for (int i = 0; i < 3; i++) {
            if (sets[i])
                sets[i]->fds_bits[0] = 0;
        }
        return 0;
    }
    int ready = REAL(pselect)(count, sets[0], sets[1], sets[2], &no_time, NULL);
    if (ready > 0 && sets[0] && FD_ISSET(STDIN_FILENO, sets[0]))
        stdin_note_ready();
    if (ready == 0)
        descriptors_note_unreadable(reading);
    return ready;
}

/* The sets may be longer or shorter than an fd_set. */
static int select_until(int count, fd_set *sets[3], struct wait wait)
{
    size_t words = ((size_t)count + NFDBITS - 1) / NFDBITS;
    unsigned long asked[3][words + 1];
    for (int i = 0; i < 3; i++) {
        if (sets[i])
            memcpy(asked[i], sets[i], words * sizeof(long));
    }
    for (;;) {
        int ready = select_now(count, sets);
        if (ready != 0)
            return ready;
        for (int i = 0; will_block(&wait) && i < 3; i++)
            wait.outside |= sets[i] && set_looks_outside(asked[i], count);
        int end = wait_more(&wait);
        for (int i = 0; end != ETIMEDOUT && i < 3; i++) {
            if (sets[i])
                memcpy(sets[i], asked[i], words * sizeof(long));
        }
        if (end != 0)
            return result_of(end);
    }
}

/* Programs pass the size of the descriptor table, which may be far more than their sets hold. */
static int descriptors_to_select(int count)
{
    if (count <= FD_SETSIZE)
        return count;
    return descriptor_kind(count - 1) == DESCRIPTOR_FILE ? FD_SETSIZE : count;
}

WRAP(int, pselect, int count, fd_set *reading, fd_set *writing, fd_set *unusual,
     const struct timespec *length, const sigset_t *mask)
{
    if (!scheduled() || count < 0 || (length && !timespec_is_valid(length)))
        return REAL(pselect)(count, reading, writing, unusual, length, mask);
    return select_until(descriptors_to_select(count), (fd_set *[]){ reading, writing, unusual },
                        polling_until(deadline_after(length), mask));
}

WRAP(int, select, int count, fd_set *reading, fd_set *writing, fd_set *unusual,
     struct timeval *length)
{
    if (!scheduled() || count < 0 || (length && (length->tv_sec < 0 || length->tv_usec < 0)))
        return REAL(select)(count, reading, writing, unusual, length);
    int64_t deadline_ns = deadline_in(length ? timeval_ns(length) : TIME_NEVER);
    int ready =
        select_until(descriptors_to_select(count), (fd_set *[]){ reading, writing, unusual },
                     polling_until(deadline_ns, NULL));
    if (length && deadline_ns != TIME_NEVER)
        *length = timeval_of(clock_left_ns(deadline_ns));
    return ready;
}
ALIAS(__select, select);

WRAP(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event *event)
{
    int result = REAL(epoll_ctl)(epoll, operation, fd, event);
    if (result == 0 && operation == EPOLL_CTL_ADD && scheduled())
        epoll_looks_outside |= descriptor_is_outside(descriptor_kind(fd));
    if (result == 0 && operation != EPOLL_CTL_DEL)
        conditions_watch(epoll, fd, event);
    if (result == 0 && fd == STDIN_FILENO)
        epoll_holds_stdin = operation != EPOLL_CTL_DEL;
    return result;
}

static int epoll_until(int epoll, struct epoll_event *events, int room, struct wait wait)
{
    for (;;) {
        int ready = conditions_amend_epoll(epoll, events, REAL(epoll_wait)(epoll, events, room, 0));
        if (ready > 0 && epoll_holds_stdin && descriptor_is_ready(STDIN_FILENO, POLLIN))
            stdin_note_ready();
        if (ready != 0)
            return ready;
        wait.outside = epoll_looks_outside;
        int end = wait_more(&wait);
        if (end != 0)
            return result_of(end);
    }
}

WRAP(int, epoll_pwait, int epoll, struct epoll_event *events, int room, int length_ms,
     const sigset_t *mask)
{
    if (!scheduled())
        return conditions_amend_epoll(epoll, events,
                                      REAL(epoll_pwait)(epoll, events, room, length_ms, mask));
    return epoll_until(epoll, events, room, polling_until(deadline_after_ms(length_ms), mask));
}

WRAP(int, epoll_wait, int epoll, struct epoll_event *events, int room, int length_ms)
{
    return wrapped_epoll_pwait(epoll, events, room, length_ms, NULL);
}

WRAP(int, epoll_pwait2, int epoll, struct epoll_event *events, int room,
     const struct timespec *length, const sigset_t *mask)
{
    if (!scheduled() || (length && !timespec_is_valid(length)))
        return conditions_amend_epoll(
            epoll, events,
            (int)kernel_call(SYS_epoll_pwait2, epoll, events, room, length, mask, NSIG / 8));
    return epoll_until(epoll, events, room, polling_until(deadline_after(length), mask));
}
