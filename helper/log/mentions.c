// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a line's addresses and frames, and which of them belong together. It passes over
 * instructions, what has been cut short, and the addresses and frames of user space and of guests.
 */
#include <assert.h>
#include <ctype.h>

#include "alloc/alloc.h"
#include "log/line.h"

/* Shorter numbers are sizes and counts. */
#define DIGITS_MIN 8
/* Wherever an address starts, its digits fill one of the blocks that find_hex_block() tries. */
#define BLOCK_SIZE 4
static_assert(DIGITS_MIN >= 2 * BLOCK_SIZE - 1, "an address could lie across two blocks");
/* Smaller numbers are flags, even for a kernel at 0. */
#define ADDRESS_MIN 0x1000
/* The hex digits of a 64-bit address. */
#define FULL_DIGITS 16
/* How far from a word to look for a file's name. */
#define FILE_NAME_MAX 255
/* No terminal or mail wraps lines that are shorter. */
#define TERMINAL_WIDTH_MIN 72
/* What a dump of instructions is made of. */
#define DUMP_BYTES KMAPX_HEX_DIGITS "X<>()* "

struct scan {
	struct kmapx_log_line *line;
	const char *text;
	unsigned int bits;
	/* Where a dump of instructions starts and ends, or NULL. */
	const char *code, *code_end;
	/* The line ends as perf's do for user space: "(/usr/bin/ls)". */
	bool ends_in_user_file;
	/* "address: value value", where crash puts a name in place of some values. */
	bool is_memory_dump;
};

enum file_kind {
	NO_FILE,
	USER_FILE,
	MODULE_FILE
};

static enum file_kind classify_file(const char *text, size_t length)
{
	char name[FILE_NAME_MAX + 1];

	kmapx_copy_word(name, sizeof(name), text, length);
	if (strstr(name, "kallsyms") || strstr(name, "vmlinux") || strstr(name, "kcore") ||
	    strcmp(name, "[unknown]") == 0)
		return NO_FILE;
	if (strstr(name, ".ko"))
		return MODULE_FILE;
	if (name[0] == '/' || kmapx_starts_with(name, "./") || strstr(name, ".so") ||
	    kmapx_starts_with(name, "[vdso"))
		return USER_FILE;
	/* An inlined frame's offset is not from the function of that name, so it is no use. */
	if (strcmp(name, "inlined") == 0)
		return USER_FILE;
	return name[0] == '[' && name[1] != '<' ? MODULE_FILE : NO_FILE;
}

/* Whether the word at @word names a shared library. */
static bool is_library(const char *word)
{
	for (size_t i = 0; word[i] && word[i] != ' ' && i + strlen(".so") <= FILE_NAME_MAX; i++)
		if (kmapx_starts_with(word + i, ".so"))
			return !isalpha((unsigned char)word[i + strlen(".so")]);
	return false;
}

/*
 * perf has "f+0x12 (/usr/lib/libc.so.6)", and SystemTap the same in square brackets. Others have
 * the library with no brackets, or after a word such as "in".
 */
static enum file_kind file_after(const char *text)
{
	const char *open = kmapx_skip_spaces(text);
	const char *close;
	size_t length;

	if (*open != '(' && !kmapx_starts_with(open, "[/")) {
		if (kmapx_starts_with(open, "in ") || kmapx_starts_with(open, "from "))
			open = strchr(open, ' ') + 1;
		return is_library(open) ? USER_FILE : NO_FILE;
	}
	length = strnlen(open, FILE_NAME_MAX);
	close = memchr(open, *open == '(' ? ')' : ']', length);
	if (close)
		length = (size_t)(close - open);
	return classify_file(open + 1, length - 1);
}

/* glibc has "/lib/libc.so.6(f+0x12)", DTrace "libc.so.6`f+0x12", and C++ "space::f+0x12". */
static bool follows_user_file(const struct scan *scan, const char *word)
{
	const char *start, *end;

	if (word - scan->text < 2 || !strchr("(`!:", word[-1]))
		return false;
	if (word[-1] == ':' && word[-2] == ':')
		return true;

	end = word[-2] == ' ' ? word - 2 : word - 1;
	start = end;
	while (start > scan->text && start[-1] != ' ' && end - start < FILE_NAME_MAX)
		start--;
	/* grep puts any file's name before a colon. */
	if (word[-1] == ':')
		return is_library(start);
	return classify_file(start, (size_t)(end - start)) == USER_FILE;
}

/* bpftrace and others print an address as a decimal number. Returns 0 for a mere count. */
static uint64_t read_decimal(const char *word, size_t length, unsigned int bits)
{
	char digits[24];
	uint64_t value;

	if (*word == '0' || !kmapx_is_digit(*word) || length >= sizeof(digits))
		return 0;
	memcpy(digits, word, length);
	digits[length] = '\0';
	if (!kmapx_parse_decimal(digits, &value))
		return 0;
	if (bits == 32)
		return value > INT32_MAX && value <= UINT32_MAX ? value : 0;
	return value > UINT32_MAX ? value : 0;
}

/* Returns the length of the address that @word starts with, or 0. */
static size_t read_address(const char *word, unsigned int bits, struct kmapx_mention *mention)
{
	const char *digits = kmapx_has_hex_prefix(word) ? word + 2 : word;
	uint64_t hex, decimal;
	size_t nr_digits = (size_t)(kmapx_take_hex(digits, &hex) - digits);

	mention->address = 0;
	mention->decimal = 0;
	if (nr_digits < DIGITS_MIN || !kmapx_word_ends_at(digits + nr_digits))
		return 0;

	if (nr_digits <= bits / 4)
		mention->address = hex;
	decimal = read_decimal(word, nr_digits, bits);
	if (mention->address)
		mention->decimal = decimal;
	else
		mention->address = decimal;
	if (mention->address < ADDRESS_MIN) {
		mention->address = 0;
		return 0;
	}
	return (size_t)(digits - word) + nr_digits;
}

/* The length of the address that @word starts with, or 0. */
static size_t address_length(const char *word, unsigned int bits)
{
	struct kmapx_mention ignored;

	return read_address(word, bits, &ignored);
}

/* For an address that ends its line: zeros pad an address to its full length, and no other. */
static bool is_cut_address(const char *word, size_t length)
{
	const char *digits = kmapx_has_hex_prefix(word) ? word + 2 : word;

	return *digits == '0' && (length - (size_t)(digits - word)) % DIGITS_MIN;
}

/* Whether @word stands between an address and its name. */
static bool is_filler(const char *word, size_t length)
{
	/* A type letter, as nm prints it, or gdb's "in". */
	if ((length == 1 || kmapx_starts_with(word, "in ")) && word[length] == ' ')
		return true;
	/* Python's bytes, as bcc's tools print them. */
	if (kmapx_starts_with(word, "b'"))
		return true;
	/* The ":module:" of old x86-64 kernels. */
	return word[-1] == ':' && word[length] == ':' && kmapx_is_name_byte(word[length + 1]);
}

/* The word that may name the address which ends at @end, or NULL. */
static const char *word_after(const struct scan *scan, const char *end)
{
	const char *word = end + kmapx_span(end, KMAPX_JOINER);
	size_t length = kmapx_name_length(word);

	if (is_filler(word, length))
		word += length + kmapx_span(word + length, KMAPX_JOINER);
	if (!kmapx_is_name_byte(*word))
		return NULL;
	/* In a dump of memory, a name is another value unless it is in brackets. */
	if (scan->is_memory_dump && !strchr("(<", word[-1]))
		return NULL;
	return word;
}

/* The ways in which an address follows its name: trace-cmd's, ftrace's sym-addr, and crash's. */
static const struct suffix {
	const char *open, *close;
} suffixes[] = {
	{ " (", ")" },
	{ " <", ">" },
	{ " at ", "" },
};

/* The word that may name the address from @start to @end, or NULL. @next is the word after. */
static const char *choose_name(const struct scan *scan, const char *start, const char *end,
			       const char *next)
{
	if (next && (kmapx_is_digit(*next) || address_length(next, scan->bits)))
		next = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const struct suffix *suffix = &suffixes[i];
		const char *name;

		if (!kmapx_follows(scan->text, start, suffix->open) ||
		    !kmapx_starts_with(end, suffix->close))
			continue;
		/* "at" is English too, so a word after the address wins, unless it is a tag. */
		if (!*suffix->close && next && next[-1] != '[')
			return next;
		name = kmapx_skip_back(scan->text, start - strlen(suffix->open), KMAPX_NAME_BYTE);
		if (kmapx_is_name_byte(*name))
			return name;
	}
	return next;
}

/* The name in " :module:" before @frame, or NULL. */
static const char *module_before(const struct scan *scan, const char *frame)
{
	const char *name;

	if (frame == scan->text || frame[-1] != ':')
		return NULL;
	name = kmapx_skip_back(scan->text, frame - 1, KMAPX_NAME_BYTE);
	if (name == frame - 1 || name - scan->text < 2 || !kmapx_starts_with(name - 2, " :"))
		return NULL;
	return name;
}

/* The name in a " (program)" or " (module)" that starts at @text and ends the line, or NULL. */
static const char *owner_after(const char *text)
{
	const char *name;

	if (!kmapx_starts_with(text, " ("))
		return NULL;
	name = text + strlen(" (");
	if (!isalpha((unsigned char)*name) || strcmp(name + kmapx_name_length(name), ")") != 0)
		return NULL;
	if (kmapx_starts_with(name, "kernel") || kmapx_starts_with(name, "vmlinux"))
		return NULL;
	return name;
}

/* Whether an address and a colon come before @word. */
static bool follows_location(const struct scan *scan, const char *word)
{
	while (word > scan->text && word[-1] == ' ')
		word--;
	if (word - scan->text <= DIGITS_MIN || word[-1] != ':')
		return false;
	return kmapx_span(word - 1 - DIGITS_MIN, KMAPX_HEX_DIGIT) == DIGITS_MIN;
}

/* Whether @word is in a dump of code, or is the opcode in "c0008100: e92d4800 push". */
static bool is_instruction(const struct scan *scan, const char *word, size_t length)
{
	const char *mnemonic = kmapx_skip_spaces(word + length);

	if (length >= FULL_DIGITS || kmapx_has_hex_prefix(word))
		return false;
	if (scan->code && word >= scan->code && word < scan->code_end)
		return true;
	return follows_location(scan, word) && isalpha((unsigned char)*mnemonic) &&
	       !address_length(mnemonic, scan->bits);
}

/* Returns the place for the line's next mention, which counts only after add_mention(). */
static struct kmapx_mention *start_mention(const struct scan *scan, const char *word)
{
	struct kmapx_mention *mention;

	xarray_reserve(&scan->line->mentions, 1);
	mention = &scan->line->mentions.at[scan->line->mentions.count];
	memset(mention, 0, offsetof(struct kmapx_mention, parsed));
	mention->start = (size_t)(word - scan->text);
	return mention;
}

static void add_mention(const struct scan *scan, struct kmapx_mention *mention, const char *end)
{
	mention->end = (size_t)(end - scan->text);
	scan->line->mentions.count++;
}

/* Takes an address that follows the frame which ends at @frame_end. Returns the new end. */
static const char *take_address_after(const struct scan *scan, const char *frame_end,
				      struct kmapx_mention *mention)
{
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *address, *end;
		size_t length;

		if (!kmapx_starts_with(frame_end, suffixes[i].open))
			continue;
		address = frame_end + strlen(suffixes[i].open);
		length = address_length(address, scan->bits);
		end = address + length;
		if (!length || !kmapx_starts_with(end, suffixes[i].close))
			break;
		if (!*end && is_cut_address(address, length))
			break;
		read_address(address, scan->bits, mention);
		return end + strlen(suffixes[i].close);
	}
	return frame_end;
}

static bool starts_with_ellipsis(const char *text)
{
	return kmapx_starts_with(text, "...") || kmapx_starts_with(text, KMAPX_ELLIPSIS);
}

static bool is_cut_at(const char *text)
{
	return !*text || starts_with_ellipsis(text);
}

/* Whether the line ends within the module's name at @name, or in the build-id after that. */
static bool is_cut_tag(const char *name)
{
	const char *id = name + kmapx_name_length(name);

	return is_cut_at(id + strspn(id, " " KMAPX_HEX_DIGITS));
}

/* Whether the line ends within @frame, which ends at @end, so that it can't be told what it was. */
static bool is_cut_frame(const struct scan *scan, const struct kmapx_oops_frame *frame,
			 const char *end)
{
	const char *rest = kmapx_skip_spaces(end);

	if (frame->module[0])
		return false;
	/* Without its tag, a module's frame would pass for the core's. */
	if ((!*rest && scan->line->is_cut) || (rest > end && starts_with_ellipsis(rest)))
		return true;
	if (*rest == '[' && is_cut_tag(rest + 1))
		return true;
	if (*end == '/' && is_cut_at(end + strspn(end, "/0x")))
		return true;
	if (!frame->gap && starts_with_ellipsis(end))
		return true;
	/* The kernel gives every frame a size, so a terminal has wrapped this one's offset. */
	return !*end && !frame->gap && scan->line->stamp.is_kernel_log &&
	       scan->line->text.count >= TERMINAL_WIDTH_MIN;
}

/* Takes @mention's parsed frame, and adds it if it is the kernel's. Returns its end, or NULL. */
static const char *take_frame(const struct scan *scan, struct kmapx_mention *mention)
{
	const struct kmapx_oops_frame *frame = &mention->parsed;
	const char *word = frame->name;
	const char *end = word + frame->length;
	enum file_kind file;
	bool is_user;

	if (is_cut_frame(scan, frame, end))
		return end;
	mention->may_be_cut = is_cut_at(end);
	if (frame->module[0])
		mention->may_be_cut = false;
	if (!mention->address)
		end = take_address_after(scan, end, mention);
	/* "a+b" is a frame only beside its address. */
	if (frame->has_letters && !mention->address)
		return NULL;
	if (scan->line->dump == KMAPX_DUMP_HASHES && kmapx_may_be_hash(mention->address))
		mention->address = 0;
	file = file_after(end);
	mention->frame = word;
	mention->module = module_before(scan, word);
	if (!mention->module && !frame->gap && !frame->module[0] && file == NO_FILE)
		mention->module = owner_after(end);
	mention->is_in_module = file == MODULE_FILE;
	mention->is_from_debugger = frame->is_bare && kmapx_follows(scan->text, word, "<");

	/* The kernel gives a size, and a file in parentheses after that is the source's. */
	if (frame->gap)
		is_user = kmapx_starts_with(end, " [/");
	else
		is_user = file == USER_FILE || follows_user_file(scan, word);
	if (!is_user)
		add_mention(scan, mention, end);
	return end;
}

/*
 * Whether the address at @address is not that of the next word, which is @frame unless that is
 * NULL. ftrace's "tramp:" has a trampoline and what that calls, and crash has a frame's place on
 * the stack before its name.
 */
static bool stands_apart(const struct scan *scan, const char *address,
			 const struct kmapx_oops_frame *frame)
{
	struct kmapx_mention ignored;
	const char *end;

	if (kmapx_follows(scan->text, address, "tramp: "))
		return true;
	if (!frame || kmapx_follows(scan->text, address, "[<"))
		return false;
	end = frame->name + frame->length;
	return take_address_after(scan, end, &ignored) != end;
}

/* Takes an address at @word, and any frame that follows it. Returns their end, or NULL. */
static const char *take_address(const struct scan *scan, const char *word,
				struct kmapx_mention *mention)
{
	size_t length = read_address(word, scan->bits, mention);
	const char *end = word + length;
	const struct kmapx_oops_frame *frame = NULL;
	const char *next, *frame_end;
	bool is_user;

	if (!length)
		return NULL;
	if ((!*end || strcmp(end, ">") == 0) && is_cut_address(word, length))
		return end;
	mention->digits_end = mention->start + length;
	mention->is_bracketed = kmapx_starts_with(end, ">]");
	next = word_after(scan, end);
	if (next && kmapx_oops_frame_parse(next, &mention->parsed))
		frame = &mention->parsed;
	if (next && stands_apart(scan, word, frame))
		next = NULL;
	frame_end = next && frame ? take_frame(scan, mention) : NULL;
	if (frame_end)
		return frame_end;

	mention->name = choose_name(scan, word, end, next);
	if (mention->name) {
		mention->name_length = kmapx_name_length(mention->name);
		mention->may_be_cut = is_cut_at(mention->name + mention->name_length);
	}
	mention->is_from_debugger = kmapx_starts_with(end, " in ");
	if (mention->is_bracketed)
		end += strlen(">]");
	is_user = scan->ends_in_user_file && !kmapx_is_upper_half(mention->address);
	if (!is_user && !is_instruction(scan, word, length))
		add_mention(scan, mention, end);
	return end;
}

/* Takes the word at @word, with all that belongs to it. Returns the end of that. */
static const char *take_word(const struct scan *scan, const char *word)
{
	struct kmapx_mention *mention = start_mention(scan, word);
	const char *end = take_address(scan, word, mention);

	if (!end && kmapx_oops_frame_parse(word, &mention->parsed))
		end = take_frame(scan, mention);
	return end ? end : word + kmapx_name_length(word);
}

/* Whether @text ends in two words of a dump, or has only one after any "[timestamp]". */
static bool ends_in_dump_words(const char *text, size_t size)
{
	size_t word_length = 0;
	bool has_word = false;

	for (; size && strchr(DUMP_BYTES, text[size - 1]); size--) {
		if (isalnum((unsigned char)text[size - 1]))
			word_length++;
		else
			word_length = 0;
		if (word_length != DIGITS_MIN)
			continue;
		if (has_word)
			return true;
		has_word = true;
	}
	return has_word && (!size || text[size - 1] == ']');
}

static bool continues_dump(const char *text, size_t size)
{
	const char *colon = strrchr(text, ':');
	/* s390 lists one instruction on each line of its dump, after a full address and a colon. */
	bool lists_instruction = colon && colon - text >= FULL_DIGITS &&
				 kmapx_span(colon - FULL_DIGITS, KMAPX_HEX_DIGIT) == FULL_DIGITS;

	/* s390 starts each part of the kernel's own state so. */
	if (strstr(text, "Krnl "))
		return false;
	return lists_instruction || ends_in_dump_words(text, size);
}

static bool starts_hashes(const struct kmapx_labels *labels)
{
	const char *label = kmapx_label_find(labels, KMAPX_LABEL_BACKTRACE);

	if (!label)
		return false;
	label += strlen("backtrace");
	return *label == ':' || kmapx_starts_with(label, " (crc");
}

static bool continues_hashes(const char *text)
{
	return strchr(text, '+') || strstr(text, "[<");
}

/* On s390, user space has the same addresses as the kernel. */
static bool starts_user_state(const struct kmapx_labels *labels)
{
	const char *user = kmapx_label_find(labels, KMAPX_LABEL_USER);

	return user &&
	       (strstr(user, "User PSW") || strstr(user, "User GPRS") || strstr(user, "User Code"));
}

/* Finds out whether the line starts, continues or ends a dump, and which part of it is code. */
static void find_dump(struct scan *scan)
{
	struct kmapx_log_line *line = scan->line;
	const char *text = scan->text;
	const char *label = kmapx_label_find(&line->labels, KMAPX_LABEL_CODE);

	if (!label)
		label = kmapx_label_find(&line->labels, KMAPX_LABEL_INSTRUCTION_DUMP);

	if (starts_user_state(&line->labels))
		line->dump = KMAPX_DUMP_USER;
	else if (label)
		line->dump = KMAPX_DUMP_CODE;
	else if (starts_hashes(&line->labels))
		line->dump = KMAPX_DUMP_HASHES;
	else if (line->dump == KMAPX_DUMP_HASHES)
		line->dump = continues_hashes(text) ? KMAPX_DUMP_HASHES : KMAPX_DUMP_NONE;
	else if (line->dump != KMAPX_DUMP_NONE && !continues_dump(text, line->text.count))
		line->dump = KMAPX_DUMP_NONE;

	if (label) {
		scan->code = strchr(label, ':') + 1;
		scan->code_end = scan->code + strspn(scan->code, DUMP_BYTES);
	} else if (line->dump == KMAPX_DUMP_CODE) {
		scan->code = text;
		scan->code_end = text + line->text.count;
	}
}

/* perf marks the samples of its guests, and Xen what it prints on its first guest's console. */
static bool is_from_other_system(const struct kmapx_labels *labels)
{
	return kmapx_label_find(labels, KMAPX_LABEL_GUEST) ||
	       kmapx_label_find(labels, KMAPX_LABEL_XEN);
}

/* Whether @text starts with an address and a colon. */
static bool is_memory_dump(const char *text, unsigned int bits)
{
	const char *digits = kmapx_has_hex_prefix(text) ? text + 2 : text;

	return digits[kmapx_span(digits, KMAPX_HEX_DIGIT)] == ':' && address_length(text, bits);
}

static bool ends_in_user_file(const struct kmapx_log_line *line)
{
	const char *open;

	if (!line->text.count || line->text.at[line->text.count - 1] != ')')
		return false;
	open = memrchr(line->text.at, '(', line->text.count);
	return open && file_after(open) == USER_FILE;
}

/* How much of @text is a blank as JSON or /dev/kmsg spells it, which would join the next word. */
static size_t escaped_blank_length(const char *text)
{
	if (*text != '\\')
		return 0;
	if (text[1] == 'n' || text[1] == 't')
		return strlen("\\n");
	return kmapx_starts_with(text, "\\x0") && text[3] ? strlen("\\x0a") : 0;
}

/* Goes from @at in blocks, and returns the first that is all hex digits, or @limit. */
static const char *find_hex_block(const char *at, const char *limit)
{
	for (; limit - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
		if (kmapx_classes_of(at[0]) & kmapx_classes_of(at[1]) & kmapx_classes_of(at[2]) &
		    kmapx_classes_of(at[3]) & KMAPX_HEX_DIGIT)
			return at;
	}
	return limit;
}

/*
 * Takes the words from @at on that may be mentions: those with a run of hex digits, or with a "+"
 * after them. It stops at each backslash too, which may start an escaped blank.
 */
static void take_words(const struct scan *scan, const char *at)
{
	const char *stamp = scan->text + scan->line->stamp.start;
	const char *stamp_end = scan->text + scan->line->stamp.end;
	const char *plus = strchrnul(at, '+');
	const char *backslash = strchrnul(at, '\\');

	while (*at) {
		const char *found, *word;

		if (plus < at)
			plus = strchrnul(at, '+');
		if (backslash < at)
			backslash = strchrnul(at, '\\');
		found = find_hex_block(at, kmapx_min(plus, backslash));
		if (!*found)
			return;
		word = kmapx_skip_back(at, found, KMAPX_NAME_BYTE);
		/* A timestamp's digits may look like an address. */
		if (word >= stamp && word < stamp_end)
			at = stamp_end;
		else if (kmapx_is_name_byte(*word))
			at = take_word(scan, word);
		else
			at = word + kmapx_max(escaped_blank_length(word), (size_t)1);
	}
}

void kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits)
{
	struct scan scan = { .line = line, .text = line->text.at, .bits = bits };
	const char *at = scan.text + line->nr_spaces;

	line->mentions.count = 0;
	find_dump(&scan);
	/* "Kernel Offset" lines say where the kernel is not. */
	if (line->dump == KMAPX_DUMP_USER || line->has_kaslr || is_from_other_system(&line->labels))
		return;
	scan.is_memory_dump = is_memory_dump(at, bits);
	scan.ends_in_user_file = ends_in_user_file(line);
	take_words(&scan, at);
}
