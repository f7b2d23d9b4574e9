/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Escapes a name, so that it is safe in a row, on a terminal, in JSON or in a path. */
#ifndef KMAPX_FORMAT_ESCAPE_H
#define KMAPX_FORMAT_ESCAPE_H

#include "model/snapshot.h"

/* Which bytes of a name become \ooo. */
enum kmapx_escape {
	/* Controls and invalid UTF-8: for messages and JSON. */
	KMAPX_ESCAPE_UNPRINTABLE = 1 << 0,
	/* ASCII controls, space, backslash, and a leading '#' or lone '-'. */
	KMAPX_ESCAPE_FIELD = 1 << 1,
	/* The first byte of a module that is called "vmlinux" or "[name]". */
	KMAPX_ESCAPE_MODULE = 1 << 2,
	/* '/', for a name that is part of a path. */
	KMAPX_ESCAPE_SLASH = 1 << 3,
	/* What a field needs that may be shown on a terminal. */
	KMAPX_ESCAPE_TERMINAL = KMAPX_ESCAPE_FIELD | KMAPX_ESCAPE_UNPRINTABLE,
};

/* Writes @name with the escapes of @escape, a set of enum kmapx_escape bits. */
void kmapx_name_print(FILE *to, const char *name, unsigned int escape);
/* Returns what kmapx_name_print() writes as a string to free(), or NULL without memory. */
char *kmapx_name_escape(const char *name, unsigned int escape);
/* Undoes the escapes in place. Returns false for a backslash that isn't \001 to \377. */
bool kmapx_name_unescape(char *name);

/* Returns the escapes that keep an owner's name apart from every other's. */
static inline unsigned int kmapx_owner_escape(const struct kmapx_owner *owner)
{
	return owner->type == KMAPX_OWNER_MODULE ? KMAPX_ESCAPE_MODULE : 0;
}

#endif
