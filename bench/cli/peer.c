#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/cli/common.h"
#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "bench/os/interrupt.h"
#include "bench/programs/reference_peer.h"

static const struct flag peer_flags[] = {
    { "number", "N", "Which peer this is, from 1 (default: LAGBENCH_PEER)", false },
    { "address", "ADDR[:PORT]", "Each peer's address in turn, its own too (default: 10.77.0.N)",
      true },
    { "duration", "TIME", "How long to play (default 60s)", false },
    { "from", "TIME", "Start the game's clock at this time, for a peer that comes back", false },
    { "seed", "N", "The game's seed, the same for all peers (default 1)", false },
    { "set", "KEY=VALUE", "Change game.SETTING or a param", true },
    { 0 },
};

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    int64_t number;
    bool given = text && parse_count(text, &number, &(struct error){ 0 });
    return given && number >= 0 && number <= LIMIT_PEERS ? number : otherwise;
}

static bool read_addresses(const struct arguments *arguments, struct endpoint **addresses,
                           size_t *count, struct error *error)
{
    const char **texts = flag_values(arguments, "address", count);
    *addresses = *count ? allocate(*count, sizeof **addresses) : NULL;
    bool sound = true;
    for (size_t i = 0; sound && i < *count; i++) {
        sound = endpoint_parse(&(*addresses)[i], texts[i], REFERENCE_PORT, error);
        if (sound && (*addresses)[i].any.sa_family != (*addresses)[0].any.sa_family)
            sound = fail(error, "give either IPv4 or IPv6 addresses, not both");
    }
    free(texts);
    return sound || fail_at(error, "--address");
}

/* With no --players, the game must come to `peer_count` peers, a dedicated host included. */
static struct scenario *load_game(struct scenario_options *options, uint32_t peer_count,
                                  struct error *error)
{
    bool derived = !options->players && peer_count;
    if (derived)
        options->players = peer_count;
    struct scenario *scenario = scenario_load(options, NULL, error);
    if (!scenario || !derived || scenario->peer_count <= peer_count ||
        scenario->peer_count >= 2 * peer_count)
        return scenario;
    options->players -= scenario->peer_count - peer_count;
    scenario_free(scenario);
    return scenario_load(options, NULL, error);
}

static bool play(const struct arguments *arguments, struct scenario *scenario,
                 const struct endpoint *addresses, size_t address_count, struct error *error)
{
    int64_t self = number_in("LAGBENCH_PEER", 0);
    if (!flag_count(arguments, "number", 1, scenario->peer_count, &self, error))
        return false;
    if (self < 1 || self > scenario->peer_count)
        return fail(error, "say which of the %u peers this is, with --number",
                    scenario->peer_count);
    if (addresses ? address_count != scenario->peer_count : !getenv("LAGBENCH_PEER"))
        return fail(error,
                    "give one --address for each of the %u peers, or start this under "
                    "`lagbench run`",
                    scenario->peer_count);

    struct reference_setup setup = { .self = (uint32_t)self,
                                     .addresses = addresses,
                                     .records_fd = (int)number_in("LAGBENCH_TICS_FD", -1),
                                     .start_fd = (int)number_in(REFERENCE_START_VARIABLE, -1) };
    struct reference_totals totals = { 0 };
    interrupt_catch();
    if (!flag_time(arguments, "from", 0, scenario_end_ns(scenario), &setup.from_ns, error) ||
        !reference_peer_run(scenario, &setup, &totals, error))
        return false;
    if (setup.records_fd >= 0) /* the run gives the results */
        return true;
    printf("%s, peer %u of %u: %" PRIu64 " tics in %.1f s, %" PRIu64 " packets sent, %" PRIu64
           " received\n",
           scenario->topology->name, setup.self, scenario->peer_count, totals.tics,
           time_to_s(totals.played_ns), totals.sent, totals.received);
    return totals.received > 0 || fail_with(error, EXIT_FAILED, "no packet came from another peer");
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct arguments with_scenario = *arguments;
    const char *usual_scenario = "lan";
    if (arguments->operand_count == 0)
        with_scenario.operands = &usual_scenario;

    struct experiment_options options = { 0 };
    struct endpoint *addresses = NULL;
    size_t count = 0;
    struct scenario *scenario = NULL;
    if (options_read(&with_scenario, &options, error) &&
        read_addresses(arguments, &addresses, &count, error)) {
        options.scenario.warn = NULL; /* those are about the network, which is not played here */
        count = addresses ? count : (size_t)number_in("LAGBENCH_PEERS", 0);
        scenario = load_game(&options.scenario, (uint32_t)count, error);
    }
    bool played = scenario && play(arguments, scenario, addresses, count, error);
    scenario_free(scenario);
    free(addresses);
    options_release(&options);
    return played ? EXIT_DONE : error->status;
}

const struct command peer_command = {
    .name = "peer",
    .operands = "[SCENARIO]",
    .most_operands = 1,
    .summary = "Play one reference peer on real sockets",
    .details = "Only the scenario's game is used; the network is whatever lies between the peers. "
               "Under `lagbench run` a peer knows its number and the others' addresses.",
    .example = "lagbench run 3g --players 3 --peer 'lagbench peer --topology relay --duration 5s'\n"
               "lagbench peer --number 1 --address 192.168.1.20 --address 192.168.1.21",
    .flag_groups = (const struct flag *const[]){ game_flags, peer_flags, NULL },
    .run = run,
};
