/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a name as text: in a row, on a terminal, in JSON and in a path. */
#ifndef KMAPX_FORMAT_ESCAPE_H
#define KMAPX_FORMAT_ESCAPE_H

#include "model/snapshot.h"

/* Which bytes of a name become \ooo. */
enum kmapx_escape {
	/* Controls and invalid UTF-8: for messages and JSON. */
	KMAPX_ESCAPE_UNPRINTABLE = 1 << 0,
	/* ASCII controls, space, backslash, and a leading '#' or lone '-'. */
	KMAPX_ESCAPE_FIELD = 1 << 1,
	/* The first byte of "vmlinux" or "[name]". */
	KMAPX_ESCAPE_MODULE = 1 << 2,
	KMAPX_ESCAPE_SLASH = 1 << 3,
	KMAPX_ESCAPE_TERMINAL = KMAPX_ESCAPE_FIELD | KMAPX_ESCAPE_UNPRINTABLE,
};

void kmapx_name_print(FILE *to, const char *name, unsigned int escape);
char *kmapx_name_escape(const char *name, unsigned int escape);
bool kmapx_name_unescape(char *name);

/* The escapes that keep an owner's name apart from every other's. */
static inline unsigned int kmapx_owner_escape(const struct kmapx_owner *owner)
{
	return owner->type == KMAPX_OWNER_MODULE ? KMAPX_ESCAPE_MODULE : 0;
}

#endif
