/* Splits a text setting into words. */
#ifndef LAGBENCH_MEDIA_LINK_WORDS_H
#define LAGBENCH_MEDIA_LINK_WORDS_H

#include <stdbool.h>
#include <string.h>

#define WORD_SPACES " \t\r\n"

/* Start as { .rest = text, .separators = WORD_SPACES }. */
struct words {
    const char *rest;
    const char *separators;
    char word[80];
};

/* Moves to the next word; at the end it is empty. One too long to be valid ends in "...". */
static inline bool words_next(struct words *words)
{
    const char *start = words->rest + strspn(words->rest, words->separators);
    size_t length = strcspn(start, words->separators);
    words->rest = start + length;
    size_t kept = length < sizeof words->word ? length : sizeof words->word - 1;
    memcpy(words->word, start, kept);
    words->word[kept] = '\0';
    if (kept < length)
        memset(words->word + kept - 3, '.', 3);
    return length > 0;
}

#endif
