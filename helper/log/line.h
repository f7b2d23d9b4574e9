/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line of a log or a trace: its addresses and frames, and what it says of its kernel. */
#ifndef KMAPX_LOG_LINE_H
#define KMAPX_LOG_LINE_H

#include "log/kaslr.h"
#include "log/oops_frame.h"
#include "log/stamp.h"

#define KMAPX_RELEASE_SIZE 128

/* One place in the kernel that the line speaks of: by address, by frame, or by both. */
struct kmapx_mention {
	/* Where it is in the plain text. An address's digits end before its ">]". */
	size_t start, digits_end, end;
	/* 0 if it has none. Digits that can be read both ways give @decimal too. */
	uint64_t address, decimal;
	/* Where its frame starts; or else a word beside the address, which may be its name. */
	const char *frame, *name;
	/* "[<address>]": the kernel prints only code so, and mostly where a call returns. */
	bool is_bracketed, is_return;
	/* perf names a module's file after it. */
	bool is_in_module;
	/* Old x86-64 kernels have ":module:" before a frame. This is where that name starts. */
	const char *module;
	/* gdb's names may be of an inlined function, or lack a clone's suffix. */
	bool is_from_debugger;
};

/* Dumps that go on over the next lines, and whose numbers are not the kernel's addresses. */
enum kmapx_dump {
	KMAPX_DUMP_NONE,
	KMAPX_DUMP_CODE,
	KMAPX_DUMP_USER,
};

/* What a line shows of whether the core still had its init code. */
enum kmapx_stage {
	KMAPX_STAGE_UNSAID,
	/* A report from a task that runs only until that is freed. */
	KMAPX_STAGE_BOOTING,
	/* One from an idle task, which the kernel also starts in; or from any other. */
	KMAPX_STAGE_IDLE_TASK,
	KMAPX_STAGE_OTHER_TASK,
	KMAPX_STAGE_INIT_FREED,
};

/* All zeros is ready for a text's first line. */
struct kmapx_log_line {
	size_t number;
	/* The plain text, without colour codes, and where each byte of it was in the line. */
	KMAPX_ARRAY(char) text;
	KMAPX_ARRAY(uint32_t) origins;
	KMAPX_ARRAY(struct kmapx_mention) mentions;

	/* What it says of its kernel: empty or 0 where it says nothing. */
	bool starts_boot, has_kaslr;
	char release[KMAPX_RELEASE_SIZE];
	struct kmapx_build_id build_id;
	struct kmapx_kaslr kaslr;
	/* Where _text was, which MIPS prints in place of an offset. */
	uint64_t text_address;
	enum kmapx_stage stage;

	/* What the next line needs to know of this one. */
	enum kmapx_dump dump;
	bool is_unfinished;
	/* The whole seconds of the last kernel timestamp, and whether this line set them back. */
	uint64_t seconds;
	bool clock_restarts;
	/* Its own, or else that of the last line that had one. */
	struct kmapx_stamp stamp;
};

/*
 * Replaces @line with the next of its text, or with the next part of a long one. @text has less
 * than 4 GiB, and a NUL after them. Returns 0 or -ENOMEM.
 */
int kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			unsigned int bits);
void kmapx_log_line_deinit(struct kmapx_log_line *line);

/* In mentions.c. For a mention that has a frame. */
void kmapx_mention_frame(const struct kmapx_mention *mention, struct kmapx_oops_frame *frame);
/* The last step of reading. */
int kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits);

#endif
