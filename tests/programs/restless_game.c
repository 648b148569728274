/*
 * `restless_game TICS [MODE]` looks for packets every millisecond, as Doom does, and sends to
 * peer 1 fifty times a second. Peer 1 answers each packet. Every packet holds when the earlier ones
 * were seen, so one that is seen a look late changes the digest. With TICS 0 it never ends.
 *
 *   connected, broadcast, tcp   send in those ways
 *   ring                        sends to the next peer, and nobody answers
 *   relay                       also waits in poll, and passes each packet on once
 */
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { TIC_US = 20000, LOOK_US = 1000, MOST_SOCKETS = 300 };

struct game {
    const char *mode;
    long peer, peer_count;
    struct pollfd sockets[MOST_SOCKETS]; /* the first, and then those that it accepted */
    nfds_t socket_count;
    struct addrinfo *target;
    uint64_t history;
};

static long number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool is(const struct game *game, const char *mode)
{
    return strcmp(game->mode, mode) == 0;
}

static bool is_ring(const struct game *game)
{
    return is(game, "ring") || is(game, "relay");
}

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static struct addrinfo *find(const char *host)
{
    struct addrinfo *found;
    if (getaddrinfo(host, "7777", &(struct addrinfo){ .ai_family = AF_INET }, &found) != 0)
        exit(1);
    return found;
}

static void add_socket(struct game *game, int fd)
{
    if (fd >= 0 && game->socket_count < MOST_SOCKETS)
        game->sockets[game->socket_count++] = (struct pollfd){ fd, POLLIN, 0 };
}

static void join(struct game *game)
{
    char name[32];
    snprintf(name, sizeof name, "peer%ld", is_ring(game) ? game->peer % game->peer_count + 1 : 1);
    game->target = find(is(game, "broadcast") ? "255.255.255.255" : name);
    struct addrinfo *own = find("0.0.0.0");
    int fd = socket(AF_INET, (is(game, "tcp") ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){ 1 }, sizeof(int));
    if ((game->peer == 1 || !is(game, "tcp")) && bind(fd, own->ai_addr, own->ai_addrlen) != 0)
        exit(1);
    freeaddrinfo(own);
    if (game->peer == 1 && is(game, "tcp"))
        listen(fd, MOST_SOCKETS);
    else if (game->peer > 1 && (is(game, "tcp") || is(game, "connected")))
        (void)!connect(fd, game->target->ai_addr, game->target->ai_addrlen);
    add_socket(game, fd);
}

static void tell(const struct game *game, uint64_t hops)
{
    uint64_t message[2] = { game->history, hops };
    sendto(game->sockets[0].fd, message, sizeof message, MSG_NOSIGNAL, game->target->ai_addr,
           game->target->ai_addrlen);
}

static void read_all(struct game *game, int fd)
{
    uint64_t message[2] = { 0 };
    struct sockaddr_storage from;
    socklen_t size = sizeof from;
    while (recvfrom(fd, message, sizeof message, MSG_DONTWAIT, (void *)&from, &size) > 0) {
        game->history = (game->history ^ message[0]) * 1099511628211U + (uint64_t)now_us();
        message[0] = game->history;
        if (is(game, "relay") && message[1] == 0)
            tell(game, 1);
        else if (!is_ring(game) && game->peer == 1)
            sendto(fd, message, sizeof message, MSG_NOSIGNAL, size ? (void *)&from : NULL, size);
    }
}

static void look_until(struct game *game, int64_t until_us)
{
    for (int64_t left_us; (left_us = until_us - now_us()) > 0;) {
        if (is(game, "relay"))
            poll(game->sockets, 1, (int)(left_us / 1000) + 1);
        else
            usleep(LOOK_US);
        if (game->peer == 1 && is(game, "tcp"))
            add_socket(game, accept(game->sockets[0].fd, NULL, NULL));
        for (nfds_t i = 0; i < game->socket_count; i++)
            read_all(game, game->sockets[i].fd);
    }
}

int main(int count, char **words)
{
    static struct game game;
    game.mode = count > 2 ? words[2] : "";
    game.peer = number_from("LAGBENCH_PEER");
    game.peer_count = number_from("LAGBENCH_PEERS");
    if (count < 2 || game.peer_count == 0)
        return 2;
    join(&game);
    long tics = strtol(words[1], NULL, 10);
    int64_t start_us = now_us();
    for (long tic = 0; tic < tics || tics == 0; tic++) {
        look_until(&game, start_us + (tic + 1) * TIC_US);
        if (game.peer > 1 || is_ring(&game))
            tell(&game, 0);
        dprintf((int)number_from("LAGBENCH_TICS_FD"), "%ld\nfigure history %d\n", tic,
                (int)(game.history % 1000003));
    }
    return 0;
}
