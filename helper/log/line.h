/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One line of a log or a trace, taken by itself: when it was written, which addresses and frames
 * it has, and what it says of its kernel. log.h tells how lines are put together.
 */
#ifndef KMAPX_LOG_LINE_H
#define KMAPX_LOG_LINE_H

#include "log/labels.h"
#include "log/stamp.h"
#include "log/view.h"

/* Reading a line: line.c. */

/* Lines from different CPUs can be this far out of order. */
#define KMAPX_DISORDER_SECONDS 2
#define KMAPX_RELEASE_SIZE 128
/* How systemctl and others mark what they have left out, if not with three dots. */
#define KMAPX_ELLIPSIS "\xe2\x80\xa6"
/* A boot id as journalctl prints it, with no dashes. */
#define KMAPX_BOOT_ID_DIGITS 32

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
	size_t name_length;
	/* The name in old x86-64's ":module:" before a frame, or in "(module)" after; or NULL. */
	const char *module;
	/* "[<address>]": the kernel prints only code so. */
	bool is_bracketed;
	/* The place is where a call returns to, and no program counter or pointer. */
	bool is_return;
	/* The mention ends its line, which a terminal may have wrapped within it. */
	bool may_be_cut;
	/* A module's file is named after the frame, as perf does it. */
	bool is_in_module;
	/* gdb's names may be of an inlined function, or lack a clone's suffix. */
	bool is_from_debugger;
	/* Undefined unless there is a frame. It comes last, as only the rest is cleared. */
	struct kmapx_oops_frame parsed;
};

/* What a panic prints: "Kernel Offset: SLIDE from BASE". For "disabled", both are 0. */
struct kmapx_kaslr {
	uint64_t slide, base;
	/* How much of a line that was cut is known to be whole. What isn't is 0. */
	enum {
		KMAPX_KASLR_WHOLE,
		KMAPX_KASLR_ONLY_SLIDE,
		KMAPX_KASLR_ONLY_MOVED,
	} extent;
};

/* Dumps that go on over the next lines, and whose numbers are not the kernel's addresses. */
enum kmapx_dump {
	KMAPX_DUMP_NONE,
	KMAPX_DUMP_CODE,
	KMAPX_DUMP_USER,
	/* kmemleak's backtrace, where a hash may stand for each frame's address. */
	KMAPX_DUMP_HASHES,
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

/* "Panic#2 Part1", with which pstore starts each piece of a dump. All zeros for any other line. */
struct kmapx_pstore_header {
	/* Counts a boot's dumps. */
	unsigned long count;
	/* Counts from the dump's newest lines back. */
	unsigned long part;
	/* The boot went on after the dump. */
	bool is_oops;
};

struct kmapx_pstore_header kmapx_pstore_header_read(const char *text);

/* All zeros is ready for a text's first line. */
struct kmapx_log_line {
	size_t number;
	/* The line as it was given, which is not copied. */
	const char *raw;
	size_t raw_size;
	/* The plain text: no colour codes, no blank but ' ', and no blank at its end. */
	KMAPX_ARRAY(char) text;
	/* Where each byte of the plain text was in the line. */
	struct kmapx_text_origins origins;
	struct kmapx_labels labels;
	/* How many spaces the plain text starts with. */
	size_t nr_spaces;
	KMAPX_ARRAY(struct kmapx_mention) mentions;
	/* A pager has cut the line, and the word in which it did is left out of the plain text. */
	bool is_cut;
	bool starts_with_tab;

	/* What the line says of its kernel: empty or 0 where it says nothing. */
	bool is_banner;
	/* journalctl's line between two boots. */
	bool is_boot_heading;
	char boot_id[KMAPX_BOOT_ID_DIGITS + 1];
	struct kmapx_pstore_header pstore;
	char release[KMAPX_RELEASE_SIZE];
	/* The release ends the line, and so may be only the start of one. */
	bool may_release_be_cut;
	struct kmapx_build_id build_id;
	bool has_kaslr;
	struct kmapx_kaslr kaslr;
	/* Where _text was, which MIPS prints in place of an offset. */
	uint64_t text_address;
	enum kmapx_stage stage;

	/* The rest carries over to the next line: see kmapx_log_line_carry_over(). */
	enum kmapx_dump dump;
	/* This is a part of a long line, and more of it follows. */
	bool is_unfinished;
	/* The whole seconds of the last kernel timestamp, and whether this line set them back. */
	uint64_t seconds;
	bool clock_restarts;
	/* The line's own timestamp, or that of the entry which it continues. */
	struct kmapx_stamp stamp;
	/* For callers.c: a hash of the last program counter, and whether this is in a stack. */
	uint64_t last_pc;
	bool is_stack_entry;
};

/*
 * Replaces @line with the next of its text, or with the next part of a long one. @text has less
 * than 4 GiB, and a NUL after them. @bits is the width of the kernel's addresses.
 */
void kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			 unsigned int bits);
/* Prepares @line for reading the line that comes after @previous. */
void kmapx_log_line_carry_over(struct kmapx_log_line *line, const struct kmapx_log_line *previous);
/* Frees the line's text and mentions. It can still be carried over from, or read into. */
void kmapx_log_line_deinit(struct kmapx_log_line *line);

/* Fills in @line's mentions: mentions.c. This and the next end kmapx_log_line_read(). */
void kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits);
/* Tells which of the mentions are return addresses: callers.c. */
void kmapx_log_line_mark_callers(struct kmapx_log_line *line);

/* Whether a mention is all that @line has. */
static inline bool kmapx_log_line_is_one_mention(const struct kmapx_log_line *line)
{
	return line->mentions.count == 1 && line->mentions.at->end == line->text.count &&
	       line->mentions.at->start == line->nr_spaces;
}

/* What a mention can mean: candidates.c. */

/* The symbols that a mention's frame can mean, or else the functions that have its plain name. */
struct kmapx_candidates {
	const struct kmapx_mention *mention;
	/* For a mention without a frame, only an offset of 0 is set. */
	struct kmapx_oops_frame frame;
	struct kmapx_search search;
};

void kmapx_candidates_init(struct kmapx_candidates *candidates, const struct kmapx_mention *mention,
			   const struct kmapx_view *view);
/* For a frame with an address: whether a move by whole pages brings any candidate there. */
bool kmapx_candidates_fit_address(const struct kmapx_candidates *candidates);
/* Hints that a module's symbol is wanted only if it lies where the mention's address says. */
void kmapx_candidates_assume_unmoved(struct kmapx_candidates *candidates);
/* Returns false after the last. */
bool kmapx_candidates_next(struct kmapx_candidates *candidates, struct kmapx_symbol *symbol);
/* Whether @mention has any candidate in @view. */
bool kmapx_mention_is_known(const struct kmapx_mention *mention, const struct kmapx_view *view);

/* Whether @mention is printed as code, where no boot of @snap's kernel has any: a hypervisor's. */
bool kmapx_mention_is_foreign(const struct kmapx_mention *mention,
			      const struct kmapx_snapshot *snap);

/* Whether @address may be the hash that the kernel prints for a pointer, which has 32 bits. */
static inline bool kmapx_may_be_hash(uint64_t address)
{
	return address <= UINT32_MAX;
}

/* Whether @address is in the kernel's half of a 64-bit address space. */
static inline bool kmapx_is_upper_half(uint64_t address)
{
	return address >> 63;
}

#endif
