/* Peers' addresses, as frame.h describes them. */
#include "bench/core/frame.h"

#include <string.h>

#include "bench/core/limits.h"

enum { FIRST_SUBNET = 77, HOSTS_PER_BLOCK = 254 };

uint32_t address_ipv4_number(uint32_t peer, uint32_t subnet)
{
    /* Each full block leaves out its first and last address. */
    uint32_t host =
        peer == PEER_ALL ? 255 : peer + (peer - 1) / HOSTS_PER_BLOCK * (256 - HOSTS_PER_BLOCK);
    return 10U << 24 | (FIRST_SUBNET + subnet) % 256 << 16 | host % 65536;
}

void address_ipv4(uint32_t peer, uint32_t subnet, uint8_t address[4])
{
    write_be32(address, address_ipv4_number(peer, subnet));
}

void address_mac(uint32_t peer, uint32_t subnet, uint8_t mac[6])
{
    if (peer == PEER_ALL) {
        memset(mac, 0xff, 6);
        return;
    }
    mac[0] = 2;
    mac[1] = 0;
    address_ipv4(peer, subnet, mac + 2);
}

/* The number whose hexadecimal digits are the decimal digits of `value`, and back. */
static uint32_t change_base(uint32_t value, uint32_t from, uint32_t to)
{
    uint32_t result = 0;
    for (uint32_t weight = 1; value; value /= from, weight *= to)
        result += value % from * weight;
    return result;
}

void address_ipv6(uint32_t peer, uint32_t subnet, uint8_t address[16])
{
    memset(address, 0, 16);
    bool all = peer == PEER_ALL;
    write_be16(address, all ? 0xff02 : 0xfd00 + change_base(FIRST_SUBNET + subnet, 10, 16));
    write_be16(address + 14, all ? 1 : change_base(peer, 10, 16));
}

void address_in_realm(int version, uint32_t peer, uint32_t realm, uint8_t *address)
{
    if (version == 6) {
        address_ipv6(peer, 0, address);
        write_be16(address + 6, change_base(realm, 10, 16));
        return;
    }
    address_ipv4(peer, 0, address);
    if (realm > HOSTS_PER_BLOCK || (realm && peer > HOSTS_PER_BLOCK))
        write_be16(address + 1, 0x8000 + realm * 8 + address[2]);
    else if (realm)
        memcpy(address, (uint8_t[]){ 192, 168, (uint8_t)realm }, 3);
}

void address_of_router(uint32_t router, bool behind_another, uint8_t address[4])
{
    address_ipv4(router, 0, address);
    if (behind_another)
        memcpy(address, (uint8_t[]){ 100, 64 }, 2);
    else if (router > HOSTS_PER_BLOCK)
        memcpy(address, (uint8_t[]){ 198, 18 }, 2);
    else
        memcpy(address, (uint8_t[]){ 203, 0, 113 }, 3);
}

bool address_parse_ip(int version, const uint8_t *address, uint32_t *peer, uint32_t *subnet)
{
    if (version == 4) {
        *subnet = (uint32_t)address[1] - FIRST_SUBNET;
        *peer = (uint32_t)address[2] * HOSTS_PER_BLOCK + address[3];
        return address[0] == 10 && *subnet < LIMIT_INTERFACES && address[3] >= 1 &&
               address[3] <= HOSTS_PER_BLOCK;
    }
    uint8_t expected[16];
    *subnet = change_base(address[1], 16, 10) - FIRST_SUBNET;
    *peer = change_base(read_be16(address + 14), 16, 10);
    address_ipv6(*peer, *subnet, expected);
    return *subnet < LIMIT_INTERFACES && *peer && memcmp(address, expected, 16) == 0;
}

bool address_parse_mac(const uint8_t mac[6], uint32_t *peer, uint32_t *subnet)
{
    return mac[0] == 2 && mac[1] == 0 && address_parse_ip(4, mac + 2, peer, subnet);
}

struct udp_ends udp_ends_between(int version, uint32_t subnet, uint32_t from, uint16_t from_port,
                                 uint32_t to, uint16_t to_port)
{
    struct udp_ends ends = { .version = version, .source_port = from_port, .target_port = to_port };
    address_mac(from, subnet, ends.source_mac);
    address_mac(to, subnet, ends.target_mac);
    if (version == 4) {
        address_ipv4(from, subnet, ends.source);
        address_ipv4(to, subnet, ends.target);
        return ends;
    }
    address_ipv6(from, subnet, ends.source);
    address_ipv6(to, subnet, ends.target);
    if (to == PEER_ALL)
        memcpy(ends.target_mac, (uint8_t[]){ 0x33, 0x33, 0, 0, 0, 1 }, 6);
    return ends;
}
