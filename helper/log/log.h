/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a whole text shows: where each of its boots starts, and which of its stacks are user
 * space's. Lines are learnt before they get notes, and as far before as the reader can.
 */
#ifndef KMAPX_LOG_LOG_H
#define KMAPX_LOG_LOG_H

#include "log/boot.h"

/* Lines that each hold only a frame as bpftrace prints it, or only an address. */
struct kmapx_stack {
	size_t first_line, last_line;
	/* How many of them the snapshot's kernel could have, and couldn't. */
	size_t nr_known, nr_unknown;
	bool ends_unknown;
};

struct kmapx_log_part {
	struct kmapx_boot boot;
	/* Where the kernel announced itself, or 0. A few of its lines may come before. */
	size_t banner_line;
	/* It follows a panic's last line, and so far may be more of the same boot. */
	bool is_after_panic;
	/* The core had its init code in the lines before this one. */
	size_t booting_end;
	bool has_start, has_freed_init;
};

/* Private to log.c. */
struct kmapx_log {
	const struct kmapx_snapshot *snap;
	const uint64_t *offset;
	bool is_boot_chosen;
	KMAPX_ARRAY(struct kmapx_log_part) parts;
	size_t nr_boots;
	/* The last that was named, and whether that was in the heading of a report. */
	char release[KMAPX_RELEASE_SIZE];
	bool has_report;
	KMAPX_ARRAY(struct kmapx_stack) user_stacks;
	struct kmapx_stack stack;
};

/* How far the snapshot can be believed for one line. */
struct kmapx_verdict {
	enum {
		/* @finding says why. */
		KMAPX_CONTRADICTED,
		/* The core has moved by an amount that is not known, or may have. */
		KMAPX_UNPLACED,
		/* Nothing says that the text is not of the snapshot's boot, and nothing that it is.
		 */
		KMAPX_ASSUMED,
		KMAPX_PLACED,
	} trust;
	const struct kmapx_finding *finding;
	const struct kmapx_boot *boot;
	/* The line is user space's, or comes before the boot that the offset is for. */
	bool is_foreign;
	/* It was written before the core's init code was freed. */
	bool is_booting;
	/* The snapshot is the running kernel's, or the user has chosen it as the text's boot. */
	bool is_likely_own;
};

/* @offset is the core's, if the user has given it. Both return 0 or -ENOMEM. */
int kmapx_log_init(struct kmapx_log *log, const struct kmapx_snapshot *snap, const uint64_t *offset,
		   bool is_boot_chosen);
int kmapx_log_learn(struct kmapx_log *log, const struct kmapx_log_line *line,
		    const struct kmapx_moments *moments);
/* For a line that has been learnt, or a later one. It holds until more is learnt. */
struct kmapx_verdict kmapx_log_judge(const struct kmapx_log *log, size_t line);
/* Goes on with a later snapshot of the same source. The one before must still be there. */
void kmapx_log_renew(struct kmapx_log *log, const struct kmapx_snapshot *snap);
void kmapx_log_deinit(struct kmapx_log *log);

#endif
