// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a stack trace's frame, and finds the symbols that fit its name and size. */
#include "log/view.h"

/* How long a tag may be: a library's name, or a module's and its build-id. */
#define TAG_MAX 256
#define ADDRESS_DIGITS 16
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

/* Takes a number that starts with "0x". Returns its end, or NULL. */
static const char *take_hex(const char *text, uint64_t *value)
{
	if (!kmapx_has_hex_prefix(text) || !kmapx_is_in_class(text[2], KMAPX_HEX_DIGIT))
		return NULL;
	return kmapx_take_hex(text + 2, value);
}

/* Takes the offset after the "+". Returns its end, or NULL. */
static const char *take_offset(const char *text, struct kmapx_oops_frame *frame)
{
	const char *end;

	frame->is_bare = !kmapx_has_hex_prefix(text);
	frame->has_letters = false;
	if (!frame->is_bare)
		return take_hex(text, &frame->offset);
	end = kmapx_take_hex(text, &frame->hex_offset);
	if (end == text || !kmapx_word_ends_at(end))
		return NULL;
	frame->has_letters = text + kmapx_span(text, KMAPX_DIGIT) < end;
	frame->offset = frame->has_letters ? frame->hex_offset : strtoull(text, NULL, 10);
	return end;
}

/* Takes "/0x90" or "/144". Returns its end, or @text if it isn't there. */
static const char *take_size(const char *text, uint64_t *size)
{
	const char *number = text + 1;
	const char *end;
	size_t length;

	if (*text != '/')
		return text;
	end = take_hex(number, size);
	if (end)
		return end;
	length = kmapx_span(number, KMAPX_DIGIT);
	if (!length || !kmapx_word_ends_at(number + length))
		return text;
	*size = strtoull(number, NULL, 10);
	return number + length;
}

/* The kernel pads a build-id to its full length, so text of any other length is not one. */
static void read_build_id(const char *text, size_t length, struct kmapx_build_id *id)
{
	struct kmapx_build_id_text hex;

	if (length != sizeof(hex.text) - 1)
		return;
	kmapx_copy_word(hex.text, sizeof(hex.text), text, length);
	if (!kmapx_build_id_parse(hex.text, id))
		id->size = 0;
}

/* Whether the tag @name is something else in brackets: an address, a time, or a kprobe's flag. */
static bool is_no_owner(const char *name, size_t length, const struct kmapx_oops_frame *frame)
{
	if (!length || *name == '<' || *name == '/' || kmapx_has_hex_prefix(name))
		return true;
	if (strspn(name, "0123456789.:") >= length)
		return true;
	if (length == ADDRESS_DIGITS && kmapx_span(name, KMAPX_HEX_DIGIT) == length)
		return true;
	if (frame->gap)
		return name[kmapx_name_length(name)] == '=' || *name == '#';
	/* A module's name may be in capitals too, but where the kernel names it, it gives a size.
	 */
	return strcspn(name, LOWER_CASE) >= length;
}

/* Sets the frame's module from a tag's @name, which may be that of a file. */
static void set_module(struct kmapx_oops_frame *frame, const char *name, size_t length)
{
	char *suffix;

	kmapx_copy_word(frame->module, sizeof(frame->module), name, length);
	suffix = strstr(frame->module, ".ko");
	if (suffix)
		*suffix = '\0';
	/* SystemTap, perf and others name the core like a module. */
	if (strcmp(frame->module, "kernel") == 0 || strcmp(frame->module, "kernel.kallsyms") == 0)
		frame->module[0] = '\0';
	for (char *dash = frame->module; (dash = strchr(dash, '-'));)
		*dash = '_';
}

/* Takes " [OWNER]" or " [module BUILD-ID]". Returns its end, or @text if it isn't there. */
static const char *take_tag(const char *text, struct kmapx_oops_frame *frame)
{
	const char *open = text;
	const char *name, *close, *name_end;

	while (*open == ' ' || *open == '\t')
		open++;
	if (open == text || *open != '[')
		return text;
	name = open + 1;
	close = memchr(name, ']', strnlen(name, TAG_MAX));
	if (!close)
		return text;
	name_end = name + strcspn(name, " ]");
	if (is_no_owner(name, (size_t)(name_end - name), frame))
		return text;
	set_module(frame, name, (size_t)(name_end - name));
	if (name_end < close)
		read_build_id(name_end + 1, (size_t)(close - name_end - 1), &frame->build_id);
	return close + 1;
}

size_t kmapx_oops_frame_parse(const char *text, struct kmapx_oops_frame *frame)
{
	size_t length = kmapx_name_length(text);
	const char *end;

	if (!length || length >= KMAPX_FRAME_NAME_MAX || text[length] != '+')
		return 0;
	end = take_offset(text + length + 1, frame);
	/* "12+34" is a sum, or a time and its zone. */
	if (!end || (frame->is_bare && kmapx_is_digit(text[0])))
		return 0;

	frame->name = text;
	frame->name_length = length;
	frame->module[0] = '\0';
	frame->gap = 0;
	frame->build_id.size = 0;
	frame->may_be_cut = false;
	end = take_size(end, &frame->gap);
	end = take_tag(end, frame);
	frame->length = (size_t)(end - text);
	return frame->length;
}

/* Whether the kernel prints @distance as @gap, or if @may_be_cut as digits that start so. */
static bool is_printed_as(uint64_t distance, uint64_t gap, bool may_be_cut)
{
	while (may_be_cut && distance > gap)
		distance >>= 4;
	return distance == gap;
}

/* Whether the kernel could print @gap as @symbol's size. If not, the text is of another build. */
static bool gap_fits(const struct kmapx_symbol *symbol, uint64_t gap, bool may_be_cut)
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
		uint64_t next_address = kmapx_symtab_address(owner->symtab, next);
		uint64_t distance = next_address - symbol->address;

		/* The kernel ends a module's last symbol with its region. */
		if (region && !kmapx_region_holds(region, next_address))
			break;
		if (is_printed_as(distance, gap, may_be_cut))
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
	const char *suffix = symbol->name + frame->name_length;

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
		.name_length = frame->name_length,
		.owner = frame->module[0] ? frame->module : NULL,
		.skips_modules = is_outside_modules(frame),
	};
}

bool kmapx_oops_frame_next(const struct kmapx_oops_frame *frame, struct kmapx_search *search,
			   struct kmapx_symbol *symbol)
{
	while (kmapx_search_next(search, symbol))
		if (name_fits(frame, symbol) &&
		    (!frame->gap || gap_fits(symbol, frame->gap, frame->may_be_cut)))
			return true;
	return false;
}

bool kmapx_oops_frame_has_size_of(const struct kmapx_oops_frame *frame,
				  const struct kmapx_symbol *symbol)
{
	return gap_fits(symbol, frame->gap, false);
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
