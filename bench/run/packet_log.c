#include "bench/run/packet_log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/run/csv_number.h"

struct packet_log {
    struct probe probe;
    struct log_file *packets, *tics;
};

static const struct {
    const char *word, *name, *cure;
} forms[] = {
    [PACKET_LOG_PLAIN] = { "plain", PACKETS_NAME,
                           "add --packet-log gzip (a quarter of the size) or --packet-log none" },
    [PACKET_LOG_GZIP] = { "gzip", PACKETS_GZIP_NAME, "use --packet-log none" },
    [PACKET_LOG_NONE] = { "none", NULL, "shorten the run" },
};

bool packet_log_form_read(const char *text, enum packet_log_form *form, struct error *error)
{
    struct hint hint = { .wrong = text };
    for (*form = 0; *form < COUNT_OF(forms); ++*form) {
        if (text_same(text, forms[*form].word))
            return true;
        hint_offer(&hint, forms[*form].word);
    }
    return fail(error, "--packet-log: '%s' is unknown; %s", text, hint_text(&hint));
}

const char *packet_log_name(enum packet_log_form form)
{
    return forms[form].name;
}

const char *packet_log_cure(enum packet_log_form form)
{
    return forms[form].cure;
}

static bool has_log_name(const char *path)
{
    return strcmp(basename(path), PACKETS_NAME) == 0 ||
           strcmp(basename(path), PACKETS_GZIP_NAME) == 0;
}

static bool lies_beside(const char *path, const char *name)
{
    char *beside = text_format("%.*s%s", (int)(basename(path) - path), path, name);
    bool found = access(beside, F_OK) == 0;
    free(beside);
    return found;
}

bool packet_log_is_at(const char *path)
{
    return has_log_name(path) && access(path, F_OK) == 0 && lies_beside(path, TICS_NAME);
}

bool packet_log_check_present(const char *path, struct error *error)
{
    static const struct {
        const char *name, *fate;
    } signs[] = {
        { PACKETS_NAME, "name " PACKETS_NAME ", which was not compressed" },
        { PACKETS_GZIP_NAME, "name " PACKETS_GZIP_NAME ", which is read as it is" },
        { PACKETS_NAME ".part", "the log is not whole, and its start is in " PACKETS_NAME ".part" },
        { PACKETS_GZIP_NAME ".part",
          "the log is not whole, and its start is in " PACKETS_GZIP_NAME ".part" },
        { "result.json", "this run kept no packet log; repeat it with --packet-log plain or gzip" },
    };
    if (!has_log_name(path) || access(path, F_OK) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (lies_beside(path, signs[i].name))
            return fail(error, "%s is not there: %s", path, signs[i].fate);
    return true;
}

static void log_packet(struct probe *probe, const struct packet_record *record)
{
    bool timed = record->sent_ns != TIME_UNKNOWN;
    struct log_file *file = ((struct packet_log *)probe)->packets;
    char *at = csv_put_count(log_file_begin_entry(file), record->id);
    at = csv_put_count(at, record->from);
    at = csv_put_count(at, record->to);
    at = timed ? csv_put_time(at, record->sent_ns, NS_PER_S) : csv_put_empty(at);
    at = csv_put_time(at, record->at_ns, NS_PER_S);
    at = timed && record->fate == FATE_DELIVERED
             ? csv_put_time(at, record->at_ns - record->sent_ns, NS_PER_MS)
             : csv_put_empty(at);
    at = csv_put_empty(stpcpy(at, fate_name(record->fate)));
    at = csv_put_count(at, record->size);
    at = csv_put_count(at, record->payload_size);
    at = csv_put_count(at, record->broadcast);
    at = csv_put_count(at, record->duplicate);
    at = record->tics.count ? csv_put_count(at, record->tics.first) : csv_put_empty(at);
    at = csv_put_count(at, record->tics.count);
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        at =
            record->cause_ns ? csv_put_time(at, record->cause_ns[i], NS_PER_MS) : csv_put_empty(at);
    at = csv_put_count(at, record->corrupted);
    at[-1] = '\n';
    log_file_end_entry(file, at);
}

static void log_tic(struct probe *probe, const struct game_record *record)
{
    if (record->event != GAME_TIC)
        return;
    struct log_file *file = ((struct packet_log *)probe)->tics;
    char *at = csv_put_count(log_file_begin_entry(file), record->peer);
    at = csv_put_count(at, record->tic);
    at = csv_put_time(at, record->at_ns, NS_PER_S);
    if (record->hashed)
        at += sprintf(at, "%016" PRIx64, record->hash);
    *at++ = '\n';
    log_file_end_entry(file, at);
}

static void destroy(struct probe *probe)
{
    free(probe);
}

static void name_columns(struct log_file *packets)
{
    char *at = stpcpy(log_file_begin_entry(packets),
                      "id,from,to,sent_s,at_s,delay_ms,fate,size,payload,broadcast,duplicate,"
                      "first_tic,tics");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        at += sprintf(at, ",%s_ms", cause_name(cause));
    log_file_end_entry(packets, stpcpy(at, ",corrupted\n"));
}

void packet_log_attach(struct recorder *recorder, struct log_file *packets, struct log_file *tics)
{
    struct packet_log *log = allocate(1, sizeof *log);
    *log = (struct packet_log){
        { .fate = packets ? log_packet : NULL, .game = log_tic, .destroy = destroy }, packets, tics
    };
    if (packets)
        name_columns(packets);
    log_file_end_entry(tics, stpcpy(log_file_begin_entry(tics), "peer,tic,at_s,hash\n"));
    recorder_add(recorder, &log->probe);
}
