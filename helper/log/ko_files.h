/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A kernel image has no modules, and an oops doesn't say where they lay. But the release's .ko
 * files can check a module's frames, and give their true sizes.
 */
#ifndef KMAPX_LOG_KO_FILES_H
#define KMAPX_LOG_KO_FILES_H

#include "log/line.h"
#include "log/view.h"

struct kmapx_ko_files;

/* @snap is an image's, and must outlive the result. */
struct kmapx_ko_files *kmapx_ko_files_create(const struct kmapx_snapshot *snap);
/* NULL is ignored. */
void kmapx_ko_files_destroy(struct kmapx_ko_files *files);

/*
 * Holds each module's frame in @line to its file. One that doesn't fit shows that the text has
 * another build of the module, none of whose frames is then found.
 */
void kmapx_ko_files_learn(struct kmapx_ko_files *files, const struct kmapx_log_line *line);
/* Returns why a module's file is of no use, once for each module that has come up; or NULL. */
const char *kmapx_ko_files_next_doubt(struct kmapx_ko_files *files);
/* Finds the one function that @mention is a frame of. Its address means nothing. */
bool kmapx_ko_files_find(struct kmapx_ko_files *files, const struct kmapx_mention *mention,
			 struct kmapx_symbol *symbol, uint64_t *offset);

#endif
