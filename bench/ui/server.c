#include "bench/ui/server.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/os/shared_library.h"
#include "bench/os/wall_clock.h"
#include "bench/run/control.h"
#include "bench/ui/backlog.h"
#include "bench/ui/controls.h"
#include "bench/ui/page.h"

/* clang-format off */
#define MICROHTTPD_CALLS(CALL) \
    CALL(MHD_add_response_header) CALL(MHD_create_response_from_buffer) \
    CALL(MHD_destroy_response) CALL(MHD_get_connection_info) CALL(MHD_get_daemon_info) \
    CALL(MHD_get_timeout) CALL(MHD_lookup_connection_value) CALL(MHD_queue_response) \
    CALL(MHD_resume_connection) CALL(MHD_run) CALL(MHD_start_daemon) CALL(MHD_suspend_connection)
/* clang-format on */

static struct {
    MICROHTTPD_CALLS(LIBRARY_CALL_MEMBER)
} http;

/* After the end, a page has the first long to ask again, and the second to read the report. */
#define ASKING_GRACE_NS NS_PER_S
#define READING_GRACE_NS (3 * NS_PER_S)

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    MOST_CONNECTIONS = 128,
    MOST_FROM_ONE_ADDRESS = 64,
    CONNECTION_BYTES = 32768, /* for a request's line and headers */
    MOST_BODY_BYTES = 8192,
    IDLE_S = 10,
    READS_A_SECOND = 100,
    CHANGES_A_SECOND = 20,
    HEAVY_A_SECOND = 2, /* `status` and `save`, for which the run forks */
    LONGEST_POLL_MS = 100,
    HTTP_TOO_LARGE = 413, /* libmicrohttpd has renamed it twice */
};

struct page_server {
    const struct guards *guards;
    const struct scenario *scenario; /* as the run began */
    const char *folder;
    char *page;
    struct feed_backlog backlog;
    struct rate_limit reads, changes, heavy;
    struct MHD_Connection *waiting[MOST_CONNECTIONS]; /* for the next sample */
    size_t waiting_count, open_requests;
    int64_t watched_ns; /* when a page last took samples of a run that went on; 0 for never */
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
                             const char *body)
{
    static const char *const headers[][2] = {
        { "Cache-Control", "no-store" },
        { "X-Content-Type-Options", "nosniff" },
        { "Referrer-Policy", "same-origin" },
        { "Content-Security-Policy",
          "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
          "img-src data:; connect-src 'self'; frame-ancestors 'none'; form-action 'none'" },
    };
    struct MHD_Response *response =
        http.MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    http.MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        http.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result queued = http.MHD_queue_response(connection, status, response);
    http.MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse_haste(struct MHD_Connection *connection)
{
    return reply(connection, MHD_HTTP_TOO_MANY_REQUESTS, PLAIN_TEXT,
                 "Too many requests. Wait a moment.");
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *query(struct MHD_Connection *connection, const char *name)
{
    return http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* A browser slows the timers of a hidden page, but not its requests, so the server sets the pace.
 */
static enum MHD_Result give_samples(struct page_server *server, struct MHD_Connection *connection)
{
    const char *given = query(connection, "since");
    uint64_t since = given ? strtoull(given, NULL, 10) : 0;
    if (!server->backlog.end)
        server->watched_ns = wall_clock_ns();
    if (since == server->backlog.count && !server->backlog.end &&
        server->waiting_count < MOST_CONNECTIONS) {
        server->waiting[server->waiting_count++] = connection;
        http.MHD_suspend_connection(connection);
        return MHD_YES;
    }
    char *samples = backlog_since(&server->backlog, since);
    enum MHD_Result queued = reply(connection, MHD_HTTP_OK, "application/json", samples);
    free(samples);
    return queued;
}

static bool read_words(const struct page_server *server, const json_t *list, const char **words,
                       struct error *error)
{
    bool sound = json_array_size(list) > 0;
    for (size_t i = 0; sound && i < json_array_size(list); i++)
        sound = (words[i] = json_string_value(json_array_get(list, i))) != NULL;
    if (!sound)
        return fail(error, "send ctl's words as a JSON list, such as [\"outage\", \"2s\"]");
    for (size_t i = 1; sound && i < json_array_size(list) && strcmp(words[0], "set") == 0; i++)
        sound = controls_allow(server->scenario, words[i], error);
    return sound;
}

static enum MHD_Result pass_on(struct page_server *server, struct MHD_Connection *connection,
                               const struct text *body)
{
    json_t *list = json_loadb(body->data ? body->data : "", body->length, 0, NULL);
    const char **words = allocate(json_array_size(list) + 1, sizeof *words);
    struct error error = { 0 };
    bool sound = read_words(server, list, words, &error);
    bool heavy = sound && (strcmp(words[0], "status") == 0 || strcmp(words[0], "save") == 0);
    enum MHD_Result queued;
    if (rate_limit_take(heavy ? &server->heavy : &server->changes, wall_clock_ns())) {
        char *answer =
            sound ? control_request(server->folder, words, json_array_size(list), &error) : NULL;
        queued = reply(connection, answer ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, PLAIN_TEXT,
                       answer ? answer : error.message);
        free(answer);
    } else {
        queued = refuse_haste(connection);
    }
    free(words);
    json_decref(list);
    return queued;
}

/* With the headers alone, so that no stranger's body is read. `*body` is made if it may go on. */
static enum MHD_Result admit(struct page_server *server, struct MHD_Connection *connection,
                             void **body)
{
    struct credentials credentials = { query(connection, "token"), header(connection, "Host"),
                                       header(connection, "Origin"),
                                       .reached.size = sizeof(struct sockaddr_in6) };
    int fd =
        http.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (getsockname(fd, &credentials.reached.any, &credentials.reached.size) < 0)
        return MHD_NO;
    const char *refusal = guards_refusal(server->guards, &credentials);
    const char *length = header(connection, "Content-Length");
    if (refusal)
        return reply(connection, MHD_HTTP_FORBIDDEN, PLAIN_TEXT, refusal);
    if (length && strtoull(length, NULL, 10) > MOST_BODY_BYTES)
        return reply(connection, HTTP_TOO_LARGE, PLAIN_TEXT, "A request may have 8192 bytes.");
    if (!rate_limit_take(&server->reads, wall_clock_ns()))
        return refuse_haste(connection);
    *body = allocate(1, sizeof(struct text));
    server->open_requests++;
    return MHD_YES;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)version;
    struct page_server *server = context;
    struct text *body = *request;
    if (!body)
        return admit(server, connection, request);
    if (*upload_size) {
        text_add_bytes(body, upload, *upload_size);
        *upload_size = 0;
        return body->length <= MOST_BODY_BYTES ? MHD_YES : MHD_NO;
    }
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (reads && strcmp(path, "/") == 0)
        return reply(connection, MHD_HTTP_OK, "text/html; charset=utf-8", server->page);
    if (reads && strcmp(path, "/samples") == 0)
        return give_samples(server, connection);
    if (strcmp(method, "POST") == 0 && strcmp(path, "/ctl") == 0)
        return pass_on(server, connection, body);
    return reply(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "There is no such page.");
}

static void forget(void *context, struct MHD_Connection *connection, void **request,
                   enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    (void)reason;
    struct text *body = *request;
    if (!body)
        return;
    ((struct page_server *)context)->open_requests--;
    free(body->data);
    free(body);
    *request = NULL;
}

static void take_turn(struct page_server *server, struct MHD_Daemon *daemon, int feed)
{
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (http.MHD_get_timeout(daemon, &wait_ms) == MHD_NO || wait_ms > LONGEST_POLL_MS)
        wait_ms = LONGEST_POLL_MS;
    struct pollfd waits[] = {
        { .fd = server->backlog.end ? -1 : feed, .events = POLLIN },
        { .fd = http.MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
          .events = POLLIN },
    };
    poll(waits, COUNT_OF(waits), (int)wait_ms);
    if (waits[0].revents) {
        if (server->waiting_count)
            server->watched_ns = wall_clock_ns();
        backlog_read(&server->backlog, feed);
        while (server->waiting_count)
            http.MHD_resume_connection(server->waiting[--server->waiting_count]);
    }
    http.MHD_run(daemon);
}

bool server_prepare(struct error *error)
{
    return LIBRARY_LOAD(MICROHTTPD_SONAME, MICROHTTPD_CALLS, &http, error);
}

bool server_run(int listener, int feed, const struct guards *guards,
                const struct scenario *scenario, const char *folder)
{
    struct page_server server = {
        .guards = guards,
        .scenario = scenario,
        .folder = folder,
        .page = page_html(scenario, folder),
        .reads.per_second = READS_A_SECOND,
        .changes.per_second = CHANGES_A_SECOND,
        .heavy.per_second = HEAVY_A_SECOND,
    };
    struct MHD_Daemon *daemon = http.MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, &server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, forget, &server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        (unsigned)MOST_FROM_ONE_ADDRESS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_S, MHD_OPTION_END);
    while (daemon && !server.backlog.end)
        take_turn(&server, daemon, feed);
    int64_t ended_ns = wall_clock_ns();
    while (daemon && (wall_clock_ns() < server.watched_ns + ASKING_GRACE_NS ||
                      (server.open_requests && wall_clock_ns() < ended_ns + READING_GRACE_NS)))
        take_turn(&server, daemon, feed);
    free(server.page);
    return daemon != NULL;
}
