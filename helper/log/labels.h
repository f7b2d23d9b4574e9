/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fixed phrases that are looked for in every line. Few lines have any, so one quick pass over
 * a line rules out most of them, and only the rest are searched for.
 */
#ifndef KMAPX_LOG_LABELS_H
#define KMAPX_LOG_LABELS_H

#include <stddef.h>
#include <stdint.h>

/* labels.c has their text. */
enum kmapx_label {
	KMAPX_LABEL_BANNER,
	KMAPX_LABEL_PERF_RELEASE,
	KMAPX_LABEL_TAINT,
	KMAPX_LABEL_KASLR,
	KMAPX_LABEL_TEXT_ADDRESS,
	KMAPX_LABEL_TASK,
	KMAPX_LABEL_EARLY_EXCEPTION,
	KMAPX_LABEL_INIT_FREED,
	KMAPX_LABEL_BOOT,
	KMAPX_LABEL_REBOOT,
	KMAPX_LABEL_BOOT_ID,
	KMAPX_LABEL_CURSOR,
	KMAPX_LABEL_PSTORE_PART,
	KMAPX_LABEL_CODE,
	KMAPX_LABEL_INSTRUCTION_DUMP,
	KMAPX_LABEL_USER,
	KMAPX_LABEL_BACKTRACE,
	KMAPX_LABEL_WARNING,
	KMAPX_LABEL_GUEST,
	KMAPX_LABEL_XEN,
	KMAPX_NR_LABELS
};

/* How many bits each label has: see labels.c. */
#define KMAPX_LABEL_BITS 3

/* Which labels a text may have. */
struct kmapx_labels {
	const char *text;
	uint64_t possible;
};

/* @text has @size bytes, and then a NUL. */
struct kmapx_labels kmapx_labels_sift(const char *text, size_t size);
const char *kmapx_label_text(enum kmapx_label label);
/* For kmapx_label_find(). */
const char *kmapx_label_search(const char *text, enum kmapx_label label);

/* Returns where the text first has @label, or NULL. */
static inline const char *kmapx_label_find(const struct kmapx_labels *labels,
					   enum kmapx_label label)
{
	const uint64_t mask = (1 << KMAPX_LABEL_BITS) - 1;

	if (!(labels->possible & mask << (label * KMAPX_LABEL_BITS)))
		return NULL;
	return kmapx_label_search(labels->text, label);
}

#endif
