#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/limits.h"

static void assert_address(int family, const uint8_t *address, const char *expected)
{
    char text[INET6_ADDRSTRLEN];
    assert_string_equal(inet_ntop(family, address, text, sizeof text), expected);
}

TEST(addresses_follow_the_peer_number)
{
    uint8_t address[16];
    address_ipv4(254, 0, address);
    assert_address(AF_INET, address, "10.77.0.254");
    address_ipv4(255, 0, address);
    assert_address(AF_INET, address, "10.77.1.1");
    address_ipv6(12, 1, address);
    assert_address(AF_INET6, address, "fd78::12");

    for (uint32_t peer = 1; peer <= LIMIT_PEERS; peer++) {
        uint32_t found, subnet;
        address_ipv6(peer, peer % LIMIT_INTERFACES, address);
        assert_true(address_parse_ip(6, address, &found, &subnet));
        assert_true(found == peer && subnet == peer % LIMIT_INTERFACES);
        address_mac(peer, peer % LIMIT_INTERFACES, address);
        assert_true(address_parse_mac(address, &found, &subnet));
        assert_true(found == peer && subnet == peer % LIMIT_INTERFACES);
    }
}

/* A receiver's check: all words, the checksum among them, add up to a multiple of 0xffff. */
static uint64_t word_sum(const uint8_t *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += i % 2 ? bytes[i] : bytes[i] * 256U;
    return sum;
}

TEST(built_datagrams_pass_a_receivers_checks)
{
    for (int version = 4; version <= 6; version += 2) {
        uint8_t frame[128];
        struct udp_ends ends = udp_ends_between(version, 0, 1, 1234, 2, 80);
        size_t size = frame_build_udp(frame, &ends, (const uint8_t *)"hello", 5);
        struct ip_view view;
        assert_true(frame_parse(frame, size, &view));
        assert_true(view.source_port == 1234 && view.target_port == 80 && view.payload_size == 5);
        assert_memory_equal(view.payload, "hello", 5);

        uint64_t pseudo_header = word_sum(view.source, version == 4 ? 8 : 32) + PROTOCOL_UDP + 13;
        assert_int_equal((pseudo_header + word_sum(view.transport, 13)) % 0xffff, 0);
        if (version == 4)
            assert_int_equal(word_sum(frame + ETHERNET_HEADER_BYTES, 20) % 0xffff, 0);
        for (size_t cut = 0; cut < size; cut++)
            assert_true(!frame_parse(frame, cut, &view) ||
                        view.payload + view.payload_present <= frame + cut);
    }
}

TEST(neighbour_discovery_is_housekeeping_and_ping_is_not)
{
    uint8_t frame[128];
    struct udp_ends ends = udp_ends_between(6, 0, 1, 0, PEER_ALL, 0);
    size_t size = frame_build_udp(frame, &ends, NULL, 0);
    assert_false(frame_is_housekeeping(frame, size));
    frame[ETHERNET_HEADER_BYTES + 6] = PROTOCOL_ICMP6;
    frame[ETHERNET_HEADER_BYTES + 40] = 135;
    assert_true(frame_is_housekeeping(frame, size));
    frame[ETHERNET_HEADER_BYTES + 40] = 128;
    assert_false(frame_is_housekeeping(frame, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_follow_the_peer_number),
        cmocka_unit_test(built_datagrams_pass_a_receivers_checks),
        cmocka_unit_test(neighbour_discovery_is_housekeeping_and_ping_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
