// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the input as a log, against the tables that the variables at the end name. */
#include "fuzz.h"
#include "log/log.h"
#include "model/copy.h"

static bool note_fits_mention(const struct kmapx_note *note)
{
	const char *frame = note->mention->frame;

	if (frame)
		return strncmp(frame, note->symbol.name, kmapx_name_length(frame)) == 0;
	return !note->symbol.name || note->offset <= note->symbol.size;
}

static void check_notes(const struct kmapx_notes *notes, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *last = NULL;
	const struct kmapx_note *note;

	kmapx_array_for_each(note, &notes->list) {
		const struct kmapx_mention *mention = note->mention;
		bool is_in_line = mention->start < mention->end && mention->end <= line->text.count;
		bool overlaps_last = last && last != mention && last->end > mention->start;

		if (!is_in_line || overlaps_last || !note_fits_mention(note))
			abort();
		last = mention;
	}
}

/* Reads the first line of @data from a copy that ends with its NUL. Returns the line's length. */
static size_t read_line(struct kmapx_log_line *line, const uint8_t *data, size_t size,
			unsigned int bits)
{
	const uint8_t *newline = memchr(data, '\n', size);
	size_t length = newline ? (size_t)(newline + 1 - data) : size;
	char *text = xcalloc(length + 1, 1);

	memcpy(text, data, length);
	kmapx_log_line_read(line, text, length, bits);
	free(text);
	return length;
}

/* As from a pipe: each line is learnt just before it gets its notes. */
static void decode(struct kmapx_snapshot *snap, const uint8_t *data, size_t size)
{
	struct kmapx_log_line line = { 0 };
	struct kmapx_notes notes;
	struct kmapx_snapshot *booting;
	struct kmapx_moments moments;
	struct kmapx_error error;
	struct kmapx_view now;
	struct kmapx_log log;
	size_t done = 0;

	if (kmapx_snapshot_booting(snap, &booting, &error))
		abort();
	kmapx_view_init(&now, KMAPX_VIEW_SNAPSHOT, snap);
	kmapx_moments_init(&moments, snap);
	kmapx_log_init(&log, &now, NULL, false);
	notes = (struct kmapx_notes){ .now = &now, .moments = &moments, .booting = booting };

	while (done < size) {
		struct kmapx_verdict verdict;

		done += read_line(&line, data + done, size - done, snap->kernel.bits);
		kmapx_moments_choose(&moments, &line.stamp);
		kmapx_log_learn(&log, &line, &moments);
		kmapx_records_complete(&log.records, &line);
		verdict = kmapx_log_judge(&log, line.number);
		kmapx_notes_choose(&notes, &verdict, &line);
		check_notes(&notes, &line);
	}

	kmapx_notes_deinit(&notes);
	kmapx_log_line_deinit(&line);
	kmapx_log_deinit(&log);
	kmapx_moments_deinit(&moments);
	kmapx_view_deinit(&now);
	kmapx_snapshot_unref(booting);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const variables[] = { "FUZZ_SNAPSHOT", "FUZZ_DATED", "FUZZ_MAP" };
	static struct kmapx_snapshot *snaps[ARRAY_SIZE(variables)];

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (!snaps[i])
			snaps[i] = fuzz_load(getenv(variables[i]));
		if (!snaps[i])
			abort();
		decode(snaps[i], data, size);
	}
	return 0;
}
