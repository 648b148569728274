#include "bench/run/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/files.h"
#include "bench/os/process.h"
#include "bench/run/emulator.h"
#include "bench/run/snapshot.h"
#include "bench/script/steering.h"

#define SOCKET_NAME "control.sock"
#define PROTOCOL "2"
#define CALLER_PATIENCE_NS NS_PER_S

enum { MESSAGE_BYTES = 65536, MOST_WORDS = 1024, ANSWER_PATIENCE_S = 10, ANSWERER_NICENESS = 10 };

/* Through the folder's descriptor, because a socket's path may have only 107 bytes. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    return address;
}

struct message {
    size_t count;
    const char *words[MOST_WORDS];
    char bytes[MESSAGE_BYTES + 1];
};

static void receive_words(int fd, struct message *message)
{
    ssize_t size = recv(fd, message->bytes, MESSAGE_BYTES, 0);
    message->bytes[size > 0 ? size : 0] = '\0';
    message->count = 0;
    for (char *word = message->bytes; word < message->bytes + size && message->count < MOST_WORDS;
         word += strlen(word) + 1)
        message->words[message->count++] = word;
}

void control_open(struct control *control, struct emulator *emulator)
{
    struct scenario *scenario = emulator->experiment->scenario;
    const char *folder = emulator->experiment->folder;
    *control = (struct control){
        .emulator = emulator,
        .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
        .listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
        .caller = -1,
    };
    struct sockaddr_un address = address_in(control->folder);
    mode_t usual_mask = umask(0177);
    bool bound = output_reserve(folder, SOCKET_NAME, &(struct error){ 0 }) &&
                 bind(control->listener, (struct sockaddr *)&address, sizeof address) == 0;
    umask(usual_mask);
    if (bound && listen(control->listener, SOMAXCONN) == 0)
        return;
    warnings_add(&scenario->warnings, "%s/" SOCKET_NAME ": %s; `lagbench ctl` will not work",
                 folder, strerror(errno));
    descriptor_close(&control->listener);
}

/* Free it. */
static char *playtest_script(const struct control *control)
{
    struct text script = { 0 };
    scenario_write_script(control->emulator->experiment->scenario, &script);
    if (control->by_hand.length)
        text_add(&script, "\n-- What was done by hand.\n%s", control->by_hand.data);
    return script.data;
}

static void save_playtest(const struct control *control)
{
    struct experiment *experiment = control->emulator->experiment;
    struct error error;
    char *script = playtest_script(control);
    if (!output_write(experiment->folder, "playtest.lua", script, strlen(script), &error))
        warnings_add(&experiment->scenario->warnings, "%s", error.message);
    free(script);
}

void control_close(struct control *control)
{
    if (control->by_hand.length)
        save_playtest(control);
    free(control->by_hand.data);
    control->by_hand = (struct text){ 0 };
    for (size_t i = 0; i < COUNT_OF(control->answerers); i++)
        if (control->answerers[i] && kill(control->answerers[i], SIGKILL) == 0)
            process_reap(control->answerers[i]);
    if (control->listener >= 0)
        unlinkat(control->folder, SOCKET_NAME, 0);
    descriptor_close(&control->caller);
    descriptor_close(&control->listener);
    descriptor_close(&control->folder);
}

void control_watch(struct control *control, struct waiter *waiter)
{
    int fd = control->caller >= 0 ? control->caller : control->listener;
    control->watched = waiter_watch(waiter, fd, POLLIN);
}

static void send_answer(int fd, bool done, const char *text)
{
    char *answer = text_format("%c%s", done ? '+' : '-', text);
    for (size_t sent = 0, size = strlen(answer) + 1; sent < size; sent += MESSAGE_BYTES)
        if (send(fd, answer + sent, size - sent < MESSAGE_BYTES ? size - sent : MESSAGE_BYTES,
                 MSG_NOSIGNAL) < 0)
            break;
    free(answer);
}

static pid_t *free_answerer(struct control *control)
{
    pid_t *found = NULL;
    for (pid_t *child = control->answerers;
         child < control->answerers + COUNT_OF(control->answerers); child++) {
        if (*child && waitpid(*child, NULL, WNOHANG) != 0)
            *child = 0;
        found = *child ? found : child;
    }
    return found;
}

/* A child does the work and waits for the caller, so that packets wait for neither. */
static void answer_from_child(struct control *control, bool status)
{
    pid_t *child = free_answerer(control), pid = child ? fork() : -1;
    if (pid < 0)
        send_answer(control->caller, false, "the run is too busy to answer; ask again");
    if (pid > 0)
        *child = pid;
    if (pid != 0)
        return;
    /* It has copies of the run's logs, and must not write to them. */
    descriptors_keep_only(&control->caller, 1);
    setpriority(PRIO_PROCESS, 0, ANSWERER_NICENESS);
    signal(SIGALRM, SIG_DFL);
    alarm(ANSWER_PATIENCE_S);
    fcntl(control->caller, F_SETFL, 0);
    send_answer(control->caller, true,
                status ? snapshot_take(control->emulator) : playtest_script(control));
    _exit(EXIT_DONE);
}

static void answer(struct control *control)
{
    struct message request;
    struct error error = { 0 };
    receive_words(control->caller, &request);
    const char *const *words = request.words;
    if (request.count < 2 || strcmp(words[0], PROTOCOL) != 0) {
        /* In the form that every release can read. */
        static const char refusal[] =
            "refused\0the run does not know this request; use the lagbench that started it";
        send(control->caller, refusal, sizeof refusal, MSG_NOSIGNAL);
    } else if (strcmp(words[1], "status") == 0 || strcmp(words[1], "save") == 0) {
        answer_from_child(control, strcmp(words[1], "status") == 0);
    } else {
        bool done = scenario_steer(control->emulator->experiment->scenario, words + 1,
                                   request.count - 1, &control->by_hand, &error);
        send_answer(control->caller, done, done ? "" : error.message);
    }
}

/* Some file systems ignore a socket's mode. */
static bool is_our_user(int fd)
{
    struct ucred caller;
    socklen_t size = sizeof caller;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 &&
           (caller.uid == geteuid() || caller.uid == 0);
}

void control_serve(struct control *control, const struct waiter *waiter)
{
    bool ready = waiter_events(waiter, control->watched) != 0;
    int64_t now_ns = events_now(control->emulator->experiment->scenario->events);
    if (control->caller >= 0) {
        if (ready)
            answer(control);
        if (ready || now_ns - control->caller_since_ns > CALLER_PATIENCE_NS)
            descriptor_close(&control->caller);
    } else if (ready) {
        control->caller = accept4(control->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        control->caller_since_ns = now_ns;
        if (!is_our_user(control->caller))
            descriptor_close(&control->caller);
    }
}

/* The live page's address is written a little before the run listens. */
static void await_start(int folder)
{
    enum { PAUSE_US = 10000, MOST_PAUSES = 500 };
    for (int pause = 0; pause < MOST_PAUSES; pause++) {
        if (faccessat(folder, SOCKET_NAME, F_OK, 0) == 0 ||
            faccessat(folder, "ui.url", F_OK, 0) != 0 ||
            faccessat(folder, TICS_NAME ".part", F_OK, 0) != 0)
            return;
        usleep(PAUSE_US);
    }
}

static bool call(int fd, const char *folder, struct error *error)
{
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return fail(error, "%s: %s; give the folder of a running `run` or `proxy`", folder,
                    strerror(errno));
    await_start(folder_fd);
    struct timeval patience = { .tv_sec = ANSWER_PATIENCE_S };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct sockaddr_un address = address_in(folder_fd);
    int reason = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    close(folder_fd);
    if (reason == ENOENT || reason == ECONNREFUSED)
        return fail(error, "%s: no real-time `run` or `proxy` is running in this folder", folder);
    return reason == 0 || fail(error, "%s/" SOCKET_NAME ": %s", folder, strerror(reason));
}

static bool send_request(int fd, const char *folder, const char *const *words, size_t count,
                         struct error *error)
{
    struct text message = { 0 };
    text_add_bytes(&message, PROTOCOL, sizeof PROTOCOL);
    for (size_t i = 0; i < count; i++)
        text_add_bytes(&message, words[i], strlen(words[i]) + 1);
    bool fits = message.length <= MESSAGE_BYTES && count < MOST_WORDS;
    bool sent = fits && send(fd, message.data, message.length, MSG_NOSIGNAL) > 0;
    if (!sent)
        error_set(error, EXIT_BAD_INPUT, "%s/" SOCKET_NAME ": %s", folder,
                  strerror(fits ? errno : EMSGSIZE));
    free(message.data);
    return sent;
}

static char *receive_answer(int fd, const char *folder, struct error *error)
{
    struct text answer = { 0 };
    char bytes[MESSAGE_BYTES], *text = NULL;
    bool whole = false;
    for (ssize_t size; !whole && (size = recv(fd, bytes, sizeof bytes, 0)) > 0;) {
        text_add_bytes(&answer, bytes, (size_t)size);
        whole = bytes[size - 1] == '\0';
    }
    if (!whole)
        error_set(error, EXIT_FAILED, "%s: the run has ended or does not answer", folder);
    else if (answer.data[0] == '+')
        text = text_copy(answer.data + 1);
    else if (answer.data[0] == '-')
        error_set(error, EXIT_BAD_INPUT, "%s", answer.data + 1);
    else
        error_set(error, EXIT_BAD_INPUT, "%s: use the lagbench that started this run", folder);
    free(answer.data);
    return text;
}

char *control_request(const char *folder, const char *const *words, size_t count,
                      struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    char *answer = call(fd, folder, error) && send_request(fd, folder, words, count, error)
                       ? receive_answer(fd, folder, error)
                       : NULL;
    descriptor_close(&fd);
    return answer;
}
