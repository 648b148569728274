#include "bench/cli/driver_choice.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/cli/terminal.h"
#include "bench/core/limits.h"
#include "bench/core/units.h"
#include "bench/drivers/preloaded/host/host.h"

const struct flag preload_flags[] = {
    { "virtual-time", NULL, "Give the peers a simulated clock: repeatable, and fast", false },
    { "no-namespaces", NULL, "Real time where namespaces are forbidden, as in Docker", false },
    { "journal", NULL, "Record each peer's inputs in DIR/peerN/journal, for replay", false },
    { "twice", NULL, "In virtual time, run the seed twice and name the first difference", false },
    TIME_STEP_FLAG,
    { "watchdog", "TIME",
      "In virtual time or with a journal, fail a peer that computes for this long without waiting "
      "(default 8s)",
      false },
    { 0 },
};

const struct flag namespace_flags[] = {
    { "outside", NULL, "Let peers reach what this machine can; its loopback is named host", false },
    { "forward", "PORT", "Make 127.0.0.1:PORT on every other peer lead to peer 1", true },
    { 0 },
};

static bool add_forwarded_port(struct live_options *live, const char *text, struct error *error)
{
    int64_t port;
    if (!parse_count(text, &port, error) || port < 1 || port > UINT16_MAX)
        return fail(error, "--forward: '%s' is not a port, from 1 to %d", text, UINT16_MAX);
    for (size_t i = 0; i < live->forwarded_count; i++)
        if (live->forwarded[i] == port)
            return true;
    if (live->forwarded_count == LIVE_FORWARDED_PORTS)
        return fail(error, "--forward: the limit is %d ports", LIVE_FORWARDED_PORTS);
    live->forwarded[live->forwarded_count++] = (uint16_t)port;
    return true;
}

static bool read_live_options(const struct arguments *arguments, bool real_programs,
                              struct live_options *live, struct error *error)
{
    size_t count;
    const char **ports = flag_values(arguments, "forward", &count);
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++)
        sound = add_forwarded_port(live, ports[i], error);
    free(ports);
    live->outside = flag_given(arguments, "outside");
    if (sound && (live->outside || count) && !real_programs)
        return fail(error, "--outside and --forward are for real programs; add a --peer");
    return sound;
}

bool watchdog_read(const struct arguments *arguments, int64_t *watchdog_ns, struct error *error)
{
    *watchdog_ns = DEFAULT_WATCHDOG_NS;
    return flag_time(arguments, "watchdog", 100 * NS_PER_MS, LIMIT_DURATION_NS, watchdog_ns, error);
}

bool time_step_read(const struct arguments *arguments, int64_t *step_ns, struct error *error)
{
    return flag_time(arguments, "time-step", 0, NS_PER_S, step_ns, error);
}

static bool flags_agree(const struct arguments *arguments, uint32_t interactive,
                        struct error *error)
{
    bool virtual_time = flag_given(arguments, "virtual-time");
    if (flag_given(arguments, "watchdog") && !virtual_time && !flag_given(arguments, "journal"))
        return fail(error, "--watchdog needs --virtual-time or --journal");
    if (flag_given(arguments, "twice") && !virtual_time)
        return fail(error, "--twice needs --virtual-time");
    if (flag_given(arguments, "time-step") && !virtual_time)
        return fail(error, "--time-step needs --virtual-time");
    if (flag_given(arguments, "outside") || flag_given(arguments, "forward"))
        return fail(error, "--outside and --forward need namespaces, so they cannot go with "
                           "--virtual-time, --no-namespaces or --journal");
    if (interactive && virtual_time)
        return fail(error,
                    "peer %u wants the terminal, and virtual time would not wait for you; "
                    "use --no-namespaces",
                    interactive);
    return true;
}

bool driver_choose(const struct arguments *arguments, struct experiment_options *options,
                   bool many_runs, union chosen_driver *chosen, struct error *error)
{
    uint32_t interactive = options->programs.interactive;
    status_shower *show_status =
        interactive || many_runs ? NULL : terminal_status_shower(arguments);
    options->driver = &chosen->driver;
    options->twice = flag_given(arguments, "twice");
    if (interactive && many_runs && !flag_given(arguments, "virtual-time"))
        return fail(error,
                    "peer %u wants the terminal, which a sweep cannot give; use `lagbench run`",
                    interactive);
    /* Only one of the runs could have it. */
    if ((many_runs || options->twice) && !freopen("/dev/null", "r", stdin))
        return fail_with(error, EXIT_UNSUPPORTED, "cannot open /dev/null");
    if (!flag_first_given(arguments, preload_flags)) {
        chosen->namespaces = namespaces_driver((struct live_options){ .show_status = show_status });
        return read_live_options(arguments, options->scenario.real_programs,
                                 &chosen->namespaces.options, error);
    }
    bool virtual_time = flag_given(arguments, "virtual-time");
    chosen->preloaded = preloaded_driver((struct preload_options){
        .virtual_time = virtual_time,
        .journal = flag_given(arguments, "journal"),
        .show_status = virtual_time ? NULL : show_status,
    });
    return flags_agree(arguments, interactive, error) &&
           time_step_read(arguments, &chosen->preloaded.options.time_step_ns, error) &&
           watchdog_read(arguments, &chosen->preloaded.options.watchdog_ns, error);
}
