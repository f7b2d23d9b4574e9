/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line of /proc/kallsyms, System.map, nm's output or Oracle's /proc/kallmodsyms. */
#ifndef KMAPX_FORMAT_KALLSYMS_LINE_H
#define KMAPX_FORMAT_KALLSYMS_LINE_H

#include "util/text.h"

/* The fields of a line. The strings point into that line. */
struct kmapx_kallsyms_line {
	uint64_t address, size;
	/* How many digits the address had, or 0 for "(null)". */
	size_t width;
	/* How many digits the size had, or 0 if there was none. */
	size_t size_width;
	char type;
	/* The symbol's name, which may be empty. */
	const char *name;
	/* The module's name without its brackets, or NULL for the core. */
	const char *module;
};

/*
 * Parses "ADDRESS [SIZE] TYPE NAME [TAGS]" in place. A name may have spaces in it. Returns NULL, or
 * a message that says what is wrong with @text.
 */
const char *kmapx_kallsyms_parse(char *text, struct kmapx_kallsyms_line *line);
/* Whether @line is of generated code, which kallsyms lists as if it were a module's. */
bool kmapx_kallsyms_is_generated(const struct kmapx_kallsyms_line *line);

#endif
