#include "bench/cli/live_page.h"

#include "bench/cli/message.h"
#include "bench/ui/ui.h"

const struct flag ui_flags[] = {
    { "ui", NULL, "Serve the live page on loopback, and write its address to DIR/ui.url", false },
    { "ui-listen", "ADDR[:PORT]",
      "Serve the live page on this address, such as 0.0.0.0:8080 for other devices", false },
    { 0 },
};

struct served_run {
    const struct experiment_options *options; /* the command's own */
    struct ui *ui;
};

static void start_serving(void *context, struct experiment *experiment)
{
    const struct served_run *run = context;
    struct error error;
    if (run->options->starting)
        run->options->starting(run->options->context, experiment);
    if (ui_start(run->ui, experiment, &error))
        print_line(stderr, "Live page: %s", ui_url(run->ui));
    else
        scenario_abort(experiment->scenario, &error);
}

enum exit_status present_live_run(const struct arguments *arguments,
                                  const struct experiment_options *options, struct error *error)
{
    const char *flag = flag_first_given(arguments, ui_flags);
    if (!flag)
        return present_run(arguments, options, error);
    struct served_run run = { options, ui_open(flag_value(arguments, "ui-listen"), error) };
    if (!run.ui) {
        error_locate(error, flag_given(arguments, "ui-listen") ? "--ui-listen" : "--ui");
        return error->status;
    }
    struct experiment_options served = *options;
    served.starting = start_serving;
    served.context = &run;
    enum exit_status status = present_run(arguments, &served, error);
    ui_close(run.ui, error->status == EXIT_DONE);
    return status;
}
