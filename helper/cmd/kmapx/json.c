// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints a name as a JSON string. */
#include "cli.h"
#include "format/escape.h"
#include "style.h"

void json_print_name(const char *name, unsigned int escape)
{
	char *text;

	if (!name) {
		fputs("null", stdout);
		return;
	}
	/* That leaves no control and no invalid UTF-8. */
	text = cli_need(kmapx_name_escape(name, escape | KMAPX_ESCAPE_UNPRINTABLE));
	putchar('"');
	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putchar('\\');
		putchar(*at);
	}
	putchar('"');
	free(text);
}
