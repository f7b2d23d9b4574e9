/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address as a stack trace has it: "func+0x1c/0x90 [mod]", or bpftrace's "func+28". */
#ifndef KMAPX_LOG_OOPS_FRAME_H
#define KMAPX_LOG_OOPS_FRAME_H

#include "model/snapshot.h"

#define KMAPX_FRAME_NAME_MAX 512

struct kmapx_oops_frame {
	char name[KMAPX_FRAME_NAME_MAX], module[64];
	uint64_t offset;
	/* The kernel's size is the distance to the next symbol. 0 if it wasn't given. */
	uint64_t gap;
	bool is_decimal;
	/* The module's, if the kernel printed it. */
	struct kmapx_build_id build_id;
};

/* Returns how much of @text it is, or 0. */
size_t kmapx_oops_frame_parse(const char *text, struct kmapx_oops_frame *frame);
/* Steps through the symbols that it can mean, as kmapx_find_next() does. */
bool kmapx_oops_frame_next(const struct kmapx_oops_frame *frame, const struct kmapx_snapshot *snap,
			   struct kmapx_symbol *symbol);
/* For a frame that can mean no symbol: finds a function of its name, and another size. */
bool kmapx_oops_frame_misfit(const struct kmapx_oops_frame *frame,
			     const struct kmapx_snapshot *snap, struct kmapx_symbol *misfit);

static inline bool kmapx_is_name_byte(char c)
{
	return c == '_' || c == '.' || c == '$' || (c >= '0' && c <= '9') ||
	       ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static inline size_t kmapx_name_length(const char *text)
{
	size_t length = 0;

	while (kmapx_is_name_byte(text[length]))
		length++;
	return length;
}

/* Whether a word can end just before @text. A full stop ends a sentence, unless more follows. */
static inline bool kmapx_word_ends_at(const char *text)
{
	return !kmapx_is_name_byte(text[*text == '.']);
}

/* A return address may be just past the function's end. */
static inline bool kmapx_oops_frame_is_within(const struct kmapx_oops_frame *frame,
					      const struct kmapx_symbol *symbol)
{
	return frame->offset <= symbol->size;
}

#endif
