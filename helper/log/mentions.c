// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a line's addresses and frames, and the symbols that each may stand for. It passes over
 * instructions, and over user space's addresses and frames.
 */
#include <ctype.h>

#include "alloc/alloc.h"
#include "log/line.h"

/* Shorter numbers are sizes and counts. */
#define DIGITS_MIN 8
/* Smaller numbers are flags, even for a kernel at 0. */
#define ADDRESS_MIN 0x1000
/* The hex digits of a 64-bit address. */
#define FULL_DIGITS 16
/* How far from a word to look for a file's name. */
#define FILE_NAME_MAX 255
/* What traces put between an address and its name. */
#define JOINERS " []<>(){}?:*"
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

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	if (strstr(name, "vmlinux") || strstr(name, "kcore") || strstr(name, "kallsyms") ||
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

/* perf has "f+0x12 (/usr/lib/libc.so.6)", and SystemTap the same in square brackets. */
static enum file_kind file_after(const char *text)
{
	const char *open = text + strspn(text, " ");
	const char *close;
	size_t length;

	if (*open != '(' && !kmapx_starts_with(open, "[/"))
		return NO_FILE;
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
	if (word[-1] == ':')
		return word[-2] == ':';

	end = word[-2] == ' ' ? word - 2 : word - 1;
	start = end;
	while (start > scan->text && start[-1] != ' ' && end - start < FILE_NAME_MAX)
		start--;
	return classify_file(start, (size_t)(end - start)) == USER_FILE;
}

/* bpftrace and others print an address as a decimal number. Returns 0 for a mere count. */
static uint64_t read_decimal(const char *word, size_t length, unsigned int bits)
{
	char digits[24];
	uint64_t value;

	if (*word == '0' || length >= sizeof(digits))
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
	size_t nr_digits = strspn(digits, KMAPX_HEX_DIGITS);
	uint64_t decimal;

	mention->address = 0;
	mention->decimal = 0;
	if (nr_digits < DIGITS_MIN || !kmapx_word_ends_at(digits + nr_digits))
		return 0;

	if (nr_digits <= bits / 4)
		kmapx_scan_hex(digits, &mention->address);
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

/* Whether @word stands between an address and its name. */
static bool is_filler(const char *word, size_t length)
{
	/* A type letter, as nm prints it, or gdb's "in". */
	if ((length == 1 || kmapx_starts_with(word, "in ")) && word[length] == ' ')
		return true;
	/* The ":module:" of old x86-64 kernels. */
	return word[-1] == ':' && word[length] == ':' && kmapx_is_name_byte(word[length + 1]);
}

/* The word that may name the address which ends at @end, or NULL. */
static const char *word_after(const struct scan *scan, const char *end)
{
	const char *word = end + strspn(end, JOINERS);
	size_t length = kmapx_name_length(word);

	if (is_filler(word, length))
		word += length + strspn(word + length, JOINERS);
	if (!kmapx_is_name_byte(*word))
		return NULL;
	/* In a dump of memory, a name is another value unless it is in brackets. */
	if (scan->is_memory_dump && !strchr("(<", word[-1]))
		return NULL;
	return word;
}

/* The start of the word that ends at @end. */
static const char *word_before(const struct scan *scan, const char *end)
{
	while (end > scan->text && kmapx_is_name_byte(end[-1]))
		end--;
	return end;
}

/* The name in crash's "name at address", or NULL. */
static const char *name_before(const struct scan *scan, const char *address)
{
	const size_t length = strlen(" at ");

	if ((size_t)(address - scan->text) <= length ||
	    !kmapx_starts_with(address - length, " at "))
		return NULL;
	return word_before(scan, address - length);
}

/* The name in " :module:" before @frame, or NULL. */
static const char *module_before(const struct scan *scan, const char *frame)
{
	const char *name;

	if (frame == scan->text || frame[-1] != ':')
		return NULL;
	name = word_before(scan, frame - 1);
	if (name == frame - 1 || name - scan->text < 2 || !kmapx_starts_with(name - 2, " :"))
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
	return strspn(word - 1 - DIGITS_MIN, KMAPX_HEX_DIGITS) == DIGITS_MIN;
}

/* Whether @word is in a dump of code, or is the opcode in "c0008100: e92d4800 push". */
static bool is_instruction(const struct scan *scan, const char *word, size_t length)
{
	const char *mnemonic = word + length + strspn(word + length, " ");

	if (length >= FULL_DIGITS || kmapx_has_hex_prefix(word))
		return false;
	if (scan->code && word >= scan->code && word < scan->code_end)
		return true;
	return follows_location(scan, word) && isalpha((unsigned char)*mnemonic) &&
	       !address_length(mnemonic, scan->bits);
}

/* The program counter is bracketed too, and so is ARM's "Function entered at". */
static bool is_return_address(const struct scan *scan, const char *address)
{
	const char *label_end, *label;

	if (address - scan->text < 2)
		return false;
	/* x86 has a segment between the label and the "[<": "RIP: 0010:". */
	label_end = address - 2;
	while (label_end > scan->text && strchr(" :0123456789", label_end[-1]))
		label_end--;
	if (label_end - scan->text < 2)
		return true;
	label = label_end - 2;
	return strncasecmp(label, "ip", 2) != 0 && strncasecmp(label, "pc", 2) != 0 &&
	       strncmp(label, "at", 2) != 0;
}

static void add_mention(const struct scan *scan, struct kmapx_mention *mention, const char *end)
{
	mention->end = (size_t)(end - scan->text);
	xarray_push(&scan->line->mentions, *mention);
}

/* Takes the " <address>" that ftrace's sym-addr option puts after a frame. Returns the new end. */
static const char *take_address_after(const struct scan *scan, const char *frame_end,
				      struct kmapx_mention *mention)
{
	const char *end;
	size_t length;

	if (!kmapx_starts_with(frame_end, " <"))
		return frame_end;
	length = read_address(frame_end + 2, scan->bits, mention);
	if (!length)
		return frame_end;
	end = frame_end + 2 + length;
	return *end == '>' ? end + 1 : end;
}

/* Takes a frame at @word, and adds @mention if it is the kernel's. Returns its end, or NULL. */
static const char *take_frame(const struct scan *scan, const char *word,
			      struct kmapx_mention *mention)
{
	struct kmapx_oops_frame frame;
	const char *end = word + kmapx_oops_frame_parse(word, &frame);
	enum file_kind file;
	bool is_user;

	if (end == word)
		return NULL;
	if (!mention->address)
		end = take_address_after(scan, end, mention);
	file = file_after(end);
	mention->frame = word;
	mention->module = module_before(scan, word);
	mention->is_in_module = file == MODULE_FILE;
	mention->is_from_debugger = frame.is_decimal && word > scan->text && word[-1] == '<';

	/* The kernel gives a size, and a file in parentheses after that is the source's. */
	if (frame.gap)
		is_user = kmapx_starts_with(end, " [/");
	else
		is_user = file == USER_FILE || follows_user_file(scan, word);
	if (!is_user)
		add_mention(scan, mention, end);
	return end;
}

/* Like take_frame(), for an address at @word and any frame that follows it. */
static const char *take_address(const struct scan *scan, const char *word,
				struct kmapx_mention *mention)
{
	size_t length = read_address(word, scan->bits, mention);
	const char *end = word + length;
	const char *next, *frame_end;
	bool is_user;

	if (!length)
		return NULL;
	mention->digits_end = mention->start + length;
	mention->is_bracketed = kmapx_starts_with(end, ">]");
	next = word_after(scan, end);
	frame_end = next ? take_frame(scan, next, mention) : NULL;
	if (frame_end)
		return frame_end;

	if (next && !isdigit((unsigned char)*next) && !address_length(next, scan->bits))
		mention->name = next;
	else
		mention->name = name_before(scan, word);
	mention->is_from_debugger = kmapx_starts_with(end, " in ");
	if (mention->is_bracketed) {
		mention->is_return = is_return_address(scan, word);
		end += strlen(">]");
	}
	is_user = scan->ends_in_user_file && !kmapx_is_upper_half(mention->address);
	if (!is_user && !is_instruction(scan, word, length))
		add_mention(scan, mention, end);
	return end;
}

/* Takes the word at @word, with all that belongs to it. Returns the end of that. */
static const char *take_word(const struct scan *scan, const char *word)
{
	struct kmapx_mention mention = { .start = (size_t)(word - scan->text) };
	const char *end = take_address(scan, word, &mention);

	if (!end)
		end = take_frame(scan, word, &mention);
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
				 strspn(colon - FULL_DIGITS, KMAPX_HEX_DIGITS) == FULL_DIGITS;

	/* s390 starts each part of the kernel's own state so. */
	if (strstr(text, "Krnl "))
		return false;
	return lists_instruction || ends_in_dump_words(text, size);
}

/* Finds out whether the line starts, continues or ends a dump, and which part of it is code. */
static void find_dump(struct scan *scan)
{
	struct kmapx_log_line *line = scan->line;
	const char *text = scan->text;
	const char *label = strstr(text, "Code:");

	if (!label)
		label = strcasestr(text, "instruction dump:");

	/* On s390, user space has the same addresses as the kernel. */
	if (strstr(text, "User PSW") || strstr(text, "User GPRS") || strstr(text, "User Code"))
		line->dump = KMAPX_DUMP_USER;
	else if (label)
		line->dump = KMAPX_DUMP_CODE;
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

void kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits)
{
	struct scan scan = { .line = line, .text = line->text.at, .bits = bits };
	const char *at = scan.text + strspn(scan.text, " ");
	const char *open = strrchr(at, '(');
	size_t location_length = address_length(at, bits);

	line->mentions.count = 0;
	find_dump(&scan);
	/* "Kernel Offset" lines say where the kernel is not, and perf's guests have their own. */
	if (line->dump == KMAPX_DUMP_USER || line->has_kaslr || strstr(scan.text, "([guest."))
		return;
	scan.is_memory_dump = location_length && at[location_length] == ':';
	scan.ends_in_user_file = open && scan.text[line->text.count - 1] == ')' &&
				 file_after(open) == USER_FILE;
	while (*at) {
		if (kmapx_is_name_byte(*at))
			at = take_word(&scan, at);
		else
			at++;
	}
}

/* Copies the word at @word into the @size bytes at @to, cut short if need be. */
static void copy_word(char *to, size_t size, const char *word)
{
	size_t length = kmapx_min(kmapx_name_length(word), size - 1);

	memcpy(to, word, length);
	to[length] = '\0';
}

void kmapx_candidates_init(struct kmapx_candidates *candidates, const struct kmapx_mention *mention,
			   const struct kmapx_view *view)
{
	struct kmapx_oops_frame *frame = &candidates->frame;

	candidates->mention = mention;
	if (mention->frame) {
		kmapx_oops_frame_parse(mention->frame, frame);
		if (mention->module)
			copy_word(frame->module, sizeof(frame->module), mention->module);
		candidates->search = kmapx_oops_frame_search(frame, view);
		return;
	}
	frame->offset = 0;
	if (mention->name)
		copy_word(frame->name, sizeof(frame->name), mention->name);
	candidates->search = (struct kmapx_search){ .view = view, .name = frame->name };
}

void kmapx_candidates_assume_unmoved(struct kmapx_candidates *candidates)
{
	uint64_t address = candidates->mention->address;

	if (address)
		candidates->search.address = address - candidates->frame.offset;
}

static bool frame_can_mean(const struct kmapx_candidates *candidates,
			   const struct kmapx_symbol *symbol)
{
	if (candidates->mention->is_in_module && kmapx_owner_is_core(symbol->owner))
		return false;
	if (!candidates->frame.is_decimal)
		return true;
	/* Prose and source code have sums too, such as "jiffies+100". */
	if (symbol->entry->kind == KMAPX_OBJECT)
		return false;
	/* A return address may be just past the function's end. */
	return !symbol->size || candidates->frame.offset <= symbol->size;
}

bool kmapx_candidates_next(struct kmapx_candidates *candidates, struct kmapx_symbol *symbol)
{
	if (candidates->mention->frame) {
		while (kmapx_oops_frame_next(&candidates->frame, &candidates->search, symbol))
			if (frame_can_mean(candidates, symbol))
				return true;
	} else if (candidates->mention->name) {
		while (kmapx_search_next(&candidates->search, symbol))
			if (symbol->entry->kind == KMAPX_FUNC)
				return true;
	}
	return false;
}

bool kmapx_mention_is_known(const struct kmapx_mention *mention, const struct kmapx_view *view)
{
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;

	kmapx_candidates_init(&candidates, mention, view);
	return kmapx_candidates_next(&candidates, &symbol);
}
