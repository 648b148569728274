/*
 * The page's HTTP server. Every request has ?token=TOKEN.
 *
 *   GET /                 the page
 *   GET /samples?since=N  the feed from sample N on, once there is any
 *   POST /ctl             ctl's words as a JSON list; the answer or the refusal is plain text
 */
#ifndef LAGBENCH_UI_SERVER_H
#define LAGBENCH_UI_SERVER_H

#include "bench/script/scenario.h"
#include "bench/ui/guards.h"

/* Comes first: it loads the library that serves HTTP. */
bool server_prepare(struct error *error);

/* In a process of its own, until the feed has ended and the open pages know. False if it cannot. */
bool server_run(int listener, int feed, const struct guards *guards,
                const struct scenario *scenario, const char *folder);

#endif
