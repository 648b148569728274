/*
 * The peer of the journal in tests/fixtures, so its calls must stay as they are. For each line of
 * input it sends the line, the time and a random number to an echo server, and reports a tic.
 */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

enum { ECHO_PORT = 9000, TICS_FD = 3 };

int main(void)
{
    struct sockaddr_in server = { .sin_family = AF_INET, .sin_port = htons(ECHO_PORT) };
    inet_pton(AF_INET, "10.77.0.1", &server.sin_addr);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (connect(fd, (struct sockaddr *)&server, sizeof server) != 0)
        return 1;

    char key[16], text[64];
    for (int tic = 1; fgets(key, sizeof key, stdin); tic++) {
        struct timespec now;
        uint32_t luck;
        clock_gettime(CLOCK_REALTIME, &now);
        if (getrandom(&luck, sizeof luck, 0) != sizeof luck)
            return 1;
        snprintf(text, sizeof text, "%lld.%03ld %08x %s", (long long)now.tv_sec,
                 now.tv_nsec / 1000000, luck, key);
        send(fd, text, strlen(text), 0);
        ssize_t size = recv(fd, text, sizeof text, 0);
        if (size < 0)
            return 1;
        fwrite(text, 1, (size_t)size, stdout);
        dprintf(TICS_FD, "%d 2a\n", tic);
    }
    return 0;
}
