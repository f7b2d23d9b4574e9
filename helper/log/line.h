/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One line of a log or a trace, taken by itself: when it was written, which addresses and frames
 * it has, and what it says of its kernel. log.h tells how lines are put together.
 */
#ifndef KMAPX_LOG_LINE_H
#define KMAPX_LOG_LINE_H

#include <time.h>

#include "log/view.h"

/* Timestamps, in the forms that dmesg, journalctl, syslog and tracers use: stamp.c. */

/* A later kind is more exact, and wins where a line has two. */
enum kmapx_stamp_kind {
	KMAPX_STAMP_NONE,
	/* A date with no year, and a time of day. */
	KMAPX_STAMP_YEARLESS,
	KMAPX_STAMP_DATE,
	/* Time since the boot, as a tracer gives it and as printk does. */
	KMAPX_STAMP_TRACE,
	KMAPX_STAMP_PRINTK,
};

struct kmapx_stamp {
	enum kmapx_stamp_kind kind;
	/* Since the boot; or for a date, since its whole second. */
	uint64_t ns;
	struct tm date;
	/* Without a zone, the date is in this machine's. */
	bool has_zone;
	bool has_fraction;
	/* dmesg works dates out afterwards, and they are wrong if the clock has jumped since. */
	bool is_estimate;
};

/* Returns false, and leaves @stamp alone, if @line has no timestamp. */
bool kmapx_stamp_read(const char *line, struct kmapx_stamp *stamp);
/* Returns whether @text is one time and nothing else. "@SECONDS" is a date, as for date(1). */
bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp);
/* Nanoseconds since 1970, or 0. A missing year is that which comes nearest to @history's end. */
uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history);

static inline bool kmapx_stamp_is_date(const struct kmapx_stamp *stamp)
{
	return stamp->kind == KMAPX_STAMP_YEARLESS || stamp->kind == KMAPX_STAMP_DATE;
}

/* Reading a line: line.c. */

#define KMAPX_RELEASE_SIZE 128

/* One place in the kernel that a line speaks of: by address, by frame, or by both. */
struct kmapx_mention {
	/* Offsets in the plain text. An address's digits end before its ">]". */
	size_t start, digits_end, end;
	/* 0 if there is none. */
	uint64_t address;
	/* The other reading of digits that may be hex or decimal, or 0. */
	uint64_t decimal;
	/* Where the frame starts in the plain text, or NULL. */
	const char *frame;
	/* Without a frame: a word beside the address, which may be its name; or NULL. */
	const char *name;
	/* Old x86-64 kernels have ":module:" before a frame. Where that name starts, or NULL. */
	const char *module;
	/* "[<address>]": the kernel prints only code so. */
	bool is_bracketed;
	/* A bracketed address that is no program counter, and so is where a call returns. */
	bool is_return;
	/* A module's file is named after the frame, as perf does it. */
	bool is_in_module;
	/* gdb's names may be of an inlined function, or lack a clone's suffix. */
	bool is_from_debugger;
};

/* What a panic prints: "Kernel Offset: SLIDE from BASE". For "disabled", both are 0. */
struct kmapx_kaslr {
	uint64_t slide, base;
};

/* Dumps that go on over the next lines, and whose numbers are not the kernel's addresses. */
enum kmapx_dump {
	KMAPX_DUMP_NONE,
	KMAPX_DUMP_CODE,
	KMAPX_DUMP_USER,
};

/* What a line shows of whether the core still had its init code. */
enum kmapx_stage {
	KMAPX_STAGE_UNKNOWN,
	/* A report from a task that runs only until the init code is freed. */
	KMAPX_STAGE_BOOTING,
	/* A report from an idle task, which the kernel also starts in. */
	KMAPX_STAGE_IDLE_TASK,
	KMAPX_STAGE_OTHER_TASK,
	KMAPX_STAGE_INIT_FREED,
};

/* All zeros is ready for a text's first line. */
struct kmapx_log_line {
	size_t number;
	/* The plain text: no colour codes, no blank but ' ', and no blank at its end. */
	KMAPX_ARRAY(char) text;
	/* Where each byte of the plain text was in the line. */
	KMAPX_ARRAY(uint32_t) origins;
	KMAPX_ARRAY(struct kmapx_mention) mentions;

	/* What the line says of its kernel: empty or 0 where it says nothing. */
	bool starts_boot;
	char release[KMAPX_RELEASE_SIZE];
	struct kmapx_build_id build_id;
	bool has_kaslr;
	struct kmapx_kaslr kaslr;
	/* Where _text was, which MIPS prints in place of an offset. */
	uint64_t text_address;
	enum kmapx_stage stage;

	/* The rest carries over to the next line. */
	enum kmapx_dump dump;
	/* This is a part of a long line, and more of it follows. */
	bool is_unfinished;
	/* The whole seconds of the last kernel timestamp, and whether this line set them back. */
	uint64_t seconds;
	bool clock_restarts;
	/* The line's own timestamp, or else that of the last line that had one. */
	struct kmapx_stamp stamp;
};

/*
 * Replaces @line with the next of its text, or with the next part of a long one. @text has less
 * than 4 GiB, and a NUL after them. @bits is the width of the kernel's addresses.
 */
void kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			 unsigned int bits);
void kmapx_log_line_deinit(struct kmapx_log_line *line);

/* Mentions: mentions.c. */

/* Fills in @line's mentions. This is the last step of kmapx_log_line_read(). */
void kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits);

/* The symbols that a mention's frame can mean, or else the functions that have its plain name. */
struct kmapx_candidates {
	const struct kmapx_mention *mention;
	/* For a mention without a frame, only the name and an offset of 0 are set. */
	struct kmapx_oops_frame frame;
	struct kmapx_search search;
};

void kmapx_candidates_init(struct kmapx_candidates *candidates, const struct kmapx_mention *mention,
			   const struct kmapx_view *view);
/* Hints that a module's symbol is wanted only if it lies where the mention's address says. */
void kmapx_candidates_assume_unmoved(struct kmapx_candidates *candidates);
/* Returns false after the last. */
bool kmapx_candidates_next(struct kmapx_candidates *candidates, struct kmapx_symbol *symbol);
/* Whether @mention has any candidate in @view. */
bool kmapx_mention_is_known(const struct kmapx_mention *mention, const struct kmapx_view *view);

/* Whether @address is in the kernel's half of a 64-bit address space. */
static inline bool kmapx_is_upper_half(uint64_t address)
{
	return address >> 63;
}

#endif
