// SPDX-License-Identifier: LGPL-2.1-or-later
/* The walker's reads: numbers, strings and lists, through a cache of pages. */
#include <inttypes.h>
#include <stdarg.h>

#include "walk/walk.h"

#define PAGE ((uint64_t)4096)
#define NR_CACHED_PAGES 512
/* A string is read up to each multiple of this, which a page is too. */
#define STRING_STEP 64
#define NEEDLE_SIZE_MAX 32
/* No list that the walker follows is longer. */
#define LIST_LENGTH_MAX ((size_t)1 << 20)

struct kmapx_cached_page {
	/* One more than the page's address, so that all zeros is no page. */
	uint64_t tag;
	uint8_t bytes[PAGE];
};

void kmapx_walk_deinit(struct kmapx_walk *walk)
{
	kmapx_btf_destroy(walk->btf);
	free(walk->stubs.at);
	free(walk->pages);
}

void kmapx_walk_fail(struct kmapx_walk *walk, int code, const char *format, ...)
{
	va_list args;

	if (walk->err)
		return;
	walk->err = -code;
	walk->error->cause = KMAPX_CAUSE_OTHER;
	va_start(args, format);
	vsnprintf(walk->error->message, sizeof(walk->error->message), format, args);
	va_end(args);
}

int kmapx_walk_end_part(struct kmapx_walk *walk, const char *format, ...)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	char part[KMAPX_NAME_SIZE];
	const char *sentence;
	va_list args;

	if (walk->err != -ENODATA)
		return walk->err;
	walk->err = 0;
	va_start(args, format);
	vsnprintf(part, sizeof(part), format, args);
	va_end(args);
	kmapx_error_prefix(walk->error, "no %s", part);

	sentence = kmapx_draft_string(draft, walk->error->message);
	if (!sentence || kmapx_array_push(&draft->omissions, sentence))
		kmapx_walk_fail_memory(walk);
	return walk->err;
}

/* Returns the bytes of the page at @start, or NULL unless it can be read whole. */
static const uint8_t *get_page(struct kmapx_walk *walk, uint64_t start)
{
	struct kmapx_cached_page *page;

	if (!walk->pages)
		walk->pages = calloc(NR_CACHED_PAGES, sizeof(*walk->pages));
	if (!walk->pages)
		return NULL;
	page = &walk->pages[start / PAGE % NR_CACHED_PAGES];
	if (page->tag != start + 1) {
		page->tag = 0;
		if (kmapx_target_read_some(walk->target, start, page->bytes, PAGE) != PAGE)
			return NULL;
		page->tag = start + 1;
	}
	return page->bytes;
}

static int read_cached(struct kmapx_walk *walk, uint64_t address, uint8_t *to, size_t size,
		       struct kmapx_error *error)
{
	if (size > PAGE)
		return kmapx_target_read(walk->target, address, to, size, error);
	while (size) {
		uint64_t offset = address % PAGE;
		const uint8_t *page = get_page(walk, address - offset);
		size_t count = (size_t)kmapx_min((uint64_t)size, PAGE - offset);

		/* The target may have a part of the page, and otherwise it says why not. */
		if (!page)
			return kmapx_target_read(walk->target, address, to, size, error);
		memcpy(to, page + offset, count);
		address += count;
		to += count;
		size -= count;
	}
	return 0;
}

bool kmapx_walk_try(struct kmapx_walk *walk, uint64_t address, void *to, size_t size)
{
	struct kmapx_error why;
	int err;

	if (walk->err)
		return false;
	err = read_cached(walk, address, to, size, &why);
	if (err == -EBADMSG || err == -ENOMEM) {
		walk->err = err;
		*walk->error = why;
	}
	return !err;
}

bool kmapx_walk_read(struct kmapx_walk *walk, uint64_t address, void *to, size_t size)
{
	if (!walk->err)
		walk->err = read_cached(walk, address, to, size, walk->error);
	return !walk->err;
}

uint64_t kmapx_walk_number(struct kmapx_walk *walk, uint64_t address, size_t size)
{
	uint8_t bytes[sizeof(uint64_t)];

	if (!kmapx_walk_read(walk, address, bytes, size))
		return 0;
	return kmapx_load(bytes, size, kmapx_walk_draft(walk)->kernel.big_endian);
}

uint64_t kmapx_walk_try_number(struct kmapx_walk *walk, uint64_t address, size_t size)
{
	uint8_t bytes[sizeof(uint64_t)];

	if (!kmapx_walk_try(walk, address, bytes, size))
		return 0;
	return kmapx_load(bytes, size, kmapx_walk_draft(walk)->kernel.big_endian);
}

/* No page is read that the string doesn't reach into. */
size_t kmapx_walk_string(struct kmapx_walk *walk, uint64_t address, char *to, size_t size)
{
	size_t length = 0;

	while (length < size - 1) {
		uint64_t next = address + length;
		size_t count = (size_t)kmapx_min((uint64_t)(size - 1 - length),
						 STRING_STEP - next % STRING_STEP);
		size_t nr_letters;

		if (!kmapx_walk_read(walk, next, to + length, count))
			break;
		nr_letters = strnlen(to + length, count);
		length += nr_letters;
		if (nr_letters < count)
			break;
	}
	to[length] = '\0';
	return length;
}

uint64_t kmapx_walk_search(struct kmapx_walk *walk, uint64_t from, uint64_t end, const void *needle,
			   size_t size)
{
	uint8_t window[PAGE + NEEDLE_SIZE_MAX];

	if (kmapx_walk_draft(walk)->caps.is_running)
		return 0;
	while (from < end && !walk->err) {
		size_t count = (size_t)kmapx_min(end - from, PAGE - from % PAGE);
		const uint8_t *found = NULL;

		/* The needle may reach into the next page. */
		if (kmapx_walk_try(walk, from, window, count)) {
			bool has_more = kmapx_walk_try(walk, from + count, window + count,
						       size - 1);

			found = memmem(window, has_more ? count + size - 1 : count, needle, size);
		}
		if (found)
			return from + (uint64_t)(found - window);
		from += count;
	}
	return 0;
}

/* Follows the pointer at @offset in each list_head, until it comes to @last or can't go on. */
static void follow(struct kmapx_walk *walk, uint64_t head, size_t offset, uint64_t last,
		   const char *name, kmapx_addresses *nodes)
{
	uint64_t node = kmapx_walk_number(walk, head + offset, KMAPX_WORD_SIZE);
	/* Brent's way to find a loop: hold each node to the one at the last power of two. */
	uint64_t earlier = head;

	for (size_t count = 1; !walk->err && node != head && node != last; count++) {
		uint64_t next = kmapx_walk_number(walk, node + offset, KMAPX_WORD_SIZE);

		if (node == earlier || count > LIST_LENGTH_MAX)
			kmapx_walk_fail_corrupt(walk, "its list of %s loops at 0x%" PRIx64, name,
						node);
		if (walk->err)
			break;
		if (kmapx_array_push(nodes, node))
			kmapx_walk_fail_memory(walk);
		if (!(count & (count - 1)))
			earlier = node;
		node = next;
	}
}

static void reverse(uint64_t *nodes, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		uint64_t node = nodes[i];

		nodes[i] = nodes[count - 1 - i];
		nodes[count - 1 - i] = node;
	}
}

void kmapx_walk_list(struct kmapx_walk *walk, uint64_t head, const char *name,
		     kmapx_addresses *nodes)
{
	uint64_t last_read = head;
	struct kmapx_error first_error;
	size_t nr_forwards;

	follow(walk, head, 0, head, name, nodes);
	if (walk->err != -ENODATA)
		return;

	first_error = *walk->error;
	walk->err = 0;
	nr_forwards = nodes->count;
	if (nr_forwards)
		last_read = nodes->at[nr_forwards - 1];
	follow(walk, head, KMAPX_WORD_SIZE, last_read, name, nodes);
	if (nodes->count > nr_forwards)
		reverse(nodes->at + nr_forwards, nodes->count - nr_forwards);
	if (walk->err && walk->err != -ENODATA)
		return;
	walk->err = -ENODATA;
	*walk->error = first_error;
}
