#include "bench/cli/analyze.h"

#include <stdlib.h>

#include "bench/cli/common.h"
#include "bench/core/units.h"
#include "bench/os/files.h"
#include "bench/os/interrupt.h"
#include "bench/run/folder.h"

const struct flag reading_flags[] = {
    { "filter", "EXPRESSION", "Read only the packets that match, such as 'udp port 5029'", false },
    { "interval", "TIME", "The time between pings, for a log that does not show it", false },
    { "column", "NAME", "The column of a table that holds the round trips", false },
    { 0 },
};

static const struct flag own_flags[] = {
    { "dissector", "NAME|FILE", "Read tics off the wire: enet, quake3, or your own in Lua", false },
    { "rate", "HZ", "The game's tic rate (default: the dissector's, or 35)", false },
    { "expect", "'METRIC < VALUE'", "Exit 1 unless this holds", true },
    { 0 },
};

bool reading_flags_read(const struct arguments *arguments, struct analyze_request *request,
                        struct analysis_options *options, struct error *error)
{
    request->path = arguments->operands[0];
    request->filter = flag_value(arguments, "filter");
    options->column = flag_value(arguments, "column");
    interrupt_catch();
    if (packet_log_is_at(request->path))
        print_warning(
            "a run's packet log holds the one-way delays of all its flows, but is read here as one "
            "series of round trips; `lagbench report DIR` has the run's own figures");
    return packet_log_check_present(request->path, error) &&
           flag_time(arguments, "interval", NS_PER_US, LONGEST_DELAY_NS, &options->interval_ns,
                     error);
}

static bool read_rate(const struct arguments *arguments, double *rate_hz, struct error *error)
{
    const char *text = flag_value(arguments, "rate");
    if (text && !parse_frequency(text, rate_hz, error))
        return fail_at(error, "--rate");
    return !text || (*rate_hz >= 1 && *rate_hz <= 1000) ||
           fail(error, "--rate must be 1 to 1000 tics a second, not %s", text);
}

static bool read_expectations(const struct arguments *arguments, struct expectations *expectations,
                              struct warnings *warnings, struct error *error)
{
    size_t count;
    const char **texts = flag_values(arguments, "expect", &count);
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++)
        sound = expectations_add(expectations, texts[i], "--expect", error);
    free((void *)texts);
    return sound && expectations_check(expectations, 0, 0, warnings, error);
}

/* The folder is touched only now, since the file may lie in it or turn out to be unreadable. */
static enum exit_status present(const struct arguments *arguments, const struct analysis *analysis,
                                struct error *error)
{
    const struct findings *findings = &analysis->findings;
    struct error unjudged = { 0 };
    bool judged = expectations_judge(analysis->options.expectations, findings->result, &unjudged);
    const char *folder = flag_value(arguments, "out");
    if (folder && !(folder_prepare(folder, flag_given(arguments, "force"), error) &&
                    folder_write_json(folder, "series.json", findings->series,
                                      JSON_COMPACT | JSON_REAL_PRECISION(12), error)))
        return error->status;
    enum exit_status status = present_findings(arguments, folder, findings, NULL, error);
    return judged || status > EXIT_FAILED ? status : unjudged.status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct analysis_options options = { .plots = flag_given(arguments, "out") ||
                                                 !flag_given(arguments, "json") };
    struct analyze_request request = { .dissector = flag_value(arguments, "dissector"),
                                       .print = print_script_line };
    if (!reading_flags_read(arguments, &request, &options, error) ||
        !read_rate(arguments, &options.tic_rate_hz, error))
        return error->status;

    char *command =
        arguments_text(arguments, (const char *const[]){ "out", "force", "json", NULL });
    struct warnings warnings = { .show = print_warning };
    struct analysis analysis;
    request.command = command;
    options.expectations = expectations_new_for_analysis();
    analysis_start(&analysis, &options, &warnings);
    bool sound = read_expectations(arguments, options.expectations, &warnings, error) &&
                 analyze_file(&request, &analysis, error);
    enum exit_status status = sound ? present(arguments, &analysis, error) : error->status;
    analysis_release(&analysis);
    expectations_free(options.expectations);
    warnings_clear(&warnings);
    free(command);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Judge a player's connection from a log or capture, and say what to try",
    .details = "FILE is a pcap or pcapng capture; the output of ping, fping, psping, tcping, "
               "Test-Connection, mtr, WinMTR, traceroute, tracert, iperf3, irtt or flent; a table "
               "of round "
               "trips; or a Mahimahi trace. Its content tells which. It may be gzipped, and - is "
               "standard input.",
    .example = "lagbench analyze player.pcapng --filter 'udp port 2342' --out player\n"
               "ping -D -i 0.2 -c 300 192.168.1.1 | lagbench analyze - --expect 'loss_share < 1%'",
    .flag_groups = (const struct flag *const[]){ reading_flags, own_flags, output_flags, NULL },
    .run = run,
};
