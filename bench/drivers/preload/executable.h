/* Programs that the library cannot get into. */
#ifndef LAGBENCH_DRIVERS_PRELOAD_EXECUTABLE_H
#define LAGBENCH_DRIVERS_PRELOAD_EXECUTABLE_H

/* Ends the run if the file, or the interpreter that it names, is one. */
void executable_check(const char *path);

#endif
