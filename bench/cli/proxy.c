#include "bench/drivers/proxy/proxy.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/cli/common.h"
#include "bench/cli/live_page.h"
#include "bench/cli/message.h"
#include "bench/cli/terminal.h"
#include "bench/core/limits.h"
#include "bench/os/interrupt.h"
#include "bench/run/dissection.h"

#define USUAL_IDLE_NS (60 * NS_PER_S)

static const struct flag proxy_flags[] = {
    { "listen", "ADDR:PORT", "Where clients send, such as 0.0.0.0:2343 or [::1]:2343", true },
    { "to", "ADDR:PORT", "The real server", false },
    { "tcp", NULL, "Relay TCP on the same port too", false },
    { "max-clients", "N", "The most clients at once (default 249, if the network takes them)",
      false },
    { "players", "N", "The most peers at once, counting the server too", false },
    { "idle", "TIME", "Forget a client that sends nothing for this long (default 60s)", false },
    { "rejoin-after", "TIME",
      "Let a client that reconnects keep its number, if its old port has been silent this long",
      false },
    { 0 },
};

/* As many as can be; or for a network with few places, such as a piconet, the scenario's own. */
static bool count_peers(const struct arguments *arguments, struct scenario_options *options,
                        struct error *error)
{
    int64_t clients = 0, peers = 0;
    if (!flag_count(arguments, "max-clients", 1, LIMIT_REAL_PEERS - 1, &clients, error) ||
        !flag_count(arguments, "players", 2, LIMIT_REAL_PEERS, &peers, error))
        return false;
    if (clients && peers)
        return fail(error, "--max-clients and --players say the same thing; give one");
    options->real_programs = options->has_server = options->remote_peers = true;
    options->players = (uint32_t)(clients ? clients + 1 : peers);
    if (options->players)
        return true;
    options->players = LIMIT_REAL_PEERS;
    if (!scenario_rehearse(options, &(struct error){ 0 }))
        options->players = 0;
    return true;
}

static bool read_setup(const struct arguments *arguments, struct proxy_setup *setup,
                       struct error *error)
{
    const char *server = flag_value(arguments, "to");
    if (!server || !flag_given(arguments, "listen"))
        return fail(error, "proxy needs --listen ADDR:PORT for the clients and --to ADDR:PORT for "
                           "the server");
    if (!endpoint_parse(&setup->server, server, 0, error))
        return fail_at(error, "--to");
    if (endpoint_port(&setup->server) == 0)
        return fail(error, "--to: the server's port cannot be 0");
    setup->show_status = terminal_status_shower(arguments);
    setup->announce = flag_given(arguments, "quiet") ? NULL : terminal_say;
    setup->tcp = flag_given(arguments, "tcp");
    setup->idle_ns = USUAL_IDLE_NS;
    return flag_time(arguments, "idle", NS_PER_MS, LIMIT_DURATION_NS, &setup->idle_ns, error) &&
           flag_time(arguments, "rejoin-after", NS_PER_MS, LIMIT_DURATION_NS, &setup->rejoin_ns,
                     error);
}

static bool listen_as_told(const struct arguments *arguments, struct proxy_setup *setup,
                           struct error *error)
{
    size_t count;
    const char **texts = flag_values(arguments, "listen", &count);
    bool bound = true;
    for (size_t i = 0; bound && i < count; i++) {
        struct endpoint address;
        bound =
            endpoint_parse(&address, texts[i], 0, error) && proxy_listen(setup, &address, error);
    }
    free(texts);
    return bound || fail_at(error, "--listen");
}

static void say_where(void *context, struct experiment *experiment)
{
    const struct proxy_setup *setup = context;
    for (size_t i = 0; setup->announce && i < setup->listener_count; i++)
        print_line(stderr, "Listening on %s for %s, in %s. Ctrl-C ends it.",
                   endpoint_name(&setup->addresses[i]).text, endpoint_name(&setup->server).text,
                   experiment->folder);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct proxy_setup setup = { .driver = proxy_driver };
    struct experiment_options options = { .driver = &setup.driver,
                                          .dissector = flag_value(arguments, "dissector"),
                                          .fresh_folder = true,
                                          .rehearse = true,
                                          .starting = say_where,
                                          .context = &setup };
    char *rate_setting = NULL;
    interrupt_catch();
    bool ready =
        options_read_scenario(arguments, &options, error) && read_setup(arguments, &setup, error) &&
        dissection_adopt_rate(options.dissector, &options.scenario, &rate_setting, error) &&
        count_peers(arguments, &options.scenario, error) &&
        listen_as_told(arguments, &setup, error);
    options.scenario.warn = terminal_warn;
    enum exit_status status = ready ? present_live_run(arguments, &options, error) : error->status;
    proxy_setup_release(&setup);
    options_release(&options);
    free(rate_setting);
    return status;
}

const struct command proxy_command = {
    .name = "proxy",
    .operands = "SCENARIO",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Relay UDP and TCP across a scenario, for phones, consoles and other machines",
    .details = "The server is peer 1, and each client the next peer. It needs no namespaces, and "
               "listens only where it is told. It ends at the duration or on Ctrl-C.",
    .example = "lagbench proxy 3g --listen 127.0.0.1:2343 --to 127.0.0.1:2342",
    .flag_groups = (const struct flag *const[]){ proxy_flags, watching_flags, ui_flags,
                                                 scenario_flags, output_flags, log_flags, NULL },
    .run = run,
};
