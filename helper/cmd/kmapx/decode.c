// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx decode" copies a text, and puts the notes that log/ chooses between its words. On standard
 * error it says, once each, what the notes rest on and why some are left out.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "commands.h"
#include "dump_log.h"
#include "filter.h"
#include "input.h"
#include "lines.h"
#include "log/batch.h"
#include "log/ko_files.h"
#include "log/log.h"
#include "model/copy.h"
#include "output.h"
#include "source.h"
#include "style.h"

static char output_buffer[64 * 1024];
static bool replace;
static const char *offset_text;
/* The dump whose log is the text, or NULL. */
static const char *dump_path;

/* The kernel that the texts are decoded against. */
static struct {
	struct kmapx_source *source;
	struct kmapx_snapshot *snap;
	struct kmapx_view now;
	/* The history and the core's init code are read when a line first needs them. */
	struct kmapx_moments moments;
	struct kmapx_snapshot *booting;
} kernel;

struct file {
	/* For messages. */
	const char *name;
	/* How many of the text's lines come before the file's. */
	size_t nr_lines_before;
};

/* The text in hand: one file, or all those of pstore's that follow each other. */
static struct text {
	KMAPX_ARRAY(struct file) files;
	/* The next line to be printed starts a file. */
	bool is_at_start;
	struct kmapx_log log;
	/* Each line is read twice: into @to_learn, and later into @to_print. */
	struct kmapx_batch to_learn, to_print;
	/* The line that is being printed, and the core's offset in its boot. */
	const struct kmapx_log_line *line;
	uint64_t offset;
	struct kmapx_notes notes;
	/* The messages that have been given. */
	struct warned {
		bool contradiction, unplaced_core, unplaced_address;
		bool other_build, unplaced_module, assumed_module, absent_module;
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

/* Warns of the text's @line, which is given by its file and its number there. */
__attribute__((format(printf, 2, 3))) static void warn_at(size_t line, const char *format, ...)
{
	const struct file *file = &text.files.at[text.files.count - 1];
	char *message;
	va_list args;

	while (file > text.files.at && file->nr_lines_before >= line)
		file--;
	va_start(args, format);
	if (vasprintf(&message, format, args) < 0)
		die_out_of_memory();
	va_end(args);
	/* Where both go to one place, the message comes just before its line. */
	fflush(stdout);
	cli_warn("%s:%zu: %s", file->name, line - file->nr_lines_before, message);
	free(message);
}

/* In a pipe, notes may have been printed before the line that shows them to be wrong. */
static const char *advice_on_earlier_notes(const struct kmapx_boot *boot)
{
	if (!text.assumed_line || text.assumed_line < boot->first_line)
		return "";
	return ". The notes before may be wrong: give the text as a file, which is read ahead";
}

static void warn_of_unplaced_core(const struct kmapx_verdict *verdict)
{
	static const char *const doubts[] = {
		[KMAPX_NOT_OTHER] = "the text has several boots",
		[KMAPX_OTHER_BY_ID] = "the text has another boot's id",
		[KMAPX_OTHER_BY_EARLIER_DATE] = "the line is dated before the table's boot",
		[KMAPX_OTHER_BY_LATER_DATE] = "the line's boot began after the table was saved",
		[KMAPX_OTHER_BY_PSTORE] = "pstore's record is of a boot that has ended",
	};
	const struct kmapx_boot *boot = verdict->boot;

	if (boot->offset_source == KMAPX_OFFSET_NONE)
		warn_at(text.line->number,
			"no notes, because %s, and nothing shows how far that boot's kernel lay from the one in %s: give the difference with --offset%s",
			doubts[verdict->other], kernel.snap->origin, advice_on_earlier_notes(boot));
	else
		warn_at(boot->offset_line,
			"no notes, because the kernel lay elsewhere, and it is not known how far from its place in %s: give the difference with --offset%s",
			kernel.snap->origin, advice_on_earlier_notes(boot));
}

static void warn_of_verdict(const struct kmapx_verdict *verdict)
{
	const struct kmapx_boot *boot = verdict->boot;
	bool has_addresses = text.line->mentions.count || text.line->has_kaslr;
	bool has_new_offset = boot->offset && boot->offset != text.warned.offset &&
			      boot->offset_source != KMAPX_OFFSET_GIVEN;

	if (verdict->trust == KMAPX_CONTRADICTED && once(&text.warned.contradiction))
		warn_at(verdict->finding->line, "no notes, because the text contradicts %s: %s%s",
			kernel.snap->origin, verdict->finding->text, advice_on_earlier_notes(boot));
	if (verdict->trust == KMAPX_UNPLACED && has_addresses && once(&text.warned.unplaced_core))
		warn_of_unplaced_core(verdict);
	if (verdict->trust == KMAPX_PLACED && has_new_offset) {
		text.warned.offset = boot->offset;
		warn_at(boot->offset_line,
			"applying the kernel's offset of %s from its place in %s%s",
			kmapx_kaslr_format(boot->offset).text, kernel.snap->origin,
			advice_on_earlier_notes(boot));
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
	size_t line = text.line->number;
	const char *doubt;

	if (caveats->other_build && once(&warned->other_build)) {
		const struct kmapx_owner *module = caveats->other_build;
		const struct kmapx_finding *finding = kmapx_boot_contradiction(boot, module);

		warn_at(finding->line, "no notes for %s, because the text contradicts %s: %s",
			module->name, origin, finding->text);
	}
	if (caveats->omits_unplaced_address && once(&warned->unplaced_address))
		warn_at(line,
			"no notes for bare addresses, because %s has link-time addresses and its kernel has KASLR: give the number after 'Kernel Offset:' with --offset, or 0 if it was off",
			origin);
	if (caveats->omits_unplaced_module && once(&warned->unplaced_module))
		warn_at(line,
			"no notes for modules that no frame places: if the text is from the boot of %s, say so with --offset 0",
			origin);
	if (caveats->assumed_module && once(&warned->assumed_module))
		warn_at(line,
			"the history doesn't cover that time: %s is assumed to have been there, so its note ends in 'or unknown'",
			caveats->assumed_module->name);
	if (caveats->absent_module && once(&warned->absent_module))
		warn_at(line,
			"the history doesn't show %s at that time, so the note is for each of its loads",
			caveats->absent_module->name);
	while (text.notes.ko_files && (doubt = kmapx_ko_files_next_doubt(text.notes.ko_files)))
		cli_warn("%s", doubt);
	if (caveats->assumes_boot) {
		text.assumed_line = line;
		warn_of_assumed_boot();
	}
}

static void print_owner(const struct kmapx_owner *owner)
{
	if (owner->type == KMAPX_OWNER_MODULE) {
		fputs_unlocked(" [", stdout);
		style_print_owner(owner);
		putchar_unlocked(']');
	} else if (!kmapx_owner_is_core(owner)) {
		putchar_unlocked(' ');
		style_print_owner(owner);
	}
}

static void print_gone(const struct kmapx_note *note)
{
	style_print(STYLE_BAD, "unknown");
	fputs_unlocked(", was ", stdout);
	if (note->symbol.name)
		style_print_symbol(&note->symbol, note->symbol.address + note->offset);
	else
		fputs_unlocked("in", stdout);
	print_owner(note->symbol.owner);
	fputs_unlocked(", ", stdout);
	style_print_end(note->freed);
}

static void print_unknown(const struct kmapx_note *note)
{
	style_print(STYLE_BAD, "unknown");
	if (!note->symbol.owner)
		return;
	fputs_unlocked(" in", stdout);
	print_owner(note->symbol.owner);
}

static void print_note(const struct kmapx_note *note)
{
	const struct kmapx_symbol *symbol = &note->symbol;
	/* No call ends at a function's first byte. */
	bool is_return = note->mention->is_return && note->offset;

	if (note->mention->frame && note->address) {
		style_print_hex(note->address, kernel.snap->kernel.bits / 4);
		putchar_unlocked(' ');
	}
	if (note->freed) {
		print_gone(note);
	} else if (!symbol->name) {
		print_unknown(note);
	} else if (note->offset > symbol->size) {
		style_print(STYLE_BAD, "unknown");
	} else {
		style_print_symbol(symbol, symbol->address + note->offset);
		print_owner(symbol->owner);
		style_print_notes(symbol);
		lines_print(kernel.snap, symbol, note->offset, is_return);
	}
}

/* Prints the notes of one mention, from the line's note @first on. Returns the next one's index. */
static size_t print_alternatives(size_t first)
{
	const struct kmapx_note *notes = text.notes.list.at;
	size_t i = first + 1;

	print_note(&notes[first]);
	for (; i < text.notes.list.count && notes[i].mention == notes[first].mention; i++) {
		fputs_unlocked(" or ", stdout);
		print_note(&notes[i]);
	}
	return i;
}

static void copy(const char *part, size_t size)
{
	fwrite_unlocked(part, 1, size, stdout);
}

static void print_with_notes(const char *line, size_t size)
{
	const struct kmapx_text_origins *origins = &text.line->origins;
	size_t done = 0;
	size_t next = 0;

	while (next < text.notes.list.count) {
		const struct kmapx_note *note = &text.notes.list.at[next];
		const struct kmapx_mention *mention = note->mention;

		if (replace && !mention->frame && !note->freed) {
			/* The digits are left out, but colour codes among them stay. */
			for (size_t i = mention->start; i < mention->digits_end; i++) {
				size_t origin = kmapx_text_origin(origins, i);

				copy(line + done, origin - done);
				done = origin + 1;
			}
			next = print_alternatives(next);
		} else {
			size_t end = kmapx_text_origin(origins, mention->end - 1) + 1;

			copy(line + done, end - done);
			done = end;
			putchar_unlocked(' ');
			putchar_unlocked('(');
			next = print_alternatives(next);
			putchar_unlocked(')');
		}
	}
	copy(line + done, size - done);
}

static void date_line(const struct kmapx_log_line *line)
{
	if (!kernel.moments.snap && (line->mentions.count || kmapx_stamp_is_date(&line->stamp))) {
		struct kmapx_snapshot *with_history = source_with_history(kernel.snap);

		kmapx_moments_init(&kernel.moments, with_history);
		kmapx_snapshot_unref(with_history);
	}
	if (line->mentions.count)
		kmapx_moments_choose(&kernel.moments, &line->stamp);
}

static void learn_line(const struct kmapx_log_line *line)
{
	date_line(line);
	kmapx_log_learn(&text.log, line, &kernel.moments);
	if (text.notes.ko_files)
		kmapx_ko_files_learn(text.notes.ko_files, line);
}

static void decode_line(const struct kmapx_log_line *line)
{
	struct kmapx_verdict verdict;
	struct kmapx_error error;

	text.line = line;
	date_line(line);
	if (text.is_at_start && memchr(line->raw, '\0', line->raw_size))
		warn_at(line->number,
			"a NUL byte: UTF-16, an archive, or compressed data in a pipe gets no notes");
	text.is_at_start = false;
	verdict = kmapx_log_judge(&text.log, line->number);
	if (verdict.is_booting && line->mentions.count && !kernel.booting &&
	    kmapx_snapshot_booting(kernel.snap, &kernel.booting, &error))
		cli_fail(&error);
	text.offset = verdict.boot->offset;
	text.notes.booting = kernel.booting;
	kmapx_notes_choose(&text.notes, &verdict, line);

	warn_of_verdict(&verdict);
	warn_of_caveats(&text.notes.caveats, verdict.boot);
	print_with_notes(line->raw, line->raw_size);
}

/* Learns from, or prints, the lines that have been read. */
static void finish_batches(void)
{
	struct kmapx_log_line *line;

	kmapx_batch_prefetch_names(&text.to_learn, kernel.snap);
	kmapx_array_for_each(line, &text.to_learn)
		learn_line(line);
	kmapx_batch_empty(&text.to_learn);

	kmapx_batch_prefetch_names(&text.to_print, kernel.snap);
	kmapx_batch_prefetch_addresses(&text.to_print, kernel.snap, text.offset);
	kmapx_array_for_each(line, &text.to_print)
		decode_line(line);
	kmapx_batch_empty(&text.to_print);
}

static void read_to_learn(char *line, size_t size)
{
	kmapx_batch_read(&text.to_learn, line, size, kernel.snap->kernel.bits);
	if (kmapx_batch_is_full(&text.to_learn))
		finish_batches();
}

static void read_to_print(char *line, size_t size)
{
	kmapx_batch_read(&text.to_print, line, size, kernel.snap->kernel.bits);
	kmapx_records_complete(&text.log.records, kmapx_batch_last(&text.to_print));
	if (kmapx_batch_is_full(&text.to_print))
		finish_batches();
}

static void copy_long_word(char *part, size_t size)
{
	copy(part, size);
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
	if (kernel.snap->kernel.generation != old->kernel.generation)
		kmapx_moments_deinit(&kernel.moments);
	kmapx_snapshot_unref(old);
}

static const char *name_for_messages(const char *path)
{
	if (dump_path)
		return dump_path;
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

static void start_file(const char *path, bool is_preview)
{
	const struct file file = {
		.name = name_for_messages(path),
		.nr_lines_before = kmapx_batch_last(&text.to_learn)->number,
	};

	/* A file's last line may lack its end. */
	if (is_preview) {
		kmapx_batch_last(&text.to_learn)->is_unfinished = false;
		xarray_push(&text.files, file);
	} else {
		kmapx_batch_last(&text.to_print)->is_unfinished = false;
		text.is_at_start = true;
	}
}

/* Decodes @count files as one text. If there are several, each can be read twice. */
static void decode_text(const char *const *paths, size_t count, const uint64_t *given_offset)
{
	static const struct filter filter = {
		.preview = read_to_learn,
		.handle = read_to_print,
		.handle_long_word = copy_long_word,
		.flush = finish_batches,
		.refresh = refresh,
		.start_file = start_file,
	};

	text = (struct text){
		.notes.now = &kernel.now,
		.notes.moments = &kernel.moments,
		.notes.tells_builds_apart = lines_wanted,
	};
	if (kernel.snap->caps.has_module_files && !cli_source.no_refine)
		text.notes.ko_files = kmapx_ko_files_create(kernel.snap);
	kmapx_log_init(&text.log, &kernel.now, given_offset, cli_source.boot);
	if (count == 1)
		filter_lines(paths[0], &filter);
	else
		filter_files(paths, count, &filter);
	kmapx_ko_files_destroy(text.notes.ko_files);
	free(text.files.at);
	kmapx_notes_deinit(&text.notes);
	kmapx_batch_deinit(&text.to_print);
	kmapx_batch_deinit(&text.to_learn);
	kmapx_log_deinit(&text.log);
}

static bool is_pstore_part(const char *path)
{
	/* systemd's archive has a file's name before the header. */
	char start[128];

	return filter_peek(path, start, sizeof(start)) && kmapx_pstore_header_read(start).part;
}

/* Each file is a text of its own, but pstore has one for each part of a dump. */
static void decode_files(const char *const *paths, size_t count, const uint64_t *given_offset)
{
	size_t first = 0;

	while (first < count) {
		size_t end = first;

		while (count > 1 && end < count && is_pstore_part(paths[end]))
			end++;
		end = kmapx_max(end, first + 1);
		decode_text(paths + first, end - first, given_offset);
		first = end;
	}
}

static void check_path(const char *path)
{
	if (cli_source.from && strcmp(cli_source.from, "-") == 0 && strcmp(path, "-") == 0)
		cli_die_usage("standard input can't hold both the snapshot and the text");
	output_refuse_input(path);
	if (input_file_type(path) == KMAPX_FILE_DUMP)
		dump_path = path;
}

/* With the dump's own tables, the log is known to be of their boot. */
static void decode_dump(bool has_own_tables, const uint64_t *given_offset)
{
	static const uint64_t unmoved;
	char *path = dump_log_open(dump_path, has_own_tables ? kernel.snap : NULL);

	decode_text((const char *const *)&path, 1,
		    has_own_tables && !given_offset ? &unmoved : given_offset);
	free(path);
}

static int run(int argc, char **argv)
{
	static const char *const standard_input[] = { "-" };
	const char *const *paths = argc ? (const char *const *)argv : standard_input;
	size_t nr_paths = argc ? (size_t)argc : 1;
	uint64_t offset = source_parse_offset(offset_text);
	const uint64_t *given_offset = offset_text ? &offset : NULL;

	for (size_t i = 0; i < nr_paths; i++)
		check_path(paths[i]);
	if (dump_path && nr_paths > 1)
		cli_die_usage("a dump is decoded by itself, or serves other texts as --from");
	if (dump_path && !cli_source.from)
		cli_source.from = dump_path;
	/* This refuses a bad --color before anything is printed. */
	style_has_color();
	/* The filter flushes before it waits for input. --lines may also wait for a download. */
	if (!isatty(STDOUT_FILENO) && !lines_wanted)
		setvbuf(stdout, output_buffer, _IOFBF, sizeof(output_buffer));

	kernel.source = source_open(0, &kernel.snap);
	if (!kernel.snap->nr_symbols)
		cli_warn(
			"no address can be named, because %s has no symbols: give --from a file from 'kmapx save', a folder that has proc/kallsyms, or the kernel's image",
			kernel.snap->origin);
	lines_open(kernel.snap);
	kmapx_view_init(&kernel.now, KMAPX_VIEW_SNAPSHOT, kernel.snap);
	if (dump_path)
		decode_dump(kernel.snap->caps.is_dumped && strcmp(cli_source.from, dump_path) == 0,
			    given_offset);
	else
		decode_files(paths, nr_paths, given_offset);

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
	.operands = "[FILE]... | VMCORE",
	.purpose = "Copy a log, a trace or a dump's log, and name the kernel addresses in it.",
	.options = options,
	.shared_options = style_options,
	.run = run,
};
