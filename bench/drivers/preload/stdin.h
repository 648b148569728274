/* Standard input in a journal. */
#ifndef LAGBENCH_DRIVERS_PRELOAD_STDIN_H
#define LAGBENCH_DRIVERS_PRELOAD_STDIN_H

#include <sys/uio.h>

/* Reads a descriptor that is ready. If it is standard input, records or replays what it gives. */
ssize_t stdin_read(int fd, const struct iovec *parts, int count);
/* In a replay: makes lagbench's standard input ready, if the recording read from it by now. */
void stdin_offer(void);

#endif
