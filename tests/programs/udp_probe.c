/*
 * Numbered, timestamped datagrams, for measuring a path on one machine.
 *
 *   udp_probe send ADDRESS PORT COUNT RATE [SIZE]
 *   udp_probe flood ADDRESS PORT MS BURST         64 bytes each, BURST of them to a call
 *   udp_probe receive PORT QUIET_MS [IDEAL_MS]    until that long after the last datagram
 *
 * The receiver prints one line of names and values. A delay runs from just before the sender's
 * call to just after the receiver's; `error_ms` is its median distance from the ideal.
 */
#include <netdb.h>
#include <netinet/udp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

enum { BATCH = 64, USUAL_BYTES = 64, MOST_BYTES = 1472, MOST_SAMPLES = 1 << 20, FIRST_WAIT_S = 20 };

#define NS_PER_S INT64_C(1000000000)

struct stamp {
    int64_t number, sent_ns;
};

static int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int open_socket(const char *host, const char *port)
{
    struct addrinfo wanted = { .ai_socktype = SOCK_DGRAM, .ai_flags = AI_PASSIVE }, *found;
    wanted.ai_family = host ? AF_UNSPEC : AF_INET;
    if (getaddrinfo(host, port, &wanted, &found) != 0)
        return -1;
    int fd = socket(found->ai_family, SOCK_DGRAM, 0), buffer = 1 << 22;
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer);
    int failed = (host ? connect : bind)(fd, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return failed ? -1 : fd;
}

static int send_probes(int fd, int64_t count, int64_t rate, size_t size)
{
    char payload[MOST_BYTES] = "";
    prctl(PR_SET_TIMERSLACK, 1);
    int64_t start_ns = clock_ns(), sent = 0;
    for (; sent < count; sent++) {
        int64_t due_ns = start_ns + sent * NS_PER_S / rate;
        if (due_ns > clock_ns())
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){ due_ns / NS_PER_S, due_ns % NS_PER_S }, NULL);
        memcpy(payload, &(struct stamp){ sent, clock_ns() }, sizeof(struct stamp));
        send(fd, payload, size, 0);
    }
    printf("sent %lld\n", (long long)sent);
    return 0;
}

/* The kernel cuts a burst into datagrams, which is far quicker than a call for each. */
static int flood(int fd, int64_t ms, size_t burst)
{
    char payloads[BATCH][USUAL_BYTES] = { "" };
    if (burst > 1 && setsockopt(fd, SOL_UDP, UDP_SEGMENT, &(int){ USUAL_BYTES }, sizeof(int)) != 0)
        return 1;
    int64_t end_ns = clock_ns() + ms * 1000000, sent = 0;
    for (int64_t now_ns; (now_ns = clock_ns()) < end_ns;) {
        for (size_t i = 0; i < burst; i++)
            memcpy(payloads[i], &(struct stamp){ sent++, now_ns }, sizeof(struct stamp));
        if (send(fd, payloads, burst * USUAL_BYTES, 0) < 0)
            sent -= (int64_t)burst;
    }
    printf("sent %lld\n", (long long)sent);
    return 0;
}

struct tally {
    int64_t received, reordered, gaps, missing, next_number;
    int64_t first_ns, last_ns, least_ns;
    int64_t delays_ns[MOST_SAMPLES];
};

static void count_arrival(struct tally *tally, const struct stamp *stamp, int64_t now_ns)
{
    int64_t delay_ns = now_ns - stamp->sent_ns;
    if (tally->received == 0)
        tally->first_ns = now_ns;
    if (tally->received == 0 || delay_ns < tally->least_ns)
        tally->least_ns = delay_ns;
    tally->last_ns = now_ns;
    tally->delays_ns[tally->received++ % MOST_SAMPLES] = delay_ns;
    if (stamp->number < tally->next_number) {
        tally->reordered++;
        return;
    }
    tally->gaps += stamp->number > tally->next_number;
    tally->missing += stamp->number - tally->next_number;
    tally->next_number = stamp->number + 1;
}

static int ascending(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void print_tally(struct tally *tally, int64_t ideal_ns)
{
    size_t kept = (size_t)(tally->received < MOST_SAMPLES ? tally->received : MOST_SAMPLES);
    qsort(tally->delays_ns, kept, sizeof(int64_t), ascending);
    size_t median = kept / 2, high = kept * 99 / 100;
    printf("received %lld reordered %lld gaps %lld missing %lld seconds %.6f min_ms %.4f "
           "p50_ms %.4f p99_ms %.4f",
           (long long)tally->received, (long long)tally->reordered, (long long)tally->gaps,
           (long long)tally->missing, (double)(tally->last_ns - tally->first_ns) / 1e9,
           (double)tally->least_ns / 1e6, (double)tally->delays_ns[median] / 1e6,
           (double)tally->delays_ns[high] / 1e6);
    for (size_t i = 0; i < kept; i++)
        tally->delays_ns[i] = llabs(tally->delays_ns[i] - ideal_ns);
    qsort(tally->delays_ns, kept, sizeof(int64_t), ascending);
    printf(" error_ms %.4f\n", (double)tally->delays_ns[median] / 1e6);
}

static void wait_at_most(int fd, long ms)
{
    struct timeval limit = { ms / 1000, ms % 1000 * 1000 };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

static int receive_probes(int fd, long quiet_ms, long ideal_ms)
{
    static struct tally tally;
    struct stamp stamps[BATCH];
    struct iovec parts[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        parts[i] = (struct iovec){ &stamps[i], sizeof stamps[i] };
        messages[i] = (struct mmsghdr){ .msg_hdr = { .msg_iov = &parts[i], .msg_iovlen = 1 } };
    }
    wait_at_most(fd, FIRST_WAIT_S * 1000);
    for (int count; (count = recvmmsg(fd, messages, BATCH, MSG_WAITFORONE, NULL)) > 0;) {
        int64_t now_ns = clock_ns();
        if (tally.received == 0)
            wait_at_most(fd, quiet_ms);
        for (int i = 0; i < count; i++)
            count_arrival(&tally, &stamps[i], now_ns);
    }
    print_tally(&tally, ideal_ms * 1000000);
    return 0;
}

int main(int count, char **words)
{
    long numbers[7] = { 0 };
    for (int i = 2; i < count && i < 7; i++)
        numbers[i] = strtol(words[i], NULL, 10);
    int fd;
    if (count >= 4 && strcmp(words[1], "receive") == 0 && (fd = open_socket(NULL, words[2])) >= 0)
        return receive_probes(fd, numbers[3], numbers[4]);
    if (count >= 6 && numbers[5] > 0 && (fd = open_socket(words[2], words[3])) >= 0) {
        size_t size = numbers[6] ? (size_t)numbers[6] : USUAL_BYTES;
        if (strcmp(words[1], "send") == 0 && size >= sizeof(struct stamp) && size <= MOST_BYTES)
            return send_probes(fd, numbers[4], numbers[5], size);
        if (strcmp(words[1], "flood") == 0 && numbers[5] <= BATCH)
            return flood(fd, numbers[4], (size_t)numbers[5]);
    }
    fprintf(stderr, "udp_probe: bad arguments, or no such address\n");
    return 2;
}
