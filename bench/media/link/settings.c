#include "bench/media/link/settings.h"

#define FIELD(name) offsetof(struct link_settings, name)

enum { PEER = SETTING_PER_PEER, PAIR = SETTING_PER_PEER | SETTING_PER_PAIR };

static const char *const burst_models[] = { "gilbert-elliott", "four-state", NULL };
static const char *const disciplines[] = { "tail-drop", "codel", "fq_codel", NULL };

static const struct setting declared[] = {
    { "delay", SETTING_TIME, FIELD(own.delay.mean_ns), "0ms", NULL, "1h", NULL, PAIR,
      "One-way delay, peer to peer" },
    { "jitter", SETTING_TIME, FIELD(own.delay.jitter_ns), "0ms", NULL, "1h", NULL, PAIR,
      "How much the delay varies: up to this much either way if uniform, otherwise its standard "
      "deviation" },
    { "distribution", SETTING_CHOICE, FIELD(own.delay.distribution), "uniform", NULL, NULL,
      distribution_names, PAIR, "Shape of the jitter, as in netem" },
    { "delay_correlation", SETTING_SHARE, FIELD(own.delay.correlation.share), "0%", NULL, NULL,
      NULL, PAIR, "Correlation of one random delay with the next" },
    { "delay_interval", SETTING_TIME, FIELD(delay_interval_ns), NULL, "1us", "1h", NULL, PAIR,
      "Draw the random delay once in this time, and not for each packet" },
    { "delay_quantiles", SETTING_TEXT, FIELD(quantiles), NULL, NULL, NULL, NULL, PAIR,
      "A measured distribution, added to the delay: '0%:18ms 50%:21ms 100%:90ms'" },
    { "replay", SETTING_TEXT, FIELD(replay), NULL, NULL, NULL, NULL, PAIR,
      "Recorded delays and losses by time, added to the delay: '0s:20ms 1s:lost 2s:19ms'" },
    { "keep_order", SETTING_SWITCH, FIELD(keep_order), "true", NULL, NULL, NULL, PAIR,
      "Whether a packet with a short delay waits behind one with a long delay" },
    { "reorder", SETTING_SHARE, FIELD(own.reorder.chance.share), "0%", NULL, NULL, NULL, PAIR,
      "Share of packets that skip the delay, and so overtake" },
    { "reorder_gap", SETTING_COUNT, FIELD(own.reorder.gap), "1", "1", NULL, NULL, PAIR,
      "With N here, at most one packet in N overtakes" },
    { "reorder_correlation", SETTING_SHARE, FIELD(own.reorder.chance.correlation.share), "0%", NULL,
      NULL, NULL, PAIR, "Correlation of one packet's overtaking with the next's" },

    { "loss", SETTING_SHARE, FIELD(own.loss.alone.share), "0%", NULL, NULL, NULL, PAIR,
      "Share of packets lost one way, outside bursts" },
    { "loss_correlation", SETTING_SHARE, FIELD(own.loss.alone.correlation.share), "0%", NULL, NULL,
      NULL, PAIR,
      "Correlation of one packet's loss with the next's; the share lost stays the same" },
    { "burst_model", SETTING_CHOICE, FIELD(own.loss.burst_model), "gilbert-elliott", NULL, NULL,
      burst_models, PAIR, "How bursts of loss come and go" },
    { "burst_enter", SETTING_SHARE, FIELD(own.loss.enter), "0%", NULL, NULL, NULL, PAIR,
      "Chance per packet that a burst of loss starts (netem's P or P13)" },
    { "burst_exit", SETTING_SHARE, FIELD(own.loss.exit), NULL, NULL, NULL, NULL, PAIR,
      "Chance per packet that a burst ends (netem's R or P31): 25% means four packets on average" },
    { "burst_loss", SETTING_SHARE, FIELD(own.loss.in_burst), "100%", NULL, NULL, NULL, PAIR,
      "Gilbert-Elliott: share lost within a burst (1-H)" },
    { "burst_pause", SETTING_SHARE, FIELD(own.loss.pause), "0%", NULL, NULL, NULL, PAIR,
      "Four-state: chance per packet that losses pause within a burst (P32)" },
    { "burst_resume", SETTING_SHARE, FIELD(own.loss.resume), "100%", NULL, NULL, NULL, PAIR,
      "Four-state: chance per packet that paused losses resume (P23)" },
    { "ecn", SETTING_SWITCH, FIELD(own.loss.ecn), "false", NULL, NULL, NULL, PAIR,
      "Mark ECN-capable packets that loss or CoDel would drop" },
    { "duplicate", SETTING_SHARE, FIELD(own.duplicate.share), "0%", NULL, NULL, NULL, PAIR,
      "Share of packets that are duplicated; each copy has its own delay and loss" },
    { "duplicate_correlation", SETTING_SHARE, FIELD(own.duplicate.correlation.share), "0%", NULL,
      NULL, NULL, PAIR, "Correlation of one packet's duplication with the next's" },
    { "corrupt", SETTING_SHARE, FIELD(own.corrupt.share), "0%", NULL, NULL, NULL, PAIR,
      "Share of packets with one bit flipped, headers included" },
    { "corrupt_correlation", SETTING_SHARE, FIELD(own.corrupt.correlation.share), "0%", NULL, NULL,
      NULL, PAIR, "Correlation of one packet's corruption with the next's" },
    { "mtu", SETTING_BYTES, FIELD(mtu), NULL, "68", "65535", NULL, PAIR,
      "The largest IP packet that crosses; larger ones are dropped with no ICMP error" },

    { "rate", SETTING_RATE, FIELD(either.rate_bps), NULL, "1bit", NULL, NULL, PAIR,
      "Bandwidth for each sender, counting Ethernet headers; a rate given for a pair is a second "
      "limit" },
    { "trace", SETTING_FILE, FIELD(either.trace), NULL, NULL, NULL, NULL, PAIR,
      "A Mahimahi trace, in place of a rate" },
    { "trace_times", SETTING_TEXT, FIELD(either.trace_times), NULL, NULL, NULL, NULL, PAIR,
      "A Mahimahi trace written inline, with spaces for line ends: '5 5 20'" },
    { "queue", SETTING_COUNT, FIELD(queue.packets), NULL, NULL, "1000000", NULL, PAIR,
      "Packets that may wait to be sent; by default 1000 with a rate, and no limit with a trace" },
    { "queue_bytes", SETTING_BYTES, FIELD(queue.bytes), NULL, NULL, NULL, NULL, PAIR,
      "Bytes that may wait to be sent" },
    { "discipline", SETTING_CHOICE, FIELD(queue.discipline), "tail-drop", NULL, NULL, disciplines,
      PAIR, "How the queue sheds packets; fq_codel also gives each flow a queue of its own" },
    { "codel_target", SETTING_TIME, FIELD(queue.target_ns), "5ms", "1us", "1h", NULL, PAIR,
      "The lasting wait in the queue that CoDel tolerates" },
    { "codel_interval", SETTING_TIME, FIELD(queue.interval_ns), "100ms", "1us", "1h", NULL, PAIR,
      "How long the wait must stay above the target before CoDel drops" },
    { "overhead", SETTING_BYTES, FIELD(framing.overhead_bytes), "0", "-1500", "65535", NULL, PAIR,
      "Bytes that the rate charges beyond each Ethernet frame; -14 counts IP alone" },
    { "cell_size", SETTING_BYTES, FIELD(framing.cell_bytes), "0", NULL, "65535", NULL, PAIR,
      "Frames are rounded up to cells of this size: 48 for ATM" },
    { "cell_overhead", SETTING_BYTES, FIELD(framing.cell_overhead_bytes), "0", NULL, "1000", NULL,
      PAIR, "Bytes added to each cell: 5 for ATM" },
    { "bits_per_byte", SETTING_COUNT, FIELD(framing.bits_per_byte), "8", "8", "12", NULL, PAIR,
      "What a byte costs: 10 on a serial line with start and stop bits" },

    { "up_rate", SETTING_RATE, FIELD(up.rate_bps), NULL, "1bit", NULL, NULL, PEER,
      "Access line: the rate of all that a member sends, in place of `rate`" },
    { "down_rate", SETTING_RATE, FIELD(down.rate_bps), NULL, "1bit", NULL, NULL, PEER,
      "Access line: the rate of all that a member receives, from members too" },
    { "up_trace", SETTING_FILE, FIELD(up.trace), NULL, NULL, NULL, NULL, PEER,
      "A Mahimahi trace, in place of up_rate" },
    { "down_trace", SETTING_FILE, FIELD(down.trace), NULL, NULL, NULL, NULL, PEER,
      "A Mahimahi trace, in place of down_rate" },
    { "up_delay", SETTING_TIME, FIELD(up_delay_ns), "0ms", NULL, "1h", NULL, PEER,
      "Access line: added to the delay of all that a member sends" },
    { "down_delay", SETTING_TIME, FIELD(down_delay_ns), "0ms", NULL, "1h", NULL, PEER,
      "Access line: added to the delay of all that a member receives" },

    { "downloads", SETTING_COUNT, FIELD(down_load.transfers), "0", NULL, "32", NULL, PEER,
      "Other people's endless TCP transfers, on the line by which a member receives" },
    { "uploads", SETTING_COUNT, FIELD(up_load.transfers), "0", NULL, "32", NULL, PEER,
      "Other people's endless TCP transfers, on the line by which a member sends" },
    { "transfer_rtt", SETTING_TIME, FIELD(transfer_rtt_ns), "30ms", "1ms", "10s", NULL, PEER,
      "The round trip of downloads and uploads, without their wait for this line" },
    { "down_load", SETTING_RATE, FIELD(down_load.rate_bps), "0bit", NULL, "10Gbit", NULL, PEER,
      "Other people's traffic towards a member that never slows down: full frames at random "
      "times" },
    { "up_load", SETTING_RATE, FIELD(up_load.rate_bps), "0bit", NULL, "10Gbit", NULL, PEER,
      "Other people's traffic from a member that never slows down: full frames at random times" },

    { "hold_every", SETTING_TIME, FIELD(hold.every_ns), "0ms", NULL, NULL, NULL, PAIR,
      "Time from one hold to the next; packets wait during a hold, and then leave together" },
    { "hold_length", SETTING_TIME, FIELD(hold.length_ns), "0ms", NULL, NULL, NULL, PAIR,
      "Length of each hold" },
    { "hold_offset", SETTING_TIME, FIELD(hold.offset_ns), "0ms", NULL, NULL, NULL, PAIR,
      "When the first hold starts" },
    { "slot", SETTING_TIME, FIELD(own.slot.gap.mean_ns), "0ms", NULL, "1h", NULL, PAIR,
      "Each sender's packets arrive in batches this far apart" },
    { "slot_jitter", SETTING_TIME, FIELD(own.slot.gap.jitter_ns), "0ms", NULL, "1h", NULL, PAIR,
      "How much the time between batches varies" },
    { "slot_distribution", SETTING_CHOICE, FIELD(own.slot.gap.distribution), "uniform", NULL, NULL,
      distribution_names, PAIR, "Shape of slot_jitter, as in netem" },
    { "slot_packets", SETTING_COUNT, FIELD(own.slot.packets), NULL, "1", NULL, NULL, PAIR,
      "A batch ends after this many packets" },
    { "slot_bytes", SETTING_BYTES, FIELD(own.slot.bytes), NULL, "1", NULL, NULL, PAIR,
      "A batch ends once it holds this many bytes" },

    { "netem", SETTING_TEXT, FIELD(netem), NULL, NULL, NULL, NULL, PAIR,
      "netem's options, with netem's meaning: 'delay 100ms 20ms loss 1%'" },
    { "filter", SETTING_FILTER, FIELD(filter), NULL, NULL, NULL, NULL, 0,
      "Only packets that match are impaired; the rest cross at once" },
};

const struct setting_table link_table = SETTING_TABLE(declared, struct link_settings);

static bool lies_in(const struct setting *setting, size_t offset, size_t size)
{
    return setting->offset >= offset && setting->offset < offset + size;
}

bool sets_capacity(const struct setting *setting)
{
    return lies_in(setting, FIELD(either), sizeof(struct capacity));
}

bool sets_line_rule(const struct setting *setting)
{
    return lies_in(setting, FIELD(framing), sizeof(struct framing)) ||
           lies_in(setting, FIELD(queue), sizeof(struct queue_rules));
}

bool pair_has_line(const struct settings *settings, struct setting_scope pair)
{
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(settings, i)); i++)
        if (given->scope.peer == pair.peer && given->scope.to == pair.to &&
            sets_capacity(given->setting) && !text_same(given->text, "none"))
            return true;
    return false;
}

int64_t framing_bits(const struct framing *framing, uint32_t frame_bytes)
{
    int64_t bytes = frame_bytes + framing->overhead_bytes;
    if (bytes < 0)
        return 0;
    if (framing->cell_bytes) {
        int64_t cells = (bytes + framing->cell_bytes - 1) / framing->cell_bytes;
        bytes = cells * (framing->cell_bytes + framing->cell_overhead_bytes);
    }
    return bytes * framing->bits_per_byte;
}
