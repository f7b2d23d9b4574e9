// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that fit a frame, whose name may be demangled and whose size may be the true
 * one. */
#include "frames.h"
#include "style.h"

/* Room for what follows a frame's name: the offset, the size, the module and its build-id. */
#define TAIL_MAX 256

/*
 * Returns the length of the demangled name that @text starts with. Only within "<" and ">" may that
 * have a blank or a "+", as in "<dyn Fn() -> u8 + Send as Drop>::drop".
 */
static size_t rust_name_length(const char *text)
{
	size_t depth = 0;
	size_t i;

	for (i = 0; text[i] && text[i] != '\n'; i++) {
		const bool is_arrow = i && text[i - 1] == '-';

		if (text[i] == '<')
			depth++;
		else if (text[i] == '>' && depth && !is_arrow)
			depth--;
		else if (!depth && (text[i] == '+' || kmapx_is_blank(text[i])))
			break;
	}
	return i;
}

/* Parses all of a frame but its name. Returns how much of @tail that is, or 0. */
static size_t parse_tail(const char *tail, struct kmapx_oops_frame *frame)
{
	char text[TAIL_MAX];
	size_t length;

	if (*tail != '+')
		return 0;
	snprintf(text, sizeof(text), "f%.*s", TAIL_MAX - 2, tail);
	length = kmapx_oops_frame_parse(text, frame);
	/* The name must not point into this function's stack. */
	frame->name = NULL;
	return length ? length - 1 : 0;
}

size_t frames_length(const char *text)
{
	struct kmapx_oops_frame frame;
	size_t length = kmapx_oops_frame_parse(text, &frame);

	if (length || !style_demangle)
		return length;
	length = rust_name_length(text);
	return length + parse_tail(text + length, &frame);
}

static int compare_rust_names(const void *left, const void *right)
{
	const struct rust_name *a = left, *b = right;
	int order = strcmp(a->demangled, b->demangled);

	return order ? order : strcmp(a->mangled, b->mangled);
}

static void list_rust_names(struct frames *frames)
{
	struct kmapx_symbol symbol;

	for (size_t i = 0; kmapx_symbol_at(frames->view->snap, i, &symbol); i++) {
		const struct rust_name name = { style_demangled(symbol.name), symbol.name };

		if (name.demangled)
			xarray_push(&frames->rust_names, name);
	}
	kmapx_array_sort(&frames->rust_names, compare_rust_names);
	frames->is_listed = true;
}

void frames_deinit(struct frames *frames)
{
	struct rust_name *name;

	kmapx_array_for_each(name, &frames->rust_names)
		free(name->demangled);
	free(frames->rust_names.at);
	*frames = (struct frames){ 0 };
}

/* One search for the symbols of a frame. */
struct frame_search {
	const struct frames *frames;
	struct kmapx_oops_frame frame;
	/* The frame's name if that is demangled, or else NULL. */
	char *demangled;
	/* If not 0, the symbol's true size, and then the frame has none. */
	uint64_t true_size;
	struct matches *matches;
};

static void add_matches(const struct frame_search *search)
{
	struct kmapx_search cursor = kmapx_oops_frame_search(&search->frame, search->frames->view);
	struct kmapx_symbol symbol;

	while (kmapx_oops_frame_next(&search->frame, &cursor, &symbol)) {
		/* A name with a suffix demangles to the same, and so gets its own turn. */
		if (search->demangled && strcmp(symbol.name, search->frame.name) != 0)
			continue;
		if (!search->true_size || symbol.size == search->true_size)
			xarray_push(&search->matches->list, symbol);
	}
}

/* Several mangled names may read the same, since their hashes are not shown. */
static void add_rust_matches(struct frame_search *search)
{
	const struct rust_name *names = search->frames->rust_names.at;
	const size_t count = search->frames->rust_names.count;
	size_t i;

	kmapx_array_bisect(i, &search->frames->rust_names,
			   strcmp(names[i].demangled, search->demangled) < 0);
	for (; i < count && strcmp(names[i].demangled, search->demangled) == 0; i++) {
		if (i && compare_rust_names(&names[i - 1], &names[i]) == 0)
			continue;
		search->frame.name = names[i].mangled;
		search->frame.name_length = strlen(names[i].mangled);
		add_matches(search);
	}
}

/* Returns false unless all of @query is a frame. */
static bool parse_query(struct frame_search *search, const char *query)
{
	size_t length = kmapx_oops_frame_parse(query, &search->frame);
	size_t tail_length;

	if (length || !style_demangle)
		return length && !query[length];
	length = rust_name_length(query);
	tail_length = parse_tail(query + length, &search->frame);
	if (!tail_length || query[length + tail_length])
		return false;
	search->demangled = xcheck_pointer(strndup(query, length));
	return true;
}

static void search_once(struct frame_search *search)
{
	if (search->demangled)
		add_rust_matches(search);
	else
		add_matches(search);
}

bool frames_find(struct frames *frames, const char *query, struct matches *matches,
		 uint64_t *offset)
{
	struct frame_search search = { .frames = frames, .matches = matches };

	if (!parse_query(&search, query))
		return false;
	matches->list.count = 0;
	*offset = search.frame.offset;
	if (search.demangled && !frames->is_listed)
		list_rust_names(frames);
	search_once(&search);

	/* Unlike the kernel, "kmapx lookup" prints the true size, and no module in brackets. */
	if (!matches->list.count && search.frame.gap) {
		search.true_size = search.frame.gap;
		search.frame.gap = 0;
		search_once(&search);
	}
	free(search.demangled);
	return true;
}

void frames_leave_label(struct kmapx_symbol *symbol, uint64_t *offset)
{
	struct kmapx_symbol function;
	uint64_t from_function;

	if (symbol->entry->kind != KMAPX_MARKER || !*offset)
		return;
	if (!kmapx_lookup(symbol->owner->snapshot, symbol->address, &function) ||
	    function.entry->kind != KMAPX_FUNC)
		return;
	from_function = symbol->address - function.address;
	if (*offset > function.size - from_function)
		return;
	*offset += from_function;
	*symbol = function;
}
