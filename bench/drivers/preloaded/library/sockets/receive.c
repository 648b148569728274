/* Receiving. Each message from the driver is a struct arrival_header and then the payload. */
#include <poll.h>

#include "bench/drivers/preloaded/library/base/clock.h"
#include "bench/drivers/preloaded/library/base/descriptors.h"
#include "bench/drivers/preloaded/library/base/wait.h"
#include "bench/drivers/preloaded/library/sockets/ancillary.h"
#include "bench/drivers/preloaded/library/sockets/conditions.h"
#include "bench/drivers/preloaded/library/sockets/tcp.h"

/* The size of the next message, with its header. It may be a marker. */
static ssize_t take_message(int fd, struct arrival_header *arrival, struct msghdr *message,
                            int flags)
{
    struct iovec parts[message->msg_iovlen + 1];
    parts[0] = (struct iovec){ arrival, sizeof *arrival };
    for (size_t i = 0; i < message->msg_iovlen; i++)
        parts[i + 1] = message->msg_iov[i];
    struct msghdr whole = { .msg_iov = parts, .msg_iovlen = message->msg_iovlen + 1 };
    ssize_t size = REAL(recvmsg)(fd, &whole, flags & (MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC));
    if (size >= 0)
        message->msg_flags = whole.msg_flags & MSG_TRUNC;
    return size;
}

static ssize_t end_of_file(struct msghdr *message)
{
    message->msg_flags = 0;
    message->msg_namelen = 0;
    message->msg_controllen = 0;
    return 0;
}

/* Games read until there is no more. While a peer has the turn, nothing reaches its sockets. */
static bool is_surely_empty(const struct virtual_socket *socket)
{
    return self && socket->queued_bytes == 0 && socket->markers == 0 && !socket->shut_for_reading;
}

static ssize_t take_datagram(int fd, struct virtual_socket *socket, struct msghdr *message,
                             int flags)
{
    for (;;) {
        int error = conditions_take_error(fd, socket);
        /* A marker that is alone stays, or an edge-triggered epoll would never rest. */
        if (error != 0 || (socket->queued_bytes == 0 && socket_conditions(socket)))
            return failure(error ? error : EAGAIN);
        if (is_surely_empty(socket))
            return failure(EAGAIN);
        struct arrival_header arrival;
        ssize_t size = take_message(fd, &arrival, message, flags);
        if (size <= 0)
            return size < 0 ? -1 : end_of_file(message);
        if (arrival.cost == 0) {
            if (flags & MSG_PEEK)
                REAL(recv)(fd, NULL, 0, MSG_DONTWAIT);
            socket->markers--;
            conditions_show(fd, socket);
            continue;
        }
        if (!(flags & MSG_PEEK))
            socket->queued_bytes -= arrival.cost;
        socket->last_read_ns = arrival.at_ns + 1;
        conditions_show(fd, socket);
        ancillary_describe(socket, &arrival, message);
        return size - (ssize_t)sizeof arrival;
    }
}

static ssize_t take_error(int fd, struct virtual_socket *socket, struct msghdr *message)
{
    struct peer_sockets *sockets = &here.state->sockets;
    struct queued_error *error = socket_error_first(sockets, socket);
    if (!error) {
        if (scheduled())
            wait_spin();
        return failure(EAGAIN);
    }
    size_t done = 0;
    for (size_t i = 0; i < message->msg_iovlen && done < error->size; i++) {
        const struct iovec *part = &message->msg_iov[i];
        size_t count = part->iov_len < error->size - done ? part->iov_len : error->size - done;
        memcpy(part->iov_base, error->quoted + done, count);
        done += count;
    }
    message->msg_flags = MSG_ERRQUEUE | (done < error->size ? MSG_TRUNC : 0);
    ancillary_describe_error(socket, error, message);
    bool from_icmp = error->head.icmp_type;
    socket_error_remove(socket, error);
    const struct queued_error *next = socket_error_first(sockets, socket);
    if (next ? next->head.icmp_type : from_icmp)
        socket->error = next ? next->number : 0;
    conditions_show(fd, socket);
    return (ssize_t)done;
}

/* On the real clock the kernel does the waiting, but for while a marker is in the way. */
static ssize_t receive_freely(int fd, struct virtual_socket *socket, struct msghdr *message,
                              int flags)
{
    int64_t start_ns = clock_last_ns(), timeout_ns = socket->receive_timeout_ns;
    for (;;) {
        ssize_t size = take_datagram(fd, socket, message, flags);
        if (size >= 0 || errno != EAGAIN || !socket_conditions(socket) || (flags & MSG_DONTWAIT) ||
            !descriptor_blocks(fd))
            return size;
        if (socket->shut_for_reading)
            return end_of_file(message);
        if (timeout_ns && clock_last_ns() - start_ns >= timeout_ns)
            return failure(EAGAIN);
        kernel_sleep(NS_PER_MS);
    }
}

static ssize_t receive_datagram(int fd, struct virtual_socket *socket, struct msghdr *message,
                                int flags)
{
    if (message->msg_iovlen >= IOV_MAX)
        return failure(EMSGSIZE);
    if (flags & MSG_ERRQUEUE)
        return take_error(fd, socket, message);
    if (!scheduled())
        return receive_freely(fd, socket, message, flags);

    int64_t timeout_ns = socket->receive_timeout_ns;
    struct wait wait = { .deadline_ns = deadline_in(timeout_ns ? timeout_ns : TIME_NEVER),
                         .wakes = WAKE_NETWORK,
                         .interruption = timeout_ns ? INTERRUPT_ALWAYS : INTERRUPT_UNLESS_RESTART };
    for (;;) {
        ssize_t size = take_datagram(fd, socket, message, flags | MSG_DONTWAIT);
        if (size >= 0 || errno != EAGAIN)
            return size;
        if (!wait.begun && ((flags & MSG_DONTWAIT) || !descriptor_blocks(fd)))
            wait.deadline_ns = 0;
        else if (socket->shut_for_reading)
            return end_of_file(message);
        int end = wait_more(&wait);
        if (end != 0)
            return failure(end == ETIMEDOUT ? EAGAIN : end);
    }
}

static ssize_t receive_some(int fd, struct msghdr *message, int flags)
{
    int error = descriptor_await(fd, POLLIN, descriptor_kind(fd), !(flags & MSG_DONTWAIT));
    return error ? failure(error) : REAL(recvmsg)(fd, message, flags | MSG_DONTWAIT);
}

static bool is_stream(int fd)
{
    int type = 0;
    REAL(getsockopt)(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
    return type == SOCK_STREAM;
}

static ssize_t receive_in_turn(int fd, struct msghdr *message, int flags)
{
    ssize_t done = receive_some(fd, message, flags);
    if (done <= 0 || (flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL ||
        message->msg_iovlen != 1 || !is_stream(fd))
        return done;
    const struct iovec *whole = message->msg_iov;
    for (ssize_t more = 1; more > 0 && (size_t)done<whole->iov_len; done += more> 0 ? more : 0) {
        struct iovec rest = { (char *)whole->iov_base + done, whole->iov_len - (size_t)done };
        more = receive_some(fd, &(struct msghdr){ .msg_iov = &rest, .msg_iovlen = 1 }, flags);
    }
    return done;
}

WRAP(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
    struct virtual_socket *socket = socket_of(fd);
    if (socket)
        return socket->stream ? tcp_socket_receive(fd, socket, message, flags)
                              : receive_datagram(fd, socket, message, flags);
    return scheduled() ? receive_in_turn(fd, message, flags) : REAL(recvmsg)(fd, message, flags);
}

WRAP(ssize_t, recvfrom, int fd, void *bytes, size_t size, int flags, void *address,
     socklen_t *address_size)
{
    struct iovec part = { bytes, size };
    struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
    if (address && address_size) {
        message.msg_name = address;
        message.msg_namelen = *address_size;
    }
    ssize_t received = wrapped_recvmsg(fd, &message, flags);
    if (received >= 0 && address && address_size)
        *address_size = message.msg_namelen;
    return received;
}

WRAP(ssize_t, recv, int fd, void *bytes, size_t size, int flags)
{
    return wrapped_recvfrom(fd, bytes, size, flags, NULL, NULL);
}

WRAP(ssize_t, __recv_chk, int fd, void *bytes, size_t size, size_t room, int flags)
{
    check_room(size, room);
    return wrapped_recv(fd, bytes, size, flags);
}

WRAP(ssize_t, __recvfrom_chk, int fd, void *bytes, size_t size, size_t room, int flags,
     void *address, socklen_t *address_size)
{
    check_room(size, room);
    return wrapped_recvfrom(fd, bytes, size, flags, address, address_size);
}

/* An error after the first datagram is for the next call. */
static void keep_error(int fd)
{
    struct virtual_socket *socket = errno == EAGAIN || errno == EINTR ? NULL : socket_of(fd);
    if (!socket || socket->stream)
        return;
    socket->error = errno;
    conditions_show(fd, socket);
}

/* As in Linux, the timeout is looked at only after each datagram. */
WRAP(int, recvmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags,
     struct timespec *length)
{
    if (!attached())
        return REAL(recvmmsg)(fd, messages, count, flags, length);
    int64_t start_ns = clock_last_ns();
    for (unsigned i = 0; i < count; i++) {
        int waiting = i > 0 && (flags & MSG_WAITFORONE) ? MSG_DONTWAIT : 0;
        ssize_t size =
            wrapped_recvmsg(fd, &messages[i].msg_hdr, (flags & ~MSG_WAITFORONE) | waiting);
        if (size < 0 && i > 0)
            keep_error(fd);
        if (size < 0)
            return i > 0 ? (int)i : -1;
        messages[i].msg_len = (unsigned)size;
        if (length && clock_last_ns() - start_ns >= timespec_ns(length))
            return (int)i + 1;
    }
    return (int)count;
}
