// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a text, and puts the notes that log/ chooses between its words. */
#include "commands.h"
#include "filter.h"
#include "model/copy.h"
#include "output.h"
#include "query.h"
#include "remarks.h"
#include "source.h"
#include "style.h"

static bool replace;
static const char *offset_text;
static struct kmapx_source *source;
static struct kmapx_snapshot *snap;
/* Each is made when a line first needs it. */
static struct kmapx_moments moments;
static bool has_moments;
static struct kmapx_snapshot *booting;

/* The file in hand. It is read twice over: @ahead to learn from, and @line to print. */
static struct text {
	struct kmapx_log log;
	struct kmapx_log_line ahead, line;
	struct kmapx_notes notes;
	struct remarks remarks;
} text;

static void print_note(const struct kmapx_note *note)
{
	const struct kmapx_symbol *symbol = &note->symbol;
	const struct kmapx_owner *owner = symbol->owner;

	if (note->mention->frame) {
		style_print_hex(note->address, snap->kernel.bits / 4);
		putchar(' ');
	}
	if (note->freed || note->offset > symbol->size)
		style_print(STYLE_BAD, "unknown");
	if (note->freed)
		fputs(symbol->name ? ", was " : ", was in", stdout);
	else if (note->offset > symbol->size)
		return;
	if (symbol->name)
		style_print_symbol(symbol, symbol->address + note->offset);
	if (owner->type != KMAPX_OWNER_CORE) {
		fputs(owner->type == KMAPX_OWNER_MODULE ? " [" : " ", stdout);
		style_print_owner(owner);
		fputs(owner->type == KMAPX_OWNER_MODULE ? "]" : "", stdout);
	}
	if (note->freed) {
		fputs(", ", stdout);
		style_print_end(note->freed);
	} else {
		style_print_notes(symbol);
	}
}

static void copy(char *part, size_t size)
{
	fwrite_unlocked(part, 1, size, stdout);
}

/* Copies what comes before a mention's notes, from @done on. Returns how far that has got. */
static size_t copy_up_to(const struct kmapx_mention *mention, bool is_replaced, char *line,
			 size_t done)
{
	const uint32_t *origins = text.line.origins.at;

	if (!is_replaced) {
		copy(line + done, origins[mention->end - 1] + 1 - done);
		return origins[mention->end - 1] + 1;
	}
	/* Only the digits go: colour codes among them stay. */
	for (size_t i = mention->start; i < mention->digits_end; done = origins[i++] + 1)
		copy(line + done, origins[i] - done);
	return done;
}

static void read_line(struct kmapx_log_line *line, char *bytes, size_t size)
{
	struct kmapx_error error;

	if (kmapx_log_line_read(line, bytes, size, snap->kernel.bits))
		cli_die("out of memory");
	if (!line->mentions.count)
		return;
	if (!has_moments) {
		struct kmapx_snapshot *past = source_with_history(snap);

		if (kmapx_moments_init(&moments, past, &error))
			cli_fail(&error);
		kmapx_snapshot_unref(past);
		has_moments = true;
	}
	if (kmapx_moments_choose(&moments, &line->stamp, &error))
		cli_fail(&error);
}

static void learn_line(char *line, size_t size)
{
	read_line(&text.ahead, line, size);
	if (kmapx_log_learn(&text.log, &text.ahead, &moments))
		cli_die("out of memory");
}

static void print_line(char *line, size_t size)
{
	const struct kmapx_note *note, *end;
	struct kmapx_verdict verdict;
	struct kmapx_error error;
	size_t done = 0;

	if (!text.line.number && memchr(line, '\0', size))
		cli_warn(
			"%s:1: a NUL byte: UTF-16, an archive, or compressed data in a pipe gets no notes",
			text.remarks.path);
	read_line(&text.line, line, size);
	verdict = kmapx_log_judge(&text.log, text.line.number);
	verdict.is_booting &= text.line.mentions.count > 0;
	if (verdict.is_booting && !booting && kmapx_snapshot_booting(snap, &booting, &error))
		cli_fail(&error);
	if (kmapx_notes_choose(&text.notes, &(struct kmapx_scenes){ snap, &moments, booting },
			       &verdict, &text.line))
		cli_die("out of memory");
	remarks_make(&text.remarks, &text.line, &verdict, &text.notes);

	for (size_t i = 0; i < text.notes.list.count; i = (size_t)(note - text.notes.list.at)) {
		const struct kmapx_mention *mention = text.notes.list.at[i].mention;
		bool is_replaced = replace && !mention->frame && !text.notes.list.at[i].freed;

		done = copy_up_to(mention, is_replaced, line, done);
		fputs(is_replaced ? "" : " (", stdout);
		end = text.notes.list.at + text.notes.list.count;
		for (note = &text.notes.list.at[i]; note < end && note->mention == mention;
		     note++) {
			fputs(note > &text.notes.list.at[i] ? " or " : "", stdout);
			print_note(note);
		}
		fputs(is_replaced ? "" : ")", stdout);
	}
	copy(line + done, size - done);
}

static void refresh(void)
{
	struct kmapx_snapshot *old = kmapx_snapshot_ref(snap);

	if (source_refresh(source, &snap))
		kmapx_log_renew(&text.log, snap);
	if (snap->kernel.generation != old->kernel.generation) {
		kmapx_moments_deinit(&moments);
		has_moments = false;
	}
	text.remarks.snap = snap;
	kmapx_snapshot_unref(old);
}

static void decode_file(const char *path, const uint64_t *offset)
{
	static const struct filter filter = { .preview = learn_line,
					      .handle = print_line,
					      .handle_giant = copy,
					      .refresh = refresh };

	text = (struct text){ .remarks = { .path = strcmp(path, "-") == 0 ? "standard input" : path,
					   .snap = snap } };
	if (kmapx_log_init(&text.log, snap, offset, cli_source.boot))
		cli_die("out of memory");
	filter_lines(path, &filter);
	kmapx_notes_deinit(&text.notes);
	kmapx_log_line_deinit(&text.line);
	kmapx_log_line_deinit(&text.ahead);
	kmapx_log_deinit(&text.log);
}

static int run(int argc, char **argv)
{
	uint64_t offset = query_offset(offset_text);

	for (int i = 0; i < (argc ? argc : 1); i++) {
		const char *path = argc ? argv[i] : "-";

		if (cli_source.from && strcmp(cli_source.from, "-") == 0 && strcmp(path, "-") == 0)
			cli_die_usage("standard input can't hold both the snapshot and the text");
		output_refuse_input(path);
	}
	style_has_color();
	source = source_open(0, &snap);
	for (int i = 0; i < (argc ? argc : 1); i++)
		decode_file(argc ? argv[i] : "-", offset_text ? &offset : NULL);
	kmapx_moments_deinit(&moments);
	kmapx_snapshot_unref(booting);
	kmapx_close(source);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "offset", 0, "HEX", "the text's kernel lay this much higher than the table's", NULL,
	  &offset_text },
	{ "replace", 0, NULL, "put names in place of bare addresses", &replace, NULL },
	{ 0 },
};

const struct cli_command command_decode = {
	.name = "decode",
	.operands = "[FILE]...",
	.purpose = "Copy a log or a trace, and name the kernel addresses in it.",
	.options = options,
	.shared_options = style_options,
	.run = run,
};
