/*
 * A two-player lockstep game with a rare desync. docs/guides/find-a-desync.md hunts it down.
 * Each packet repeats the last REPEATS inputs, so that a lost one needs no resend.
 */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#ifndef REPEATS
#define REPEATS 4
#endif

enum { PORT = 4000, TICS = 350, INPUT_DELAY = 6, TIC_US = 28571, FAREWELL_TICKS = 35 };

struct packet {
    int32_t newest; /* the tic of the last of these */
    uint8_t inputs[REPEATS];
};

/* Inputs start at REPEATS, so that the first packets have something to repeat. */
static uint8_t inputs[2][REPEATS + INPUT_DELAY + TICS + 1];
static int32_t newest[2] = { REPEATS + INPUT_DELAY, REPEATS + INPUT_DELAY };

static void receive_inputs(int fd, int other)
{
    struct packet packet;
    while (recv(fd, &packet, sizeof packet, MSG_DONTWAIT) == sizeof packet) {
        if (packet.newest <= newest[other] || packet.newest >= (int32_t)sizeof inputs[other])
            continue;
        memcpy(&inputs[other][packet.newest + 1 - REPEATS], packet.inputs, REPEATS);
        newest[other] = packet.newest;
    }
}

static void send_inputs(int fd, int self, const struct sockaddr_in *to)
{
    struct packet packet;
    memset(&packet, 0, sizeof packet);
    packet.newest = newest[self];
    memcpy(packet.inputs, &inputs[self][packet.newest + 1 - REPEATS], REPEATS);
    sendto(fd, &packet, sizeof packet, 0, (const struct sockaddr *)to, sizeof *to);
}

static uint32_t run_tic(int32_t tic, uint32_t state)
{
    return (state * 31 + inputs[0][tic]) * 31 + inputs[1][tic];
}

int main(void)
{
    const char *peer = getenv("LAGBENCH_PEER"), *tics_fd = getenv("LAGBENCH_TICS_FD");
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (!peer || !tics_fd || bind(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return fputs("Start two of these with lagbench run.\n", stderr), 1;
    int self = strcmp(peer, "1") != 0, other = !self;
    inet_pton(AF_INET, other == 0 ? "10.77.0.1" : "10.77.0.2", &address.sin_addr);

    uint32_t state = 0;
    for (int32_t tic = REPEATS, farewell = 0; farewell < FAREWELL_TICKS; usleep(TIC_US)) {
        receive_inputs(fd, other);
        if (tic == REPEATS + TICS) {
            farewell++;
        } else if (tic <= newest[other]) {
            state = run_tic(tic, state);
            dprintf((int)strtol(tics_fd, NULL, 10), "%d %08x\n", tic++, state);
            if (getrandom(&inputs[self][++newest[self]], 1, 0) != 1)
                return 1;
        }
        send_inputs(fd, self, &address);
    }
    return 0;
}
