// SPDX-License-Identifier: GPL-2.0-or-later
/* A log, against the tables that FUZZ_SNAPSHOT and FUZZ_MAP name. */
#include "fuzz.h"
#include "log/notes.h"

static void check_notes(const struct kmapx_notes *notes, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *last = NULL;
	const struct kmapx_note *note;

	kmapx_array_for_each(note, &notes->list) {
		const struct kmapx_mention *mention = note->mention;

		if (mention->start >= mention->end || mention->end > line->text.count ||
		    (last && last != mention && last->end > mention->start) ||
		    (mention->frame ? strncmp(mention->frame, note->symbol.name,
					      kmapx_name_length(mention->frame)) != 0 :
				      note->symbol.name && note->offset > note->symbol.size))
			abort();
		last = mention;
	}
}

/* As from a pipe: each line is learnt just before it gets its notes. */
static void decode(struct kmapx_snapshot *snap, const uint8_t *data, size_t size)
{
	struct kmapx_log_line line = { 0 };
	struct kmapx_notes notes = { 0 };
	struct kmapx_snapshot *booting;
	struct kmapx_moments moments;
	struct kmapx_error error;
	struct kmapx_log log;

	if (kmapx_log_init(&log, snap, NULL, false) || kmapx_moments_init(&moments, snap, &error) ||
	    kmapx_snapshot_booting(snap, &booting, &error))
		abort();
	for (size_t length; size; data += length, size -= length) {
		const uint8_t *end = memchr(data, '\n', size);
		struct kmapx_verdict verdict;
		char *text;

		length = end ? (size_t)(end + 1 - data) : size;
		text = calloc(length + 1, 1);
		if (!text ||
		    kmapx_log_line_read(&line, memcpy(text, data, length), length,
					snap->kernel.bits) ||
		    kmapx_moments_choose(&moments, &line.stamp, &error) ||
		    kmapx_log_learn(&log, &line, &moments))
			abort();
		verdict = kmapx_log_judge(&log, line.number);
		if (kmapx_notes_choose(&notes, &(struct kmapx_scenes){ snap, &moments, booting },
				       &verdict, &line))
			abort();
		check_notes(&notes, &line);
		free(text);
	}
	kmapx_snapshot_unref(booting);
	kmapx_moments_deinit(&moments);
	kmapx_notes_deinit(&notes);
	kmapx_log_line_deinit(&line);
	kmapx_log_deinit(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const variables[] = { "FUZZ_SNAPSHOT", "FUZZ_MAP" };
	static struct kmapx_snapshot *snaps[ARRAY_SIZE(variables)];

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (!snaps[i] && !(snaps[i] = fuzz_load(getenv(variables[i]))))
			abort();
		decode(snaps[i], data, size);
	}
	return 0;
}
