/* Ethernet frames with IP inside: peers' addresses, and building and reading datagrams. */
#ifndef LAGBENCH_CORE_FRAME_H
#define LAGBENCH_CORE_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/core/bytes.h"

enum {
    ETHERNET_HEADER_BYTES = 14,
    UDP4_HEADER_BYTES = 14 + 20 + 8, /* Ethernet, IPv4 and UDP */
    UDP6_HEADER_BYTES = 14 + 40 + 8,
    PROTOCOL_ICMP = 1,
    PROTOCOL_TCP = 6,
    PROTOCOL_UDP = 17,
    PROTOCOL_ICMP6 = 58,
};

/* Peers count from 1. As a receiver, this means a broadcast or multicast. */
#define PEER_ALL 0U

/*
 * In subnet S, peer N is 10.(77+S).0.N, fd(77+S)::N and 02:00:0a:(4d+S):00:N; N is written in
 * decimal digits in the IPv6 address too, so peer 10 is fd77::10. Peer 255 is 10.77.1.1.
 * PEER_ALL gives 10.(77+S).0.255, ff02::1 and the broadcast MAC.
 */
void address_mac(uint32_t peer, uint32_t subnet, uint8_t mac[6]);
uint32_t address_ipv4_number(uint32_t peer, uint32_t subnet);
void address_ipv4(uint32_t peer, uint32_t subnet, uint8_t address[4]);
void address_ipv6(uint32_t peer, uint32_t subnet, uint8_t address[16]);
/* The reverse; false if it is no peer's address. */
bool address_parse_mac(const uint8_t mac[6], uint32_t *peer, uint32_t *subnet);
bool address_parse_ip(int version, const uint8_t *address, uint32_t *peer, uint32_t *subnet);

/*
 * Routers count from 1, and realm R is the inside of router R; realm 0 is the public network. In
 * realm R, peer N is 192.168.R.N and fd77:0:0:R::N. Past 254 of either, it is in 10.128.0.0/10.
 * PEER_GATEWAY gives the address of the realm's default route.
 */
enum { PEER_GATEWAY = 254 };
void address_in_realm(int version, uint32_t peer, uint32_t realm, uint8_t *address);
/* Router R's outer address: 203.0.113.R, or 100.64.0.R behind another. Past 254, 198.18.0.0/15. */
void address_of_router(uint32_t router, bool behind_another, uint8_t address[4]);

struct udp_ends {
    int version; /* 4 or 6; IPv4 uses the first four bytes of each address */
    uint8_t source_mac[6], target_mac[6];
    uint8_t source[16], target[16];
    uint16_t source_port, target_port;
};

struct udp_ends udp_ends_between(int version, uint32_t subnet, uint32_t from, uint16_t from_port,
                                 uint32_t to, uint16_t to_port);

/* Writes a whole frame, checksums included, and returns its size. */
size_t frame_build_udp(uint8_t *frame, const struct udp_ends *ends, const uint8_t *payload,
                       size_t payload_size);
/* The same for IPv4 between peers, quickly: the optional UDP checksum is left out. */
size_t frame_build_plain_udp(uint8_t *frame, uint32_t subnet, uint32_t from, uint32_t to,
                             uint16_t port, const uint8_t *payload, size_t payload_size);

/* What an IP packet holds. The pointers lead into it. */
struct ip_view {
    int version;
    uint8_t protocol; /* after any IPv6 extension headers */
    const uint8_t *source, *target;
    bool fragment;                     /* part of a larger datagram */
    bool later_fragment;               /* and not its first part, so it has no ports */
    uint16_t source_port, target_port; /* 0 unless UDP or TCP */
    const uint8_t *transport;          /* the UDP, TCP or ICMP header; NULL if there is none */
    const uint8_t *payload;            /* what follows that header */
    size_t payload_size;               /* by the IP header's length */
    size_t payload_present;            /* less than that if a snap length cut it */
};

/* False if it is not IP, or is cut off before the IP headers end. */
bool ip_parse(const uint8_t *packet, size_t size, struct ip_view *view);
bool frame_parse(const uint8_t *frame, size_t size, struct ip_view *view);

/* Sets the lengths and checksums of an unfragmented UDP or TCP frame whose payload changed. */
void frame_repair(uint8_t *frame, size_t size);

/* RFC 1071's checksum of the bytes, with `sum` added in for a pseudo-header's other fields. */
uint16_t internet_checksum(uint32_t sum, const uint8_t *bytes, size_t size);

/* ARP, NDP, MLD and IGMP, which reach no medium or figure. */
bool frame_is_housekeeping(const uint8_t *frame, size_t size);
bool ip_is_housekeeping(const struct ip_view *view);

#endif
