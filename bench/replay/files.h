/* What the modes that time recordings share. */
#ifndef FILES_H
#define FILES_H

#include "bench.h"

typedef bool files_task(char *const *paths, size_t count, const bench_options *options);

/* Runs the task on the files that were named, or else on the usual ones. */
bool with_recordings(const bench_options *options, files_task *task);

int64_t count_environments(const bench_options *options, const abut_context *context);

/* Starts a table's row with the file's name, without its folder or its suffix. */
void print_scene_name(const char *path);

#endif
