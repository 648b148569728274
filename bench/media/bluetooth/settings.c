#include "bench/media/bluetooth/settings.h"

#define FIELD(name) offsetof(struct bluetooth_settings, name)

static const char *const masters[] = { "peer", "access-point", NULL };
static const char *const packet_types[] = { "DM", "DH", "2-DH", "3-DH", NULL };
static const char *const slot_counts[] = { "1", "3", "5", NULL };

/* By packet type, then slot count. */
static const int64_t payload_bytes[][3] = {
    { 17, 121, 224 },
    { 27, 183, 339 },
    { 54, 367, 679 },
    { 83, 552, 1021 },
};

static const struct setting declared[] = {
    { "master", SETTING_CHOICE, FIELD(master), "peer", NULL, NULL, masters, 0,
      "Who polls the others: the first member, or an access point on the bridge" },
    { "packet_type", SETTING_CHOICE, FIELD(packet_type), "3-DH", NULL, NULL, packet_types,
      SETTING_PER_PEER, "DM and DH are the basic rate; 2-DH and 3-DH are 2 and 3 Mbit/s" },
    { "max_slots", SETTING_CHOICE, FIELD(most_slots), "5", NULL, NULL, slot_counts,
      SETTING_PER_PEER, "The longest packet, in slots of 625 us" },
    { "poll_interval", SETTING_TIME, FIELD(poll_ns), "25ms", "1.25ms", "10s", NULL,
      SETTING_PER_PEER, "How long a slave with nothing to say waits for its next turn" },
    { "turn_length", SETTING_TIME, FIELD(turn_ns), "0ms", NULL, "10s", NULL, SETTING_PER_PEER,
      "How long the master stays with a slave while data flows; 0 for one exchange" },
    { "sniff", SETTING_TIME, FIELD(sniff_ns), NULL, "1.25ms", "40s", NULL, SETTING_PER_PEER,
      "Sniff mode: a slave listens once in this interval, and stays while data flows" },
    { "frame_error", SETTING_SHARE, FIELD(frame_error), "0%", NULL, NULL, NULL, SETTING_PER_PEER,
      "Share of baseband packets that must be sent again" },
    { "retry_limit", SETTING_COUNT, FIELD(retry_limit), NULL, NULL, NULL, NULL, SETTING_PER_PEER,
      "Repeats of one baseband packet before its datagram is dropped; no limit unless given" },
    { "queue", SETTING_COUNT, FIELD(queue), "100", "1", "1000000", NULL, SETTING_PER_PEER,
      "Packets buffered each way between the master and a slave" },
    { "stack_delay", SETTING_TIME, FIELD(stack_delay_ns), "0ms", NULL, "10s", NULL,
      SETTING_PER_PEER,
      "What a device's Bluetooth software adds to each packet that is meant for it" },
    { "hold_every", SETTING_TIME, FIELD(hold.every_ns), "0ms", NULL, NULL, NULL, SETTING_PER_PEER,
      "How often the radio is away, as when it is shared with WiFi" },
    { "hold_length", SETTING_TIME, FIELD(hold.length_ns), "0ms", NULL, NULL, NULL, SETTING_PER_PEER,
      "How long the radio is away each time" },
    { "hold_offset", SETTING_TIME, FIELD(hold.offset_ns), "0ms", NULL, NULL, NULL, SETTING_PER_PEER,
      "When the radio first goes away" },
    { "page_scan", SETTING_SWITCH, FIELD(page_scan), "false", NULL, NULL, NULL, SETTING_PER_PEER,
      "A connectable device is away for 11.25 ms every 1.28 s" },
    { "inquiry_scan", SETTING_SWITCH, FIELD(inquiry_scan), "false", NULL, NULL, NULL,
      SETTING_PER_PEER, "A discoverable device is away for 11.25 ms every 2.56 s (unverified)" },
};

const struct setting_table bluetooth_table = SETTING_TABLE(declared, struct bluetooth_settings);

struct baseband_packet baseband_packet_for(const struct bluetooth_settings *values, int64_t bytes)
{
    const int64_t *room = payload_bytes[values->packet_type];
    int column = 0;
    while (column < values->most_slots && room[column] < bytes)
        column++;
    return (struct baseband_packet){ 2 * column + 1, time_min(bytes, room[column]) };
}
