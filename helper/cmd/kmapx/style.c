// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints names and symbols for a person to read. */
#include <unistd.h>

#include "lacking.h"

#ifndef KMAPX_LACKS_LIBIBERTY
#include KMAPX_DEMANGLE_H
/* libiberty has one too. */
#undef ARRAY_SIZE
#endif

#include <inttypes.h>

#include "style.h"

bool style_demangle;
static const char *when = "auto";

const struct cli_option style_options[] = {
	{ "demangle", 'C', NULL, "show Rust names as their source has them", &style_demangle,
	  NULL },
	{ "color", 0, "WHEN", "use colour: auto, always or never", NULL, &when },
	{ 0 },
};

bool style_has_color(void)
{
	static int answer = -1;
	const char *term, *off;

	if (answer >= 0)
		return answer;
	term = getenv("TERM");
	off = getenv("NO_COLOR");
	if (strcmp(when, "auto") == 0)
		answer = isatty(STDOUT_FILENO) && term && strcmp(term, "dumb") != 0 &&
			 !(off && *off);
	else if (strcmp(when, "always") == 0 || strcmp(when, "never") == 0)
		answer = when[0] == 'a';
	else
		cli_die_usage("--color takes auto, always or never, not '%s'", when);
	return answer;
}

void style_print(const char *color, const char *text)
{
	if (style_has_color())
		printf("%s%s" STYLE_PLAIN, color, text);
	else
		fputs_unlocked(text, stdout);
}

char *style_demangled(const char *name)
{
#ifdef KMAPX_LACKS_LIBIBERTY
	if (style_demangle)
		cli_warn(KMAPX_LACKS_LIBIBERTY);
	/* Once is enough. */
	style_demangle = false;
	return NULL;
#else
	return style_demangle && name[0] == '_' ? rust_demangle(name, 0) : NULL;
#endif
}

void style_print_name(const char *name)
{
	char *plain = style_demangled(name);

	/* Such a name has spaces, and is for people to read. */
	kmapx_name_print(stdout, plain ? plain : name,
			 plain ? KMAPX_ESCAPE_UNPRINTABLE : KMAPX_ESCAPE_TERMINAL);
	free(plain);
}

void style_print_owner(const struct kmapx_owner *owner)
{
	kmapx_name_print(stdout, owner->name, KMAPX_ESCAPE_TERMINAL | kmapx_owner_escape(owner));
}

void style_print_hex(uint64_t value, unsigned int digits)
{
	char text[2 + 16], *end = text + sizeof(text), *at = end;

	do {
		*--at = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value || end - at < digits);
	*--at = 'x';
	*--at = '0';
	fwrite_unlocked(at, 1, (size_t)(end - at), stdout);
}

void style_print_symbol(const struct kmapx_symbol *symbol, uint64_t address)
{
	style_print_name(symbol->name);
	putchar_unlocked('+');
	style_print_hex(address - symbol->address, 1);
	putchar_unlocked('/');
	style_print_hex(symbol->size, 1);
}

static void print_note(const char *key, const char *word)
{
	fputs_unlocked(key, stdout);
	if (style_has_color())
		fputs(STYLE_GUESS, stdout);
	kmapx_name_print(stdout, word, KMAPX_ESCAPE_TERMINAL);
	if (style_has_color())
		fputs(STYLE_PLAIN, stdout);
}

void style_print_notes(const struct kmapx_symbol *symbol)
{
	if (!symbol->is_exact && symbol->entry->basis != KMAPX_BASIS_NONE)
		print_note(" inexact=", symbol->basis);
	if (!kmapx_entry_is_placed(symbol->entry))
		print_note(" kind=", symbol->kind);
}

void style_print_end(const struct kmapx_event *event)
{
	printf("%s %s %" PRIu64 ".%06" PRIu64,
	       event->type == KMAPX_EVENT_UNLOAD ? "unloaded" : "init code freed",
	       kmapx_event_is_in_gap(event) ? "after" : "at",
	       event->time.local_ns / KMAPX_SECOND_NS,
	       event->time.local_ns % KMAPX_SECOND_NS / 1000);
}
