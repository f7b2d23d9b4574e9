// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx decode" copies a text, and puts the notes that log/ chooses between its words. On standard
 * error it says, once each, what the notes rest on and why some are left out.
 */
#include <inttypes.h>

#include "commands.h"
#include "filter.h"
#include "lines.h"
#include "log/log.h"
#include "model/copy.h"
#include "output.h"
#include "query.h"
#include "source.h"
#include "style.h"

static bool replace;
static const char *offset_text;

/* The kernel that the texts are decoded against. */
static struct {
	struct kmapx_source *source;
	struct kmapx_snapshot *snap;
	struct kmapx_view now;
	/* The history and the core's init code are read when a line first needs them. */
	struct kmapx_moments moments;
	bool has_moments;
	struct kmapx_snapshot *booting;
} kernel;

/* The file in hand. */
static struct text {
	/* For messages. */
	const char *name;
	struct kmapx_log log;
	/* Each line is read twice: into @ahead to learn from, and into @line to print. */
	struct kmapx_log_line ahead, line;
	struct kmapx_notes notes;
	/* The messages that have been given. */
	struct warned {
		bool contradiction, unplaced_core;
		bool other_build, unplaced_module, assumed_module, unsure_date, absent_module;
		/* The last offset that was announced. */
		uint64_t offset;
	} warned;
	/* The last line whose notes assumed the snapshot's boot, or 0. */
	size_t assumed_line;
} text;

/* Returns true only the first time for each flag. */
static bool once(bool *has_warned)
{
	bool is_first = !*has_warned;

	*has_warned = true;
	return is_first;
}

/* In a pipe, notes may have been printed before the line that shows them to be wrong. */
static const char *advice_on_earlier_notes(const struct kmapx_boot *boot)
{
	if (!text.assumed_line || text.assumed_line < boot->first_line)
		return "";
	return ". The notes before may be wrong: give the text as a file, which is read ahead";
}

static void warn_of_unplaced_core(const struct kmapx_boot *boot)
{
	const char *reason =
		"the kernel lay elsewhere, and it is not known how far from its place in";
	size_t line = boot->offset_line;

	if (boot->offset_source == KMAPX_OFFSET_NONE) {
		reason =
			"the text has several boots, and nothing shows how far this one lay from the kernel in";
		line = text.line.number;
	}
	cli_warn("%s:%zu: no notes, because %s %s: give the difference with --offset%s", text.name,
		 line, reason, kernel.snap->origin, advice_on_earlier_notes(boot));
}

static void warn_of_verdict(const struct kmapx_verdict *verdict)
{
	const struct kmapx_boot *boot = verdict->boot;
	bool has_addresses = text.line.mentions.count || text.line.has_kaslr;
	bool has_new_offset = boot->offset && boot->offset != text.warned.offset &&
			      boot->offset_source != KMAPX_OFFSET_GIVEN;

	if (verdict->trust == KMAPX_CONTRADICTED && once(&text.warned.contradiction))
		cli_warn("%s:%zu: no notes, because the text contradicts %s: %s%s", text.name,
			 verdict->finding->line, kernel.snap->origin, verdict->finding->text,
			 advice_on_earlier_notes(boot));
	if (verdict->trust == KMAPX_UNPLACED && has_addresses && once(&text.warned.unplaced_core))
		warn_of_unplaced_core(boot);
	if (verdict->trust == KMAPX_PLACED && has_new_offset) {
		text.warned.offset = boot->offset;
		cli_warn("%s:%zu: applying the kernel's offset of %s from its place in %s%s",
			 text.name, boot->offset_line, kmapx_kaslr_format(boot->offset).text,
			 kernel.snap->origin, advice_on_earlier_notes(boot));
	}
}

/* This message is about the table, so one is enough for all the files. */
static void warn_of_assumed_boot(void)
{
	static bool has_warned;
	const struct kmapx_snapshot *snap = kernel.snap;
	const char *boot_id = snap->kernel.boot_id;
	const struct kmapx_entry *reference;
	char place[64] = "";

	if (snap->caps.is_running || cli_source.boot || !once(&has_warned))
		return;
	reference = kmapx_core_reference(snap);
	if (reference)
		snprintf(place, sizeof(place), ", with %s at 0x%" PRIx64,
			 kmapx_entry_name(kmapx_core(snap), reference), reference->address);
	cli_warn("nothing shows which boot the text is from: the names are for %s%s of %s%s",
		 boot_id ? "boot " : "the boot", boot_id ? boot_id : "", snap->origin, place);
}

static void warn_of_caveats(const struct kmapx_caveats *caveats, const struct kmapx_boot *boot)
{
	const char *origin = kernel.snap->origin;
	struct warned *warned = &text.warned;
	size_t line = text.line.number;

	if (caveats->other_build && once(&warned->other_build)) {
		const struct kmapx_owner *module = caveats->other_build;
		const struct kmapx_finding *finding = kmapx_boot_contradiction(boot, module);

		cli_warn("%s:%zu: no notes for %s, because the text contradicts %s: %s", text.name,
			 finding->line, module->name, origin, finding->text);
	}
	if (caveats->omits_unplaced_module && once(&warned->unplaced_module))
		cli_warn(
			"%s:%zu: no notes for modules that no frame places: if the text is from the boot of %s, say so with --offset 0",
			text.name, line, origin);
	if (caveats->assumed_module && once(&warned->assumed_module))
		cli_warn(
			"%s:%zu: the history doesn't go back that far: %s is assumed to have been loaded by then",
			text.name, line, caveats->assumed_module->name);
	if (caveats->may_be_other_load && once(&warned->unsure_date))
		cli_warn(
			"%s:%zu: the date can't be placed in the history for sure, so the note may be for another time's module: use the kernel's own timestamps",
			text.name, line);
	if (caveats->absent_module && once(&warned->absent_module))
		cli_warn(
			"%s:%zu: the history doesn't show %s at that time, so the note is for its last load",
			text.name, line, caveats->absent_module->name);
	if (caveats->assumes_boot) {
		text.assumed_line = line;
		warn_of_assumed_boot();
	}
}

static void print_owner(const struct kmapx_owner *owner)
{
	if (owner->type == KMAPX_OWNER_MODULE) {
		fputs(" [", stdout);
		style_print_owner(owner);
		putchar(']');
	} else if (!kmapx_owner_is_core(owner)) {
		putchar(' ');
		style_print_owner(owner);
	}
}

static void print_gone(const struct kmapx_note *note)
{
	style_print(STYLE_BAD, "unknown");
	fputs(", was ", stdout);
	if (note->symbol.name)
		style_print_symbol(&note->symbol, note->symbol.address + note->offset);
	else
		fputs("in", stdout);
	print_owner(note->symbol.owner);
	fputs(", ", stdout);
	style_print_end(note->freed);
}

static void print_note(const struct kmapx_note *note)
{
	const struct kmapx_symbol *symbol = &note->symbol;

	if (note->mention->frame) {
		style_print_hex(note->address, kernel.snap->kernel.bits / 4);
		putchar(' ');
	}
	if (note->freed) {
		print_gone(note);
	} else if (note->offset > symbol->size) {
		style_print(STYLE_BAD, "unknown");
	} else {
		style_print_symbol(symbol, symbol->address + note->offset);
		print_owner(symbol->owner);
		style_print_notes(symbol);
		lines_print(kernel.snap, symbol, note->offset, note->mention->is_return);
	}
}

/* Prints the notes of one mention, from the line's note @first on. Returns the next one's index. */
static size_t print_alternatives(size_t first)
{
	const struct kmapx_note *notes = text.notes.list.at;
	size_t i = first + 1;

	print_note(&notes[first]);
	for (; i < text.notes.list.count && notes[i].mention == notes[first].mention; i++) {
		fputs(" or ", stdout);
		print_note(&notes[i]);
	}
	return i;
}

static void copy(char *part, size_t size)
{
	fwrite_unlocked(part, 1, size, stdout);
}

static void print_with_notes(char *line, size_t size)
{
	const uint32_t *origins = text.line.origins.at;
	size_t done = 0;
	size_t next = 0;

	while (next < text.notes.list.count) {
		const struct kmapx_note *note = &text.notes.list.at[next];
		const struct kmapx_mention *mention = note->mention;

		if (replace && !mention->frame && !note->freed) {
			/* The digits are left out, but colour codes among them stay. */
			for (size_t i = mention->start; i < mention->digits_end; i++) {
				copy(line + done, origins[i] - done);
				done = (size_t)origins[i] + 1;
			}
			next = print_alternatives(next);
		} else {
			size_t end = (size_t)origins[mention->end - 1] + 1;

			copy(line + done, end - done);
			done = end;
			fputs(" (", stdout);
			next = print_alternatives(next);
			putchar(')');
		}
	}
	copy(line + done, size - done);
}

static void read_line(struct kmapx_log_line *line, const char *bytes, size_t size)
{
	kmapx_log_line_read(line, bytes, size, kernel.snap->kernel.bits);
	if (!line->mentions.count)
		return;
	if (!kernel.has_moments) {
		struct kmapx_snapshot *with_history = source_with_history(kernel.snap);

		kmapx_moments_init(&kernel.moments, with_history);
		kmapx_snapshot_unref(with_history);
		kernel.has_moments = true;
	}
	kmapx_moments_choose(&kernel.moments, &line->stamp);
}

static void learn_line(char *line, size_t size)
{
	read_line(&text.ahead, line, size);
	kmapx_log_learn(&text.log, &text.ahead, &kernel.moments);
}

static void decode_line(char *line, size_t size)
{
	struct kmapx_verdict verdict;
	struct kmapx_error error;

	if (!text.line.number && memchr(line, '\0', size))
		cli_warn(
			"%s:1: a NUL byte: UTF-16, an archive, or compressed data in a pipe gets no notes",
			text.name);
	read_line(&text.line, line, size);
	verdict = kmapx_log_judge(&text.log, text.line.number);
	if (verdict.is_booting && text.line.mentions.count && !kernel.booting &&
	    kmapx_snapshot_booting(kernel.snap, &kernel.booting, &error))
		cli_fail(&error);
	text.notes.booting = kernel.booting;
	kmapx_notes_choose(&text.notes, &verdict, &text.line);

	warn_of_verdict(&verdict);
	warn_of_caveats(&text.notes.caveats, verdict.boot);
	print_with_notes(line, size);
}

static void refresh(void)
{
	/* What has been learnt points into the old snapshot until it is renewed. */
	struct kmapx_snapshot *old = kmapx_snapshot_ref(kernel.snap);

	if (source_refresh(kernel.source, &kernel.snap)) {
		kmapx_view_deinit(&kernel.now);
		kmapx_view_init(&kernel.now, KMAPX_VIEW_SNAPSHOT, kernel.snap);
		kmapx_log_renew(&text.log);
	}
	if (kernel.snap->kernel.generation != old->kernel.generation) {
		kmapx_moments_deinit(&kernel.moments);
		kernel.has_moments = false;
	}
	kmapx_snapshot_unref(old);
}

static void decode_file(const char *path, const uint64_t *given_offset)
{
	static const struct filter filter = {
		.preview = learn_line,
		.handle = decode_line,
		.handle_long_word = copy,
		.refresh = refresh,
	};

	text = (struct text){ .name = strcmp(path, "-") == 0 ? "standard input" : path };
	text.notes = (struct kmapx_notes){ .now = &kernel.now, .moments = &kernel.moments };
	kmapx_log_init(&text.log, &kernel.now, given_offset, cli_source.boot);
	filter_lines(path, &filter);
	free(text.notes.list.at);
	kmapx_log_line_deinit(&text.line);
	kmapx_log_line_deinit(&text.ahead);
	kmapx_log_deinit(&text.log);
}

static void check_path(const char *path)
{
	if (cli_source.from && strcmp(cli_source.from, "-") == 0 && strcmp(path, "-") == 0)
		cli_die_usage("standard input can't hold both the snapshot and the text");
	output_refuse_input(path);
}

static int run(int argc, char **argv)
{
	uint64_t offset = query_offset(offset_text);
	const uint64_t *given_offset = offset_text ? &offset : NULL;

	if (!argc)
		check_path("-");
	for (int i = 0; i < argc; i++)
		check_path(argv[i]);
	/* This refuses a bad --color before anything is printed. */
	style_has_color();

	kernel.source = source_open(0, &kernel.snap);
	lines_open(kernel.snap);
	kmapx_view_init(&kernel.now, KMAPX_VIEW_SNAPSHOT, kernel.snap);
	if (!argc)
		decode_file("-", given_offset);
	for (int i = 0; i < argc; i++)
		decode_file(argv[i], given_offset);

	lines_close();
	kmapx_snapshot_unref(kernel.booting);
	kmapx_moments_deinit(&kernel.moments);
	kmapx_view_deinit(&kernel.now);
	kmapx_close(kernel.source);
	kmapx_snapshot_unref(kernel.snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_FLAG("lines", 0, &lines_wanted, "add the source file and line, and inlined calls"),
	CLI_VALUE("offset", 0, "HEX", &offset_text,
		  "the text's kernel lay this much higher than the table's"),
	CLI_FLAG("replace", 0, &replace, "put names in place of bare addresses"),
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
