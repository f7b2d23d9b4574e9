// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a stack trace's frame, and finds the symbols that fit its name and size. */
#include <ctype.h>

#include "log/oops_frame.h"

static const char *take_number(const char *text, char sign, uint64_t *value)
{
	bool is_hex;
	char *end;

	if (text[0] != sign || !isdigit((unsigned char)text[1]))
		return text;
	is_hex = kmapx_has_hex_prefix(text + 1);
	if (!is_hex && !kmapx_word_ends_at(text + 1 + strspn(text + 1, "0123456789")))
		return text;
	if (is_hex && !isxdigit((unsigned char)text[3]))
		return text;
	*value = strtoull(text + 1, &end, is_hex ? 16 : 10);
	return end;
}

/* A build-id may follow the name within the brackets. */
static const char *take_module(const char *text, struct kmapx_oops_frame *frame)
{
	const char *bracket = text + strspn(text, " \t"), *end, *close;
	struct kmapx_build_id_text id;
	size_t length;

	if (bracket == text || *bracket != '[')
		return text;
	length = kmapx_name_length(bracket + 1);
	end = bracket + 1 + length;
	close = end + strspn(end, " " KMAPX_HEX_DIGITS);
	if (!length || length >= sizeof(frame->module) || *close != ']')
		return text;
	snprintf(frame->module, sizeof(frame->module), "%.*s", (int)length, bracket + 1);
	/* SystemTap and others name the core like a module. */
	if (strcmp(frame->module, "kernel") == 0)
		frame->module[0] = '\0';
	if (close - end == sizeof(id.text)) {
		snprintf(id.text, sizeof(id.text), "%.*s", (int)sizeof(id.text) - 1, end + 1);
		if (!kmapx_build_id_parse(id.text, &frame->build_id))
			frame->build_id.size = 0;
	}
	return close + 1;
}

size_t kmapx_oops_frame_parse(const char *text, struct kmapx_oops_frame *frame)
{
	size_t length = kmapx_name_length(text);
	const char *end = take_number(text + length, '+', &frame->offset);

	if (!length || length >= sizeof(frame->name) || end == text + length)
		return 0;
	frame->is_decimal = !kmapx_has_hex_prefix(text + length + 1);
	/* That is a sum, or a time and its zone. */
	if (frame->is_decimal && isdigit((unsigned char)text[0]))
		return 0;
	memcpy(frame->name, text, length);
	frame->name[length] = frame->module[0] = '\0';
	frame->gap = frame->build_id.size = 0;
	return (size_t)(take_module(take_number(end, '/', &frame->gap), frame) - text);
}

/*
 * The kernel passes over labels and knows no stubs, and ends a module's last
 * symbol with its region. Any other size means another build of the code.
 */
static bool gap_fits(const struct kmapx_symbol *symbol, uint64_t gap)
{
	const struct kmapx_owner *owner = symbol->owner;
	const struct kmapx_entry *end = owner->symtab->entries.at + owner->symtab->entries.count;
	bool is_core = kmapx_owner_is_core(owner);
	const struct kmapx_region *region = is_core ? NULL :
						      kmapx_owner_region_at(owner, symbol->address);

	/* Older kernels end a module's variable where its text ends, which is below it. */
	if (!is_core && !kmapx_entry_is_code(symbol->entry) &&
	    gap >> (owner->snapshot->kernel.bits - 1))
		return true;
	for (const struct kmapx_entry *next = symbol->entry; next < end; next++) {
		uint64_t distance = next->address - symbol->address;

		if (region && !kmapx_region_holds(region, next->address))
			break;
		if (distance == gap)
			return true;
		if (distance && next->kind != KMAPX_STUB &&
		    !kmapx_name_is_label(kmapx_entry_name(owner, next)) &&
		    !kmapx_entry_is_absolute(next))
			return false;
	}
	return gap >= symbol->size || !symbol->is_exact;
}

/* For a symbol that kmapx_find_next() gave for the frame's name. */
static bool name_fits(const struct kmapx_oops_frame *frame, const struct kmapx_symbol *symbol)
{
	const struct kmapx_owner *owner = symbol->owner;
	const char *suffix = symbol->name + strlen(frame->name);

	/* A trace names the module of anything that has one; a person may not. */
	if (frame->module[0] ? strcmp(owner->name, frame->module) != 0 :
			       frame->gap && owner->type == KMAPX_OWNER_MODULE)
		return false;
	/* Some kernels keep the suffix that LTO adds in kallsyms, and drop it in traces. */
	return (!*suffix || kmapx_starts_with(suffix, ".llvm.")) &&
	       symbol->entry->kind != KMAPX_PERCPU;
}

bool kmapx_oops_frame_next(const struct kmapx_oops_frame *frame, const struct kmapx_snapshot *snap,
			   struct kmapx_symbol *symbol)
{
	while (kmapx_find_next(snap, frame->name, symbol))
		if (name_fits(frame, symbol) && (!frame->gap || gap_fits(symbol, frame->gap)))
			return true;
	return false;
}

bool kmapx_oops_frame_misfit(const struct kmapx_oops_frame *frame,
			     const struct kmapx_snapshot *snap, struct kmapx_symbol *misfit)
{
	struct kmapx_symbol symbol = { 0 };
	bool found = false;

	while (kmapx_find_next(snap, frame->name, &symbol)) {
		if (!name_fits(frame, &symbol) || symbol.entry->kind != KMAPX_FUNC)
			continue;
		/* kmapx itself prints a frame with the true size. */
		if (symbol.size == frame->gap)
			return false;
		*misfit = symbol;
		found = true;
	}
	return found;
}
