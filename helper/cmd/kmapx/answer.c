// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints one answer of lookup, as text or as JSON. */
#include <inttypes.h>

#include "answer.h"
#include "cli.h"
#include "style.h"
#include "types/types.h"

/* Such as "init_task.comm[2]", to free(). NULL if there is none, or a bare name was asked for. */
static char *name_member(const struct answer *answer)
{
	const struct kmapx_symbol *symbol = &answer->symbol;
	uint64_t offset = answer->address - symbol->address;
	char *path = answer->is_by_name && !offset ? NULL :
						     kmapx_member_at(answer->types, symbol, offset);
	char *name = NULL;

	if (path && asprintf(&name, "%s%s", symbol->name, path) < 0)
		cli_die("out of memory");
	free(path);
	return name;
}

static void print_gone(const struct answer *answer)
{
	fputs(" (was ", stdout);
	if (answer->gone.name) {
		style_print_symbol(&answer->gone, answer->address);
		putchar(' ');
	}
	fputs("in ", stdout);
	style_print_owner(answer->gone.owner);
	fputs(", ", stdout);
	style_print_end(answer->freed);
	putchar(')');
}

static void print_hint(const struct kmapx_snapshot *snap, const struct answer *answer)
{
	struct kmapx_symbol before;

	style_print(STYLE_BAD, " unknown");
	if (answer->freed)
		print_gone(answer);
	if (!answer->symbol.owner)
		return;
	fputs(kmapx_snapshot_fallback(snap) ? " (perhaps in " : " (in ", stdout);
	style_print_owner(answer->symbol.owner);
	if (kmapx_lookup_before(snap, answer->address, &before)) {
		printf(", 0x%" PRIx64 " after the start of ", answer->address - before.address);
		style_print_name(before.name);
	}
	putchar(')');
}

void answer_print_text(const struct kmapx_snapshot *snap, const struct answer *answer)
{
	const struct kmapx_symbol *symbol = &answer->symbol;
	const char *separator = " aliases=";
	struct kmapx_symbol alias = { 0 };
	char *member;

	style_print_hex(answer->address, snap->kernel.bits / 4);
	if (!symbol->name) {
		print_hint(snap, answer);
		putchar('\n');
		return;
	}
	putchar_unlocked(' ');
	style_print_symbol(symbol, answer->address);
	putchar_unlocked(' ');
	style_print_owner(symbol->owner);
	style_print_notes(symbol);
	for (; !answer->is_by_name && kmapx_alias_next(symbol, answer->address, &alias);
	     separator = ",") {
		fputs_unlocked(separator, stdout);
		style_print_name(alias.name);
	}
	member = answer->types ? name_member(answer) : NULL;
	if (member) {
		fputs(" member=", stdout);
		style_print_name(member);
		free(member);
	}
	putchar_unlocked('\n');
}

static void print_json_name(const char *key, const char *name)
{
	char *plain = name ? style_demangled(name) : NULL;

	fputs(key, stdout);
	json_print_name(plain ? plain : name, 0);
	free(plain);
}

static void print_json_gone(const struct answer *answer)
{
	const struct kmapx_symbol *gone = &answer->gone;

	fputs(",\"gone\":{\"owner\":", stdout);
	json_print_name(gone->owner->name, kmapx_owner_escape(gone->owner));
	print_json_name(",\"name\":", gone->name);
	if (gone->name)
		printf(",\"offset\":%" PRIu64 ",\"size\":%" PRIu64, answer->address - gone->address,
		       gone->size);
	printf(",\"event\":\"%s\",\"time_ns\":%" PRIu64 ",\"mono_ns\":%" PRIu64
	       ",\"is_time_exact\":%s}",
	       kmapx_event_types[answer->freed->type], answer->freed->time.local_ns,
	       answer->freed->time.mono_ns,
	       kmapx_event_is_in_gap(answer->freed) ? "false" : "true");
}

void answer_print_json(const struct kmapx_snapshot *snap, const struct answer *answer)
{
	const struct kmapx_symbol *symbol = &answer->symbol;
	const struct kmapx_owner *owner = symbol->owner;
	struct kmapx_symbol other = { 0 };

	fputs("{\"query\":", stdout);
	json_print_name(answer->query, 0);
	printf(",\"address\":\"0x%0*" PRIx64 "\",\"owner\":", (int)snap->kernel.bits / 4,
	       answer->address);
	json_print_name(owner ? kmapx_owner_name(owner) : NULL,
			owner ? kmapx_owner_escape(owner) : 0);
	print_json_name(",\"name\":", symbol->name);
	if (!symbol->name) {
		print_json_name(",\"nearest\":",
				owner && kmapx_lookup_before(snap, answer->address, &other) ?
					other.name :
					NULL);
		if (answer->freed)
			print_json_gone(answer);
		return;
	}
	printf(",\"offset\":%" PRIu64 ",\"size\":%" PRIu64 ",\"basis\":\"%s\",\"kind\":",
	       answer->address - symbol->address, symbol->size, symbol->basis);
	json_print_name(symbol->kind, 0);
	fputs(",\"aliases\":[", stdout);
	for (const char *separator = ""; kmapx_alias_next(symbol, answer->address, &other);
	     separator = ",")
		print_json_name(separator, other.name);
	putchar(']');
	if (answer->types) {
		char *member = name_member(answer);

		print_json_name(",\"member\":", member);
		free(member);
	}
}
