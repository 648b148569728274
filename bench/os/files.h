/*
 * Output files that are whole or absent, and the folders that hold them. What these calls make is
 * recorded as lagbench's (see owned.h), and they replace no file that is not.
 */
#ifndef LAGBENCH_OS_FILES_H
#define LAGBENCH_OS_FILES_H

#include <stdio.h>

#include "bench/core/error.h"

/* As mkdir -p. */
bool folder_make(const char *path, struct error *error);
/* With no links and no slash at its end; free it. NULL on error. */
char *folder_real_path(const char *path, struct error *error);
/* Makes a folder for programs to write in. What appears there until it is taken back is the run's.
 */
bool folder_lend(const char *path, struct error *error);
void folder_take_back(const char *path);
/*
 * Removes what lagbench and its runs wrote there, and the folder too if that empties it. It follows
 * no link, and refuses if an input of this command would go.
 */
bool folder_remove(const char *path, struct error *error);

/* Before making a file in some other way than output_open. False if a user's file has the name. */
bool output_reserve(const char *folder, const char *name, struct error *error);
bool fail_as_foreign(const char *path, struct error *error);

/* Written as NAME.part, and renamed only when every byte has been stored. */
struct output_file {
    FILE *stream;
    char *path;
    char *partial_path;
};

bool output_open(struct output_file *file, const char *folder, const char *name,
                 struct error *error);
/* Closes it either way; on error nothing is left. */
bool output_commit(struct output_file *file, struct error *error);
/* Closes it, and leaves NAME.part. */
void output_leave_partial(struct output_file *file);
/* Closes and removes it. Harmless on one that is zeroed or committed. */
void output_abandon(struct output_file *file);

bool output_write(const char *folder, const char *name, const void *bytes, size_t size,
                  struct error *error);

#endif
