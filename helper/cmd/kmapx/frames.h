/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames that a user asks about: a kernel's, or one that kmapx has printed, demangled or not.
 */
#ifndef KMAPX_KMAPX_FRAMES_H
#define KMAPX_KMAPX_FRAMES_H

#include "query.h"

struct rust_name {
	char *demangled;
	const char *mangled;
};

/* Searches one view, which shows a snapshot. Set ->view, and leave the rest all zeros. */
struct frames {
	const struct kmapx_view *view;
	/* Sorted, and listed when a demangled frame first needs them. */
	KMAPX_ARRAY(struct rust_name) rust_names;
	bool is_listed;
};

/* Leaves @frames all zeros. */
void frames_deinit(struct frames *frames);
/*
 * Returns how much of @text belongs to the name or frame that it starts with, though it may hold
 * blanks: "f+0x1c/0x90 [mod]", or with --demangle "<T as Trait>::f". May be 0 for a plain word.
 */
size_t frames_length(const char *text);
/* Returns whether @query is a frame. If so, replaces @matches and sets the @offset into them. */
bool frames_find(struct frames *frames, const char *query, struct matches *matches,
		 uint64_t *offset);
/*
 * The kernel's frames count from labels within an assembler function, such as
 * entry_SYSCALL_64_after_hwframe, and with a vmlinux those have no size. If @offset is past such a
 * @symbol, and within its function, this changes both to that function's terms.
 */
void frames_leave_label(struct kmapx_symbol *symbol, uint64_t *offset);

#endif
