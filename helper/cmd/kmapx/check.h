/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The things that "kmapx check" can look at. Each check reports its findings. */
#ifndef KMAPX_KMAPX_CHECK_H
#define KMAPX_KMAPX_CHECK_H

#include "cli.h"

enum check_level {
	CHECK_OK,
	CHECK_NOTE,
	/* Makes the command fail. */
	CHECK_PROBLEM,
};

/* Reports one finding. @subject is one word, and must outlive the command's run. */
void check_report(enum check_level level, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define check_ok(...) check_report(CHECK_OK, __VA_ARGS__)
#define check_note(...) check_report(CHECK_NOTE, __VA_ARGS__)
#define check_problem(...) check_report(CHECK_PROBLEM, __VA_ARGS__)

/* Checks what kmapx needs of this machine, and what the machine gives. */
void check_machine(void);
/* Tells how the core's symbols got their sizes. */
void check_sizes(const struct kmapx_snapshot *snap);
/* Tells what a dump gives, and checks that a saved file fits it, if there is one. */
void check_dump(const char *path);
/* Checks that the file of --from is whole. */
void check_saved_file(void);
/* Checks that a dump, a file of kmapx-elf or a recording fits the kernel. */
void check_file(const char *path);

#endif
