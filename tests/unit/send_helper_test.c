#include "tests/unit/unit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/drivers/namespaces/send_helper.h"

/* This kind of socket ignores the address, so it stands in for the hub's. */
struct sending {
    int ends[2];
    struct send_helper *helper;
    uint32_t given, received;
};

static struct sending start(void)
{
    struct sending sending = { 0 };
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sending.ends), 0);
    sending.helper = send_helper_start(sending.ends[0]);
    assert_non_null(sending.helper);
    return sending;
}

static void stop(struct sending *sending)
{
    assert_null(send_helper_take_back(sending->helper));
    send_helper_stop(sending->helper);
    close(sending->ends[0]);
    close(sending->ends[1]);
}

static void give_one(struct sending *sending)
{
    send_batch_add(send_helper_next(sending->helper), 1, 0, (uint8_t *)&sending->given,
                   sizeof sending->given, false);
    sending->given++;
    send_helper_give(sending->helper);
}

static void take_one(struct sending *sending)
{
    struct send_batch *batch = send_helper_take_back(sending->helper);
    assert_true(batch->departures[0].left_ns != TIME_NEVER);
    send_batch_clear(batch);
    uint8_t message[sizeof(struct virtio_net_hdr) + sizeof sending->received];
    assert_int_equal(recv(sending->ends[1], message, sizeof message, MSG_DONTWAIT), sizeof message);
    assert_memory_equal(message + sizeof(struct virtio_net_hdr), &sending->received,
                        sizeof sending->received);
    sending->received++;
}

TEST(the_helper_sends_every_batch_once_and_in_order)
{
    struct sending sending = start();
    while (sending.given < 100) {
        if (!send_helper_next(sending.helper))
            take_one(&sending);
        give_one(&sending);
    }
    while (sending.received < sending.given)
        take_one(&sending);
    stop(&sending);
}

TEST(a_helper_that_dies_loses_one_batch_and_says_so)
{
    char children[64] = "";
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        skip();
    struct sending sending = start();
    assert_non_null(fgets(children, sizeof children, list));
    fclose(list);
    char *rest;
    pid_t only_child = (pid_t)strtol(children, &rest, 10);
    assert_string_equal(rest, " ");
    kill(only_child, SIGKILL);

    for (int i = 0; i < 3; i++)
        give_one(&sending);
    assert_true(send_helper_take_back(sending.helper)->departures[0].left_ns == TIME_NEVER);
    sending.received++;
    take_one(&sending);
    take_one(&sending);
    stop(&sending);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_helper_sends_every_batch_once_and_in_order),
        cmocka_unit_test(a_helper_that_dies_loses_one_batch_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
