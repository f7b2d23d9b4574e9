// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the colour codes out of a line, and reads what it says of its kernel. */
#include <ctype.h>

#include "alloc/alloc.h"
#include "log/line.h"

#define TAB_WIDTH 8

/* What follows @label and any spaces in @text, or NULL. */
static const char *text_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	if (!found)
		return NULL;
	return kmapx_skip_spaces(found + strlen(label));
}

/* What follows @label and any spaces in @line, or NULL. */
static inline const char *label_end(const struct kmapx_log_line *line, enum kmapx_label label)
{
	const char *found = kmapx_label_find(&line->labels, label);

	if (!found)
		return NULL;
	return kmapx_skip_spaces(found + strlen(kmapx_label_text(label)));
}

static void read_release(struct kmapx_log_line *line, const char *word)
{
	size_t length = strcspn(word, " ");
	bool is_version = kmapx_is_digit(*word) && memchr(word, '.', length);

	if (memmem(word, length, "...", strlen("...")) ||
	    memmem(word, length, KMAPX_ELLIPSIS, strlen(KMAPX_ELLIPSIS)))
		return;
	if (is_version && length < sizeof(line->release))
		snprintf(line->release, sizeof(line->release), "%.*s", (int)length, word);
}

/* @rest follows "Linux version". The banner goes on to say who built it, and prose doesn't. */
static void read_banner(struct kmapx_log_line *line, const char *rest)
{
	const char *end = strchrnul(rest, ' ');

	if (!*end || end[1] == '(' || end[1] == '#')
		read_release(line, rest);
	line->is_banner = line->release[0];
	line->may_release_be_cut = !*end;
}

/* "... Not tainted RELEASE #1 ... BUILD-ID", or "Tainted: G W" in place of the first words. */
static void read_taint_line(struct kmapx_log_line *line, const char *rest)
{
	const char *word = strstr(rest, " #");
	const char *last_word;

	if (!word || !kmapx_is_digit(word[2]))
		return;
	while (word > rest && word[-1] == ' ')
		word--;
	while (word > rest && word[-1] != ' ' && word[-1] != '(')
		word--;
	read_release(line, word);

	last_word = strrchr(rest, ' ') + 1;
	if (strlen(last_word) != (size_t)2 * KMAPX_BUILD_ID_MAX ||
	    !kmapx_build_id_parse(last_word, &line->build_id))
		line->build_id.size = 0;
}

/* @rest follows "Kernel Offset:". A number that ends its line may have been cut short. */
static bool read_kaslr(struct kmapx_log_line *line, const char *rest, unsigned int bits)
{
	struct kmapx_kaslr *kaslr = &line->kaslr;
	const char *base = text_after(rest, " from 0x");
	size_t nr_digits;

	*kaslr = (struct kmapx_kaslr){ 0 };
	if (kmapx_starts_with(rest, "disabled"))
		return true;
	if (!kmapx_has_hex_prefix(rest))
		return false;
	nr_digits = kmapx_scan_hex(rest + 2, &kaslr->slide);
	if (!nr_digits)
		return false;
	if (rest[2 + nr_digits] != ' ' && !line->is_cut) {
		bool has_moved = kaslr->slide;

		*kaslr = (struct kmapx_kaslr){ .extent = KMAPX_KASLR_ONLY_MOVED };
		return has_moved;
	}
	nr_digits = base ? kmapx_scan_hex(base, &kaslr->base) : 0;
	if (kaslr->base && (base[nr_digits] == ' ' || nr_digits >= bits / 4))
		return true;
	kaslr->base = 0;
	kaslr->extent = KMAPX_KASLR_ONLY_SLIDE;
	return true;
}

/* Process 1 is called "swapper" until the kernel has freed its init code and runs user space's. */
static enum kmapx_stage read_stage(const struct kmapx_labels *labels)
{
	const char *task = kmapx_label_find(labels, KMAPX_LABEL_TASK);

	if (task) {
		if (!kmapx_starts_with(task, " Comm: swapper"))
			return KMAPX_STAGE_OTHER_TASK;
		return strstr(labels->text, "PID: 1 ") ? KMAPX_STAGE_BOOTING :
							 KMAPX_STAGE_IDLE_TASK;
	}
	if (kmapx_label_find(labels, KMAPX_LABEL_EARLY_EXCEPTION))
		return KMAPX_STAGE_BOOTING;
	if (kmapx_label_find(labels, KMAPX_LABEL_INIT_FREED))
		return KMAPX_STAGE_INIT_FREED;
	return KMAPX_STAGE_UNKNOWN;
}

/* Reads what a line says of its kernel. Only the first of these labels that it has counts. */
static void read_statement(struct kmapx_log_line *line, unsigned int bits)
{
	const char *banner = label_end(line, KMAPX_LABEL_BANNER);
	const char *perf_header = label_end(line, KMAPX_LABEL_PERF_RELEASE);
	const char *taint = kmapx_label_find(&line->labels, KMAPX_LABEL_TAINT);
	const char *kaslr = label_end(line, KMAPX_LABEL_KASLR);
	const char *text_address = label_end(line, KMAPX_LABEL_TEXT_ADDRESS);

	line->has_kaslr = false;
	line->release[0] = '\0';
	line->build_id.size = 0;
	line->text_address = 0;
	line->may_release_be_cut = false;
	line->is_banner = false;

	if (banner)
		read_banner(line, banner);
	else if (perf_header)
		read_release(line, perf_header);
	else if (taint)
		read_taint_line(line, taint);
	else if (kaslr)
		line->has_kaslr = read_kaslr(line, kaslr, bits);
	else if (text_address)
		kmapx_scan_hex(text_address, &line->text_address);
}

/* Copies the boot id that @text starts with, if it does. */
static void read_boot_id(struct kmapx_log_line *line, const char *text)
{
	if (text && kmapx_span(text, KMAPX_HEX_DIGIT) == KMAPX_BOOT_ID_DIGITS)
		kmapx_copy_word(line->boot_id, sizeof(line->boot_id), text, KMAPX_BOOT_ID_DIGITS);
}

/*
 * Whether the @key that was found in @text, and may be NULL, is that of a record's field. After a
 * word it is what a message speaks of, such as a command.
 */
static bool is_field(const char *text, const char *key)
{
	const char *before;

	if (!key)
		return false;
	before = kmapx_skip_back(text, key, KMAPX_SPACE);
	return before == text || !islower((unsigned char)before[-1]);
}

/* A cursor is a list of values such as "s=1;b=2", which -o verbose puts in brackets. */
static bool has_cursor(const struct kmapx_log_line *line)
{
	const char *text = line->text.at;

	if (is_field(text, kmapx_label_find(&line->labels, KMAPX_LABEL_CURSOR)))
		return true;
	return strchr(text, ';') && is_field(text, strstr(text, "[s="));
}

/* journalctl puts a line between boots, and in its longer forms has the id in each record. */
static void read_journal_boot(struct kmapx_log_line *line)
{
	const char *text = line->text.at;
	const char *heading = label_end(line, KMAPX_LABEL_BOOT);
	const char *field = kmapx_label_find(&line->labels, KMAPX_LABEL_BOOT_ID);

	line->boot_id[0] = '\0';
	if (heading) {
		read_boot_id(line, heading);
	} else if (is_field(text, field)) {
		field += strlen("_BOOT_ID");
		read_boot_id(line, field + kmapx_span(field, KMAPX_AFTER_KEY));
	} else if (has_cursor(line)) {
		/* A record's cursor comes before its other fields. */
		read_boot_id(line, text_after(text, ";b="));
	}
	line->is_boot_heading = (heading && line->boot_id[0]) ||
				kmapx_label_find(&line->labels, KMAPX_LABEL_REBOOT);
}

struct kmapx_pstore_header kmapx_pstore_header_read(const char *text)
{
	struct kmapx_pstore_header header = { 0 };
	const char *part = strstr(text, " Part");
	const char *count = part;

	if (!part || !kmapx_is_digit(part[strlen(" Part")]))
		return header;
	while (count > text && kmapx_is_digit(count[-1]))
		count--;
	if (count == part || (size_t)(count - text) < strlen("Oops#") || count[-1] != '#')
		return header;
	header.part = strtoul(part + strlen(" Part"), NULL, 10);
	header.count = strtoul(count, NULL, 10);
	header.is_oops = kmapx_starts_with(count - strlen("Oops#"), "Oops#");
	return header;
}

static void read_clock(struct kmapx_log_line *line)
{
	size_t indent = line->nr_spaces;
	uint64_t seconds;

	if (line->starts_with_tab)
		indent += TAB_WIDTH - 1;
	line->clock_restarts = false;
	kmapx_stamp_read(line->text.at, indent, &line->stamp);
	if (!kmapx_stamp_is_log_time(&line->stamp))
		return;
	seconds = line->stamp.ns / KMAPX_SECOND_NS;
	line->clock_restarts = seconds + KMAPX_DISORDER_SECONDS < line->seconds;
	line->seconds = seconds;
}

/* Pagers, editors and mail end a line that is too long with a mark. A ">" must close no "<". */
static bool ends_in_pager_mark(const char *text, size_t size)
{
	const char *open;

	if (!size)
		return false;
	if (text[size - 1] != '>')
		return text[size - 1] == '$' || text[size - 1] == '=' || text[size - 1] == '\\';
	open = memrchr(text, '<', size);
	return !open || strchr(open, '>') < text + size - 1;
}

static void drop_cut_word(struct kmapx_log_line *line)
{
	char *text = line->text.at;
	char *last_word;

	line->is_cut = ends_in_pager_mark(text, line->text.count);
	if (!line->is_cut)
		return;
	last_word = strrchr(text, ' ');
	line->text.count = (size_t)(kmapx_trim_end(text, last_word ? last_word : text) - text);
}

void kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			 unsigned int bits)
{
	if (!line->is_unfinished)
		line->number++;
	line->is_unfinished = size && text[size - 1] != '\n' && text[size - 1] != '\r';

	line->raw = text;
	line->raw_size = size;
	line->text.count = 0;
	xarray_reserve(&line->text, size + KMAPX_LINE_PADDING);
	line->origins.count = 0;
	xarray_reserve(&line->origins, size / 2);
	line->text.count = kmapx_text_clean(line->text.at, text, size, KMAPX_TEXT_LOG,
					    &line->origins);

	line->starts_with_tab = *text == '\t';
	drop_cut_word(line);
	memset(line->text.at + line->text.count, 0, KMAPX_LINE_PADDING);
	line->nr_spaces = kmapx_span(line->text.at, KMAPX_SPACE);
	line->labels = kmapx_labels_sift(line->text.at, line->text.count);

	read_clock(line);
	read_journal_boot(line);
	line->pstore = (struct kmapx_pstore_header){ 0 };
	if (kmapx_label_find(&line->labels, KMAPX_LABEL_PSTORE_PART))
		line->pstore = kmapx_pstore_header_read(line->text.at);
	line->stage = read_stage(&line->labels);
	read_statement(line, bits);
	kmapx_log_line_find_mentions(line, bits);
	kmapx_log_line_mark_callers(line);
	if (line->mentions.count)
		kmapx_stamp_doubt_next_minute(&line->stamp);
}

void kmapx_log_line_carry_over(struct kmapx_log_line *line, const struct kmapx_log_line *previous)
{
	line->number = previous->number;
	line->dump = previous->dump;
	line->is_unfinished = previous->is_unfinished;
	line->seconds = previous->seconds;
	line->stamp = previous->stamp;
	line->last_pc = previous->last_pc;
	line->is_stack_entry = previous->is_stack_entry;
}

void kmapx_log_line_deinit(struct kmapx_log_line *line)
{
	free(line->text.at);
	free(line->origins.at);
	free(line->mentions.at);
	memset(&line->text, 0, sizeof(line->text));
	memset(&line->origins, 0, sizeof(line->origins));
	memset(&line->mentions, 0, sizeof(line->mentions));
}
