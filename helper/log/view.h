/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds symbols by address, by name and by a stack trace's frame, in the kernel as it is or as it
 * was. No search goes through all the modules. Both "kmapx decode" and "kmapx lookup" use this.
 */
#ifndef KMAPX_LOG_VIEW_H
#define KMAPX_LOG_VIEW_H

#include "log/scan.h"
#include "model/loads.h"

/* The regions of the past, less those that only repeat a later one: distinct.c. */

struct kmapx_distinct_region {
	/* The last of the regions that are alike. */
	const struct kmapx_load_region *entry;
	/* The first and last moment at which any of them may have been there. */
	size_t first, last;
};

/* Which of a load's regions are in the list. */
struct kmapx_distinct_load {
	bool has_main, has_init;
};

struct kmapx_distinct {
	/* In the order in which they went. */
	KMAPX_ARRAY(struct kmapx_distinct_region) list;
	struct kmapx_range_index by_address;
	/* One for each load in the table. */
	struct kmapx_distinct_load *loads;
};

struct kmapx_distinct *kmapx_distinct_create(const struct kmapx_loads *loads);
/* NULL is ignored. */
void kmapx_distinct_destroy(struct kmapx_distinct *distinct);

/* Views, and searches by name: view.c. */

enum kmapx_view_kind {
	/* All that the snapshot has. */
	KMAPX_VIEW_SNAPSHOT,
	/* The core, and the modules that the table of loads may have had at one moment. */
	KMAPX_VIEW_PAST,
	/* The core, and each distinct load of any moment. It can be searched only by name. */
	KMAPX_VIEW_EVER,
	/* The core alone. */
	KMAPX_VIEW_CORE,
};

/* One state of the kernel. A copy of a view, which may have another moment, shares its index. */
struct kmapx_view {
	enum kmapx_view_kind kind;
	const struct kmapx_snapshot *snap;
	/* For KMAPX_VIEW_PAST. See model/loads.h. */
	size_t moment;
	/* Searches fill this in as they need it. A view of the core alone does without. */
	struct kmapx_name_index *names;
};

/* @snap must outlast the view. */
void kmapx_view_init(struct kmapx_view *view, enum kmapx_view_kind kind,
		     const struct kmapx_snapshot *snap);
/* Leaves @view all zeros. Such a view is ignored. */
void kmapx_view_deinit(struct kmapx_view *view);

/* For KMAPX_VIEW_EVER. The first call makes the list, which belongs to the view. */
const struct kmapx_distinct *kmapx_view_distinct(const struct kmapx_view *view);

/* Returns the region that holds @address, or NULL. */
const struct kmapx_region *kmapx_view_region(const struct kmapx_view *view, uint64_t address);
/* Returns whether a symbol holds @address. If none does, @symbol is undefined. */
bool kmapx_view_lookup(const struct kmapx_view *view, uint64_t address,
		       struct kmapx_symbol *symbol);
/* Like kmapx_find_gone(). Returns NULL if @address is in use, or no module has left it. */
const struct kmapx_event *kmapx_view_find_gone(const struct kmapx_view *view, uint64_t address,
					       struct kmapx_symbol *symbol);

/*
 * A search for the symbols called @name, with or without a suffix. The hints let it pass over
 * owners, since every module has a "cleanup_module". They are not filters: the caller must still
 * check each symbol.
 */
struct kmapx_search {
	const struct kmapx_view *view;
	/* The name needs no NUL after it. */
	const char *name;
	size_t name_length;

	/* Hint: only an owner of this name is wanted. '-' may stand for '_'. */
	const char *owner;
	/* Hint: only the core and generated code are wanted. */
	bool skips_modules;
	/* Hint: only a symbol that starts at, holds or ends at this address is wanted. */
	uint64_t address;

	/* The rest is private to view.c. */
	/* The number of the first owner that has not been tried. */
	size_t next_number;
	/* Within the current owner. A past load's init code has a symtab of its own. */
	struct kmapx_search_cursor {
		const struct kmapx_owner *owner;
		/* The next symbol to give out, or NULL. */
		const struct kmapx_entry *entry;
		enum {
			KMAPX_WANT_ALL,
			KMAPX_WANT_INIT,
			KMAPX_WANT_NOT_INIT,
		} wants;
	} main, init;
};

/* Returns a search with no hints. */
static inline struct kmapx_search kmapx_search_start(const struct kmapx_view *view,
						     const char *name, size_t length)
{
	return (struct kmapx_search){ .view = view, .name = name, .name_length = length };
}

/* Gives the symbols in the order of kmapx_find_next(). Returns false after the last. */
bool kmapx_search_next(struct kmapx_search *search, struct kmapx_symbol *symbol);

/*
 * Returns false only if no owner but the core has a symbol called @name, which has @length bytes.
 * For the past, that holds at every moment.
 */
bool kmapx_view_may_have_outside_core(const struct kmapx_view *view, const char *name,
				      size_t length);

/* Frames: oops_frame.c. */

/* The kernel's KSYM_NAME_LEN, and room for its MODULE_NAME_LEN. */
#define KMAPX_FRAME_NAME_MAX 512
#define KMAPX_FRAME_MODULE_MAX 64

/* An address as a stack trace has it: "func+0x1c/0x90 [mod]", or bpftrace's "func+28". */
struct kmapx_oops_frame {
	/* Points into the text, and so has no NUL after it. */
	const char *name;
	size_t name_length;
	/* The length of the whole frame in its text. */
	size_t length;
	/* The owner's name in the tag, which may be a library's. Empty if it wasn't given. */
	char module[KMAPX_FRAME_MODULE_MAX];
	uint64_t offset;
	/* The size that the kernel prints: the distance to the next symbol. 0 if not given. */
	uint64_t gap;
	/* The offset has no "0x". It is taken as decimal, unless it has letters. */
	bool is_bare, has_letters;
	/* The other reading of a bare offset. */
	uint64_t hex_offset;
	/* The caller's word that the text may have been cut within the size. */
	bool may_be_cut;
	/* The module's, if the kernel printed it. */
	struct kmapx_build_id build_id;
};

/* Returns the length of the frame that @text starts with, or 0. */
size_t kmapx_oops_frame_parse(const char *text, struct kmapx_oops_frame *frame);
/* Starts a search for kmapx_oops_frame_next(). It points into @frame. */
struct kmapx_search kmapx_oops_frame_search(const struct kmapx_oops_frame *frame,
					    const struct kmapx_view *view);
/* Steps through the symbols whose name, module and size fit. Returns false after the last. */
bool kmapx_oops_frame_next(const struct kmapx_oops_frame *frame, struct kmapx_search *search,
			   struct kmapx_symbol *symbol);
/* Whether the kernel would print exactly the frame's size for @symbol. */
bool kmapx_oops_frame_has_size_of(const struct kmapx_oops_frame *frame,
				  const struct kmapx_symbol *symbol);
/* For a frame that no symbol fits. Returns whether a function differs from it only in size. */
bool kmapx_oops_frame_find_resized(const struct kmapx_oops_frame *frame,
				   const struct kmapx_view *view, struct kmapx_symbol *resized);

#endif
