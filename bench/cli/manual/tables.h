/* Walks over the command and setting tables. */
#ifndef LAGBENCH_CLI_MANUAL_TABLES_H
#define LAGBENCH_CLI_MANUAL_TABLES_H

#include "bench/cli/command.h"
#include "bench/core/settings.h"

/* Each counts through all groups or tables, and is NULL past the end. */
const struct flag *command_flag(const struct command *command, size_t index);
const struct setting *tables_setting(const struct setting_table *const *tables, size_t index);

/* Every table of game.* settings once, the basics first; ends with NULL. Free the array. */
const struct setting_table **game_tables(void);
/* "p2p, relay", or NULL for a table that every topology takes. Free it. */
char *game_table_users(const struct setting_table *table);
/* Whether no earlier setting of the tables has the same name. */
bool setting_is_first_of_name(const struct setting_table *const *tables, size_t index);

#endif
