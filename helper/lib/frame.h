/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address as the kernel prints it in a stack trace: "func+0x1c/0x90 [mod]". */
#ifndef KMAPX_FRAME_H
#define KMAPX_FRAME_H

#include "names.h"

#define KMAPX_FRAME_NAME_MAX 512

struct kmapx_frame {
	char name[KMAPX_FRAME_NAME_MAX], module[64];
	uint64_t offset;
	/* The kernel's size is the distance to the next symbol. 0 if it wasn't given. */
	uint64_t gap;
};

/* Returns how much of @text it is, or 0. */
size_t kmapx_frame_parse(const char *text, struct kmapx_frame *frame);
/* The next symbol that it can mean. @after is NULL at first. */
const struct kmapx_symbol *kmapx_frame_next(const struct kmapx_frame *frame,
					    const struct kmapx_names *names,
					    const struct kmapx_symbol *after);
bool kmapx_is_name_byte(char c);

/* A return address may be just past the function's end. */
static inline bool kmapx_frame_is_within(const struct kmapx_frame *frame,
					 const struct kmapx_symbol *symbol)
{
	return frame->offset <= symbol->size;
}

#endif
