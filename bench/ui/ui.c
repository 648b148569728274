#include "bench/ui/ui.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/files.h"
#include "bench/os/process.h"
#include "bench/ui/feed.h"
#include "bench/ui/server.h"
#include "probes/measure/json.h"

enum { SERVER_NICENESS = 5 };

struct ui {
    int listener;
    struct guards guards;
    char *url, *folder;
    struct feed *feed;
    pid_t server;
};

/* Nobody can browse to 0.0.0.0, so this gives an address that other devices may reach. */
static struct endpoint reachable_address(const struct endpoint *bound)
{
    if (!endpoint_is_wildcard(bound))
        return *bound;
    struct endpoint found = endpoint_loopback(bound->any.sa_family, endpoint_port(bound));
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    for (const struct ifaddrs *next = all; next; next = next->ifa_next) {
        if (!next->ifa_addr || next->ifa_addr->sa_family != AF_INET ||
            (next->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
            continue;
        found = (struct endpoint){ .size = sizeof found.ipv4 };
        memcpy(&found.ipv4, next->ifa_addr, sizeof found.ipv4);
        found.ipv4.sin_port = htons(endpoint_port(bound));
        break;
    }
    freeifaddrs(all);
    return found;
}

static bool listen_on(struct ui *ui, const char *address, struct error *error)
{
    bool has_port = strchr(address[0] == '[' ? address + strcspn(address, "]") : address, ':');
    char *whole = text_format("%s%s", address, has_port ? "" : ":0");
    struct endpoint place;
    bool known = endpoint_parse(&place, whole, 0, error);
    free(whole);
    if (!known)
        return false;
    ui->listener = socket(place.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (ui->listener < 0 ||
        setsockopt(ui->listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(ui->listener, &place.any, place.size) < 0 || listen(ui->listener, SOMAXCONN) < 0 ||
        getsockname(ui->listener, &place.any, &place.size) < 0)
        return fail(error, "cannot listen on %s: %s", address, strerror(errno));
    place = reachable_address(&place);
    ui->url = text_format("http://%s/?token=%s", endpoint_name(&place).text, ui->guards.token);
    return true;
}

struct ui *ui_open(const char *address, struct error *error)
{
    struct ui *ui = allocate(1, sizeof *ui);
    ui->listener = -1;
    address = address ? address : "127.0.0.1";
    if (server_prepare(error) && guards_start(&ui->guards, address, error) &&
        listen_on(ui, address, error))
        return ui;
    ui_close(ui, false);
    return NULL;
}

const char *ui_url(const struct ui *ui)
{
    return ui->url;
}

/* It holds the token, so only its owner may read it. */
static bool write_url(const struct ui *ui, struct error *error)
{
    char *line = text_format("%s\n", ui->url);
    mode_t usual_mask = umask(0177);
    bool written = output_write(ui->folder, "ui.url", line, strlen(line), error);
    umask(usual_mask);
    free(line);
    return written;
}

static _Noreturn void become_server(struct ui *ui, const struct scenario *scenario, pid_t parent,
                                    int feed)
{
    /* Ctrl-C ends the run, whose report is still to be served. */
    static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    process_follow_parent(parent, SIGKILL);
    descriptors_keep_only((const int[]){ ui->listener, feed }, 2);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + SERVER_NICENESS);
    _exit(server_run(ui->listener, feed, &ui->guards, scenario, ui->folder) ? EXIT_DONE
                                                                            : EXIT_UNSUPPORTED);
}

bool ui_start(struct ui *ui, struct experiment *experiment, struct error *error)
{
    int ends[2];
    ui->folder = text_copy(experiment->folder);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_with(error, EXIT_UNSUPPORTED, "--ui: %s", strerror(errno));
    pid_t parent = getpid();
    ui->server = fork();
    if (ui->server == 0)
        become_server(ui, experiment->scenario, parent, ends[1]);
    int problem = errno;
    close(ends[1]);
    descriptor_close(&ui->listener);
    ui->feed = feed_start(experiment, ends[0]);
    if (ui->server < 0)
        return fail_with(error, EXIT_UNSUPPORTED, "--ui: %s", strerror(problem));
    return write_url(ui, error);
}

/* Null if the run wrote none. */
static json_t *own_file(const struct ui *ui, const char *name)
{
    char *path = text_format("%s/%s", ui->folder, name), bytes[BUFSIZ];
    FILE *file = fopen(path, "re");
    struct text text = { 0 };
    for (size_t size; file && (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        text_add_bytes(&text, bytes, size);
    json_t *json = json_text(text.data);
    if (file)
        fclose(file);
    free(text.data);
    free(path);
    return json;
}

void ui_close(struct ui *ui, bool reported)
{
    if (ui->feed) {
        json_t *playtest = reported ? own_file(ui, "playtest.lua") : json_null();
        if (reported && json_is_null(playtest))
            playtest = own_file(ui, "scenario.lua");
        feed_end(ui->feed, json_pack("{so so}", "playtest", playtest, "report",
                                     reported ? own_file(ui, "report.html") : json_null()));
    }
    if (ui->server > 0)
        process_reap(ui->server);
    descriptor_close(&ui->listener);
    free(ui->url);
    free(ui->folder);
    free(ui);
}
