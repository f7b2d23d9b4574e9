// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a stack trace's frame, and finds the symbols that fit its name and size. */
#include <ctype.h>

#include "log/view.h"

/* Takes @sign and a hex or decimal number after it. Returns their end, or @text for none. */
static const char *take_number(const char *text, char sign, uint64_t *value)
{
	const char *number = text + 1;
	char *end;

	if (*text != sign || !isdigit((unsigned char)*number))
		return text;
	if (kmapx_has_hex_prefix(number)) {
		if (!isxdigit((unsigned char)number[2]))
			return text;
		*value = strtoull(number, &end, 16);
	} else {
		if (!kmapx_word_ends_at(number + strspn(number, "0123456789")))
			return text;
		*value = strtoull(number, &end, 10);
	}
	return end;
}

/* Takes " [module]" or " [module BUILD-ID]". Returns its end, or @text if it isn't there. */
static const char *take_module(const char *text, struct kmapx_oops_frame *frame)
{
	const char *open = text + strspn(text, " \t");
	struct kmapx_build_id_text id;
	const char *name_end, *close;
	size_t length;

	if (open == text || *open != '[')
		return text;
	length = kmapx_name_length(open + 1);
	name_end = open + 1 + length;
	close = name_end + strspn(name_end, " " KMAPX_HEX_DIGITS);
	if (!length || length >= sizeof(frame->module) || *close != ']')
		return text;

	memcpy(frame->module, open + 1, length);
	frame->module[length] = '\0';
	/* SystemTap and others name the core like a module. */
	if (strcmp(frame->module, "kernel") == 0)
		frame->module[0] = '\0';
	/* The kernel pads a build-id to its full length, so text of any other length is not one. */
	if (close == name_end + sizeof(id.text)) {
		snprintf(id.text, sizeof(id.text), "%.*s", 2 * KMAPX_BUILD_ID_MAX, name_end + 1);
		if (!kmapx_build_id_parse(id.text, &frame->build_id))
			frame->build_id.size = 0;
	}
	return close + 1;
}

size_t kmapx_oops_frame_parse(const char *text, struct kmapx_oops_frame *frame)
{
	size_t length = kmapx_name_length(text);
	const char *plus = text + length;
	const char *end = take_number(plus, '+', &frame->offset);

	if (!length || length >= sizeof(frame->name) || end == plus)
		return 0;
	frame->is_decimal = !kmapx_has_hex_prefix(plus + 1);
	/* "12+34" is a sum, or a time and its zone. */
	if (frame->is_decimal && isdigit((unsigned char)text[0]))
		return 0;

	memcpy(frame->name, text, length);
	frame->name[length] = '\0';
	frame->module[0] = '\0';
	frame->gap = 0;
	frame->build_id.size = 0;
	end = take_number(end, '/', &frame->gap);
	end = take_module(end, frame);
	return (size_t)(end - text);
}

/* Whether the kernel could print @gap as @symbol's size. If not, the text is of another build. */
static bool gap_fits(const struct kmapx_symbol *symbol, uint64_t gap)
{
	const struct kmapx_owner *owner = symbol->owner;
	const struct kmapx_entry *end = owner->symtab->entries.at + owner->symtab->entries.count;
	const struct kmapx_region *region = NULL;

	if (!kmapx_owner_is_core(owner)) {
		bool is_negative = gap >> (owner->snapshot->kernel.bits - 1);

		/* Older kernels end a module's variable where its text ends, which is below it. */
		if (is_negative && !kmapx_entry_is_code(symbol->entry))
			return true;
		region = kmapx_owner_region_at(owner, symbol->address);
	}
	for (const struct kmapx_entry *next = symbol->entry; next < end; next++) {
		uint64_t distance = next->address - symbol->address;

		/* The kernel ends a module's last symbol with its region. */
		if (region && !kmapx_region_holds(region, next->address))
			break;
		if (distance == gap)
			return true;
		/* The kernel measures a size past labels, and knows no stubs. */
		if (distance && next->kind != KMAPX_STUB && !kmapx_entry_is_absolute(next) &&
		    !kmapx_name_is_label(kmapx_entry_name(owner, next)))
			return false;
	}
	return gap >= symbol->size || !symbol->is_exact;
}

/* The kernel gives a size, and names the module of anything that has one. A person may not. */
static bool is_outside_modules(const struct kmapx_oops_frame *frame)
{
	return frame->gap && !frame->module[0];
}

/* @symbol has the frame's name, and perhaps a suffix. */
static bool name_fits(const struct kmapx_oops_frame *frame, const struct kmapx_symbol *symbol)
{
	const char *suffix = symbol->name + strlen(frame->name);

	if (frame->module[0] && strcmp(symbol->owner->name, frame->module) != 0)
		return false;
	if (is_outside_modules(frame) && symbol->owner->type == KMAPX_OWNER_MODULE)
		return false;
	if (symbol->entry->kind == KMAPX_PERCPU)
		return false;
	/* Some kernels keep the suffix that LTO adds in kallsyms, and drop it in traces. */
	return !*suffix || kmapx_starts_with(suffix, ".llvm.");
}

struct kmapx_search kmapx_oops_frame_search(const struct kmapx_oops_frame *frame,
					    const struct kmapx_view *view)
{
	return (struct kmapx_search){
		.view = view,
		.name = frame->name,
		.owner = frame->module[0] ? frame->module : NULL,
		.skips_modules = is_outside_modules(frame),
	};
}

bool kmapx_oops_frame_next(const struct kmapx_oops_frame *frame, struct kmapx_search *search,
			   struct kmapx_symbol *symbol)
{
	while (kmapx_search_next(search, symbol))
		if (name_fits(frame, symbol) && (!frame->gap || gap_fits(symbol, frame->gap)))
			return true;
	return false;
}

bool kmapx_oops_frame_find_resized(const struct kmapx_oops_frame *frame,
				   const struct kmapx_view *view, struct kmapx_symbol *resized)
{
	struct kmapx_search search = kmapx_oops_frame_search(frame, view);
	struct kmapx_symbol symbol;
	bool is_found = false;

	while (kmapx_search_next(&search, &symbol)) {
		if (!name_fits(frame, &symbol) || symbol.entry->kind != KMAPX_FUNC)
			continue;
		/* kmapx itself prints a frame with the true size. */
		if (symbol.size == frame->gap)
			return false;
		*resized = symbol;
		is_found = true;
	}
	return is_found;
}
