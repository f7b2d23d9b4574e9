/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line of /proc/kallsyms, System.map, nm's output or Oracle's /proc/kallmodsyms. */
#ifndef KMAPX_FORMAT_KALLSYMS_LINE_H
#define KMAPX_FORMAT_KALLSYMS_LINE_H

#include "util/text.h"

/* Its strings point into the line. */
struct kmapx_kallsyms_line {
	uint64_t address, size;
	/* How many digits each had: 0 for "(null)", and if there was no size. */
	size_t width, size_width;
	char type;
	/* It may be empty. */
	const char *name;
	/* Without its brackets; NULL for the core. */
	const char *module;
};

/* Parses @text in place. Returns NULL, or what is wrong with it. */
const char *kmapx_kallsyms_parse(char *text, struct kmapx_kallsyms_line *line);
bool kmapx_kallsyms_is_generated(const struct kmapx_kallsyms_line *line);

#endif
