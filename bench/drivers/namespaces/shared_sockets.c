#include "bench/drivers/namespaces/shared_sockets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/process.h"

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 10000, MOST_SOCKETS = 4096, PATH_BYTES = 64 };

/* A process that has a socket open. Its peer is 0 outside the test network. */
struct holder {
    ino_t socket;
    uint32_t peer;
    pid_t pid;
};

struct search {
    ino_t networks[LIMIT_REAL_PEERS + 1];
    uint32_t network_count;
    struct holder holders[MOST_SOCKETS];
    size_t holder_count;
    int findings;
};

#define UNKNOWN_PEER UINT32_MAX /* the process is ending, or is another user's */

static uint32_t peer_of(const struct search *search, pid_t pid)
{
    char path[PATH_BYTES];
    struct stat network;
    snprintf(path, sizeof path, "/proc/%d/ns/net", pid);
    if (stat(path, &network) != 0)
        return UNKNOWN_PEER;
    for (uint32_t peer = 1; peer < search->network_count; peer++)
        if (search->networks[peer] == network.st_ino)
            return peer;
    return 0;
}

/* 0 unless it is a UDP or TCP socket. Reading the link touches no file, which might be slow. */
static ino_t socket_at(pid_t pid, int fd)
{
    static const char prefix[] = "socket:[";
    char path[PATH_BYTES], target[PATH_BYTES] = "", protocol[32] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    if (readlink(path, target, sizeof target - 1) < 0 || !text_starts(target, prefix) ||
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
        !(text_starts(protocol, "UDP") || text_starts(protocol, "TCP")))
        return 0;
    return strtoul(target + strlen(prefix), NULL, 10);
}

static void add_holder_name(struct text *text, const struct holder *holder)
{
    char path[PATH_BYTES], name[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", holder->pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool named = fd >= 0 && read(fd, name, sizeof name - 1) > 0;
    descriptor_close(&fd);
    text_add(text, "%.*s ", (int)strcspn(name, "\n"), named ? name : "");
    if (holder->peer)
        text_add(text, "in peer %u", holder->peer);
    else
        text_add(text, "outside the test network");
}

static _Noreturn void report(const struct search *search, const struct holder *one,
                             const struct holder *other)
{
    struct text names = { 0 };
    add_holder_name(&names, one);
    text_add(&names, " and ");
    add_holder_name(&names, other);
    _exit(!descriptor_write(search->findings, names.data, names.length));
}

/* Its helpers visit the peers' networks, with its descriptors. */
static bool is_lagbench(pid_t pid)
{
    char path[PATH_BYTES];
    struct stat theirs, own;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return stat(path, &theirs) != 0 || (stat("/proc/self/exe", &own) == 0 &&
                                        own.st_dev == theirs.st_dev && own.st_ino == theirs.st_ino);
}

static void note_holder(struct search *search, struct holder holder)
{
    if (holder.peer && is_lagbench(holder.pid))
        return;
    for (const struct holder *known = search->holders;
         known < search->holders + search->holder_count; known++)
        if (known->socket == holder.socket && known->peer != holder.peer)
            report(search, known, &holder);
    if (holder.peer && search->holder_count < MOST_SOCKETS)
        search->holders[search->holder_count++] = holder;
}

/* The next entry that is a number; -1 at the end. */
static int next_number(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return (int)strtol(entry->d_name, NULL, 10);
    return -1;
}

/* The standard streams may be sockets that lagbench itself was given. */
static void search_process(struct search *search, pid_t pid, uint32_t peer)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    for (int fd; (fd = next_number(descriptors)) >= 0;) {
        ino_t socket = fd > STDERR_FILENO ? socket_at(pid, fd) : 0;
        if (socket)
            note_holder(search, (struct holder){ socket, peer, pid });
    }
    if (descriptors)
        closedir(descriptors);
}

static void search_processes(struct search *search, bool of_peers)
{
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_number(processes)) >= 0;) {
        uint32_t peer = peer_of(search, pid);
        if (peer != UNKNOWN_PEER && (peer != 0) == of_peers)
            search_process(search, pid, peer);
    }
    if (processes)
        closedir(processes);
}

static _Noreturn void watch(const struct namespaces *namespaces, int findings, pid_t driver)
{
    process_follow_parent(driver, SIGKILL);
    struct search *search = allocate(1, sizeof *search);
    search->findings = findings;
    for (struct stat network; search->network_count < namespaces->count &&
                              fstat(namespaces->network[search->network_count], &network) == 0;)
        search->networks[search->network_count++] = network.st_ino;
    descriptors_keep_only(&findings, 1);
    process_rename("lagbench-watch");
    setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1);

    for (int pause_ms = FIRST_PAUSE_MS;;
         pause_ms += pause_ms < LONGEST_PAUSE_MS ? pause_ms / 2 : 0) {
        poll(NULL, 0, pause_ms);
        search->holder_count = 0;
        search_processes(search, true);
        if (search->holder_count > 0)
            search_processes(search, false);
    }
}

bool socket_watcher_start(struct socket_watcher *watcher, const struct namespaces *namespaces,
                          struct error *error)
{
    int findings[2] = { -1, -1 };
    pid_t driver = getpid(), child = pipe2(findings, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (child == 0)
        watch(namespaces, findings[1], driver);
    int reason = errno;
    descriptor_close(&findings[1]);
    if (child < 0) {
        descriptor_close(&findings[0]);
        return fail_with(error, EXIT_UNSUPPORTED, "cannot start a process: %s; see `ulimit -u -n`",
                         strerror(reason));
    }
    *watcher = (struct socket_watcher){ child, findings[0] };
    return true;
}

void socket_watcher_stop(struct socket_watcher *watcher, struct warnings *warnings)
{
    if (!watcher->pid)
        return;
    kill(watcher->pid, SIGKILL);
    process_reap(watcher->pid);
    char names[256] = "";
    if (read(watcher->findings, names, sizeof names - 1) > 0)
        warnings_add(warnings,
                     "%s share a socket, so one of them does not send from its own address, and "
                     "the figures are wrong. Under Wine, give each peer a wineserver of its own "
                     "with WINEPREFIX=$PWD/wine$LAGBENCH_PEER",
                     names);
    close(watcher->findings);
    watcher->pid = 0;
}
