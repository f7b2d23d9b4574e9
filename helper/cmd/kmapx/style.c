// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints names and symbols for a person to read, and names as JSON strings. */
#include <unistd.h>

#include "lacking.h"

#ifndef KMAPX_LACKS_LIBIBERTY
#include KMAPX_DEMANGLE_H
/* libiberty defines this too. */
#undef ARRAY_SIZE
#endif

#include <inttypes.h>

#include "style.h"

bool style_demangle;
static const char *color_when = "auto";

const struct cli_option style_options[] = {
	CLI_FLAG("demangle", 'C', &style_demangle, "show Rust names as their source has them"),
	CLI_VALUE("color", 0, "WHEN", &color_when, "use colour: auto, always or never"),
	{ 0 },
};

static bool terminal_wants_color(void)
{
	const char *term = getenv("TERM");
	const char *no_color = getenv("NO_COLOR");

	if (no_color && *no_color)
		return false;
	return isatty(STDOUT_FILENO) && term && strcmp(term, "dumb") != 0;
}

bool style_has_color(void)
{
	static bool is_chosen, has_color;

	if (is_chosen)
		return has_color;
	if (strcmp(color_when, "auto") == 0)
		has_color = terminal_wants_color();
	else if (strcmp(color_when, "always") == 0)
		has_color = true;
	else if (strcmp(color_when, "never") != 0)
		cli_die_usage("--color takes auto, always or never, not '%s'", color_when);
	is_chosen = true;
	return has_color;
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
	if (!style_demangle)
		return NULL;
#ifdef KMAPX_LACKS_LIBIBERTY
	cli_warn(KMAPX_LACKS_LIBIBERTY);
	/* One warning is enough. */
	style_demangle = false;
	return NULL;
#else
	/* Every mangled name starts with an underscore. */
	return name[0] == '_' ? rust_demangle(name, 0) : NULL;
#endif
}

void style_print_name(const char *name)
{
	char *demangled = style_demangled(name);

	if (!demangled) {
		kmapx_name_print(stdout, name, KMAPX_ESCAPE_TERMINAL);
		return;
	}
	/* A demangled name is for people to read, so its spaces stay as they are. */
	kmapx_name_print(stdout, demangled, KMAPX_ESCAPE_UNPRINTABLE);
	free(demangled);
}

void style_print_owner(const struct kmapx_owner *owner)
{
	kmapx_name_print(stdout, owner->name, KMAPX_ESCAPE_TERMINAL | kmapx_owner_escape(owner));
}

/* Writes "0x" and at least @digits digits, so that they end at @end. Returns their start. */
static char *format_hex(char *end, uint64_t value, unsigned int digits)
{
	char *at = end;

	do {
		*--at = "0123456789abcdef"[value & 0xf];
		value >>= 4;
	} while (value || end - at < digits);
	*--at = 'x';
	*--at = '0';
	return at;
}

void style_print_hex(uint64_t value, unsigned int digits)
{
	char text[sizeof("0xffffffffffffffff")];
	char *end = text + sizeof(text);
	char *at = format_hex(end, value, digits);

	fwrite_unlocked(at, 1, (size_t)(end - at), stdout);
}

void style_print_symbol(const struct kmapx_symbol *symbol, uint64_t address)
{
	char text[2 * sizeof("+0xffffffffffffffff")];
	char *end = text + sizeof(text);
	char *at = format_hex(end, symbol->size, 1);

	*--at = '/';
	at = format_hex(at, address - symbol->address, 1);
	*--at = '+';
	style_print_name(symbol->name);
	fwrite_unlocked(at, 1, (size_t)(end - at), stdout);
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
	const char *what = event->type == KMAPX_EVENT_UNLOAD ? "unloaded" : "init code freed";
	const char *when = kmapx_event_is_in_gap(event) ? "after" : "at";
	uint64_t seconds = event->time.local_ns / KMAPX_SECOND_NS;
	uint64_t microseconds = event->time.local_ns % KMAPX_SECOND_NS / 1000;

	printf("%s %s %" PRIu64 ".%06" PRIu64, what, when, seconds, microseconds);
}

void json_print_name(const char *name, unsigned int escape)
{
	char *text;

	if (!name) {
		fputs("null", stdout);
		return;
	}
	/* Escaping leaves no control character or invalid UTF-8 for JSON to deal with. */
	text = xcheck_pointer(kmapx_name_escape(name, escape | KMAPX_ESCAPE_UNPRINTABLE));
	putchar('"');
	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putchar('\\');
		putchar(*at);
	}
	putchar('"');
	free(text);
}

void json_print_symbol_name(const char *prefix, const char *name)
{
	char *demangled = name ? style_demangled(name) : NULL;

	fputs(prefix, stdout);
	json_print_name(demangled ? demangled : name, 0);
	free(demangled);
}
