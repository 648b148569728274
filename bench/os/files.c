#include "bench/os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/owned.h"

char *folder_real_path(const char *path, struct error *error)
{
    char *real = realpath(path, NULL);
    if (!real) {
        shortage_check(errno);
        error_set(error, status_of_errno(errno), "%s: %s", path, strerror(errno));
    } else if (strcmp(real, "/") == 0) {
        real[0] = '\0';
    }
    return real;
}

/* False only if the folder was made and could not be noted. */
static bool make_one(const char *path, int *problem, struct error *error)
{
    *problem = mkdir(path, 0777) == 0 ? 0 : errno;
    if (*problem)
        return true;
    char *real = folder_real_path(path, error);
    bool noted = real && owned_note(OWNED_FOLDER, real, error);
    free(real);
    return noted;
}

bool folder_make(const char *path, struct error *error)
{
    char *partial = text_copy(path);
    int problem; /* a failure shows in the last step */
    bool noted = true;
    for (char *slash = *partial ? strchr(partial + 1, '/') : NULL; slash && noted;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        noted = make_one(partial, &problem, error);
        *slash = '/';
    }
    free(partial);

    struct stat status;
    if (!noted || !make_one(path, &problem, error))
        return false;
    if (problem && problem != EEXIST)
        return fail_with(error, status_of_errno(problem), "cannot make the folder '%s': %s", path,
                         strerror(problem));
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           fail(error, "%s is not a folder; give another path", path);
}

bool folder_lend(const char *path, struct error *error)
{
    char *real = folder_make(path, error) ? folder_real_path(path, error) : NULL;
    if (!real)
        return false;
    struct owned_list lines = { 0 };
    owned_add_tree(real, &(struct owned_list){ 0 }, &lines);
    for (size_t i = 0; i < lines.count; i++)
        lines.entries[i].kind = OWNED_FOREIGN;
    owned_list_add(&lines, OWNED_LENT, real);
    bool lent = owned_note_all(&lines, error);
    owned_list_release(&lines);
    free(real);
    return lent;
}

void folder_take_back(const char *path)
{
    struct error ignored; /* the folder then stays lent, as after a kill */
    struct owned_list record = { 0 }, lines = { 0 };
    char *real = folder_real_path(path, &ignored);
    const char *owner = real ? owned_folder_of(real) : NULL;
    if (owner && owned_read(owner, &record, &ignored) &&
        owned_list_has(&record, OWNED_LENT, real)) {
        owned_add_tree(real, &record, &lines);
        owned_list_add(&lines, OWNED_RETURNED, real);
        owned_note_all(&lines, &ignored);
    }
    owned_list_release(&record);
    owned_list_release(&lines);
    free(real);
}

static bool fail_to_write(const char *path, int problem, struct error *error)
{
    bool full = status_of_errno(problem) == EXIT_UNSUPPORTED && !is_shortage(problem);
    return fail_with(error, status_of_errno(problem), "cannot write %s: %s%s", path,
                     strerror(problem), full ? "; free some space or change --out" : "");
}

bool fail_as_foreign(const char *path, struct error *error)
{
    return fail(error,
                "%s was not written by lagbench, which would have to replace it; move it away, "
                "or give another --out",
                path);
}

static bool check_replaceable(const char *path, struct error *error)
{
    struct stat status;
    char *partial = text_format("%s.part", path);
    const char *taken = lstat(path, &status) == 0      ? path
                        : lstat(partial, &status) == 0 ? partial
                                                       : NULL;
    const char *owner = owned_folder_of(path);
    struct owned_list record = { 0 };
    bool replaceable =
        !taken || ((!owner || owned_read(owner, &record, error)) &&
                   (owned_list_has(&record, OWNED_FILE, path) || fail_as_foreign(taken, error)));
    owned_list_release(&record);
    free(partial);
    return replaceable;
}

bool output_reserve(const char *folder, const char *name, struct error *error)
{
    char *real = folder_real_path(folder, error);
    if (!real)
        return false;
    char *path = text_format("%s/%s", real, name);
    bool reserved = check_replaceable(path, error) && owned_note(OWNED_FILE, path, error);
    free(path);
    free(real);
    return reserved;
}

bool output_open(struct output_file *file, const char *folder, const char *name,
                 struct error *error)
{
    *file = (struct output_file){ 0 };
    if (!output_reserve(folder, name, error))
        return false;
    file->path = text_format("%s/%s", folder, name);
    file->partial_path = text_format("%s.part", file->path);
    unlink(file->partial_path); /* rather than write through a link */
    file->stream = fopen(file->partial_path, "wxe");
    if (file->stream)
        return true;
    fail_to_write(file->path, errno, error);
    output_abandon(file);
    return false;
}

bool output_commit(struct output_file *file, struct error *error)
{
    errno = 0;
    /* A writer such as jansson stops at its first failure. One more byte brings the reason back. */
    if (ferror(file->stream))
        fputc(0, file->stream);
    bool stored = fflush(file->stream) == 0 && !ferror(file->stream);
    stored &= fclose(file->stream) == 0;
    file->stream = NULL;
    stored = (stored && rename(file->partial_path, file->path) == 0) ||
             fail_to_write(file->path, errno ? errno : EIO, error);
    output_abandon(file);
    return stored;
}

void output_leave_partial(struct output_file *file)
{
    free(file->partial_path);
    file->partial_path = NULL;
    output_abandon(file);
}

void output_abandon(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->partial_path)
        unlink(file->partial_path);
    free(file->path);
    free(file->partial_path);
    *file = (struct output_file){ 0 };
}

bool output_write(const char *folder, const char *name, const void *bytes, size_t size,
                  struct error *error)
{
    struct output_file file;
    if (!output_open(&file, folder, name, error))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return output_commit(&file, error);
}
