#include "bench/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bench/cli/command.h"
#include "bench/core/units.h"
#include "bench/os/wall_clock.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static bool terminal_can_redraw(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static struct quantity show_wait(double seconds)
{
    struct quantity shown;
    snprintf(shown.text, sizeof shown.text, "%.0f %s", ceil(seconds < 120 ? seconds : seconds / 60),
             seconds < 120 ? "s" : "min");
    return shown;
}

static void draw(const struct progress *progress, size_t done, size_t total)
{
    char left[60] = "", line[160], bar[] = "------------------------------";
    memset(bar, '#', (sizeof bar - 1) * done / total);
    if (done > progress->done_at_start) {
        double seconds = time_to_s(progress->drawn_ns - progress->started_ns) *
                         (double)(total - done) / (double)(done - progress->done_at_start);
        snprintf(left, sizeof left, ", %s left", show_wait(seconds).text);
    }
    snprintf(line, sizeof line, "[%s] %zu/%zu runs%s", bar, done, total, left);
    fprintf(stderr, ERASE_LINE "%.*s", terminal_columns() - 1, line);
}

static struct quantity show_wait_for(const struct progress *progress, size_t runs, int64_t each_ns)
{
    return show_wait(ceil((double)runs / (double)progress->at_once) * time_to_s(each_ns));
}

static void say_how_long(const struct progress *progress, size_t runs)
{
    fprintf(stderr, "%s%zu run%s in real time, ", progress->may_end_early ? "Up to " : "", runs,
            runs == 1 ? "" : "s");
    if (progress->at_once == 1)
        fputs("one at a time. ", stderr);
    else
        fprintf(stderr, "%zu at a time. ", progress->at_once);
    if (progress->run_ns == TIME_NEVER)
        fputs("With no --duration, the first will show how long they take.\n", stderr);
    else
        fprintf(stderr, "This will take about %s, or less if the programs end early.\n",
                show_wait_for(progress, runs, progress->run_ns).text);
}

static void start(struct progress *progress, size_t done, size_t total, int64_t now_ns)
{
    progress->started = true;
    progress->visible = total > 0 && terminal_can_redraw();
    progress->done_at_start = done;
    progress->started_ns = now_ns;
    progress->drawn_ns = now_ns - REDRAW_NS;
    if (done > 0)
        fprintf(stderr, "Resuming: %zu of %zu runs are done already.\n", done, total);
    if (progress->real_time && done < total)
        say_how_long(progress, total - done);
}

static void warn_of_disk(struct progress *progress, size_t done, size_t total)
{
    char *warning = sweep_forecast_update(&progress->disk, done, total);
    if (warning) {
        fputs(progress->visible ? ERASE_LINE : "", stderr);
        print_warning(warning);
    }
    free(warning);
}

void progress_show(void *watcher, size_t done, size_t total)
{
    struct progress *progress = watcher;
    int64_t now_ns = wall_clock_ns();
    if (!progress->started)
        start(progress, done, total, now_ns);
    else if (progress->real_time && progress->run_ns == TIME_NEVER &&
             done == progress->done_at_start + 1 && done < total)
        fprintf(stderr, "%sThe rest will take about %s.\n", progress->visible ? ERASE_LINE : "",
                show_wait_for(progress, total - done, now_ns - progress->started_ns).text);
    warn_of_disk(progress, done, total);
    if (progress->visible && (done == total || now_ns - progress->drawn_ns >= REDRAW_NS)) {
        progress->drawn_ns = now_ns;
        draw(progress, done, total);
    }
}

void progress_erase(struct progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    progress->visible = false;
}
