// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a line's addresses and frames, and passes over instructions and user space's. */
#include <ctype.h>

#include "log/line.h"

/* Shorter numbers are sizes and counts; small ones are flags, even for a kernel at 0. */
#define DIGITS_MIN 8
#define ADDRESS_MIN 0x1000
#define FULL_DIGITS 16
/* How far from a word to look for a file's name. */
#define FILE_NAME_MAX 255
/* What traces put between an address and its name. */
#define JOINERS " []<>(){}?:*"
#define DUMP_BYTES KMAPX_HEX_DIGITS "X<>()* "

struct scan {
	struct kmapx_log_line *line;
	const char *text;
	unsigned int bits;
	/* Where a dump of instructions starts and ends, or NULL. */
	const char *code, *code_end;
	bool ends_in_user_file;
	/* "address: value value", where crash puts a name in place of some values. */
	bool is_memory;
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
	/* An inlined frame's offset is not from the function of that name, so it is no use. */
	if (name[0] == '/' || kmapx_starts_with(name, "./") || strstr(name, ".so") ||
	    kmapx_starts_with(name, "[vdso") || strcmp(name, "inlined") == 0)
		return USER_FILE;
	return name[0] == '[' && name[1] != '<' ? MODULE_FILE : NO_FILE;
}

/* perf has "f+0x12 (/usr/lib/libc.so.6)", and SystemTap the same in square brackets. */
static enum file_kind file_after(const char *text)
{
	const char *close;
	size_t room;

	text += strspn(text, " ");
	if (*text != '(' && !kmapx_starts_with(text, "[/"))
		return NO_FILE;
	room = strnlen(text, FILE_NAME_MAX);
	close = memchr(text, *text == '(' ? ')' : ']', room);
	return classify_file(text + 1, (close ? (size_t)(close - text) : room) - 1);
}

/* glibc has "/lib/libc.so.6(f+0x12)", DTrace "libc.so.6`f+0x12", and C++ "space::f+0x12". */
static bool follows_user_file(const struct scan *scan, const char *word)
{
	const char *end = word - 1, *start;

	if (word - scan->text < 2 || !strchr("(`!:", *end))
		return false;
	if (*end == ':')
		return end[-1] == ':';
	end -= end[-1] == ' ';
	for (start = end; start > scan->text && start[-1] != ' ' && end - start < FILE_NAME_MAX;)
		start--;
	return classify_file(start, (size_t)(end - start)) == USER_FILE;
}

/* bpftrace and others print an address as a decimal number. A count must not be taken for one. */
static uint64_t read_decimal(const char *word, size_t length, unsigned int bits)
{
	uint64_t value;
	char digits[24];

	if (*word == '0' ||
	    snprintf(digits, sizeof(digits), "%.*s", (int)length, word) >= (int)sizeof(digits) ||
	    !kmapx_parse_decimal(digits, &value))
		return 0;
	return (bits == 32 ? value >> 31 == 1 : value >> 32) ? value : 0;
}

/* Returns the length of the address that @word starts with, or 0. */
static size_t read_address(const char *word, unsigned int bits, struct kmapx_mention *mention)
{
	size_t prefix = kmapx_has_hex_prefix(word) ? 2 : 0,
	       digits = strspn(word + prefix, KMAPX_HEX_DIGITS);

	mention->address = mention->decimal = 0;
	if (digits < DIGITS_MIN || !kmapx_word_ends_at(word + prefix + digits))
		return 0;
	if (digits <= bits / 4)
		kmapx_scan_hex(word + prefix, &mention->address);
	*(mention->address ? &mention->decimal : &mention->address) = read_decimal(word, digits,
										   bits);
	if (mention->address < ADDRESS_MIN)
		mention->address = 0;
	return mention->address ? prefix + digits : 0;
}

static bool is_address(const char *word, unsigned int bits)
{
	struct kmapx_mention ignored;

	return read_address(word, bits, &ignored);
}

/* The word that names the address which ends at @text, if any does. */
static const char *word_beside(const char *text)
{
	size_t length;

	text += strspn(text, JOINERS);
	length = kmapx_name_length(text);
	/* A type letter, gdb's "in", or the ":module:" of old x86-64 kernels. */
	if (((length == 1 || kmapx_starts_with(text, "in ")) && text[length] == ' ') ||
	    (text[-1] == ':' && text[length] == ':' && kmapx_is_name_byte(text[length + 1])))
		text += length + strspn(text + length, JOINERS);
	return kmapx_is_name_byte(*text) ? text : NULL;
}

/* crash has "name at address". */
static const char *name_before(const struct scan *scan, const char *word)
{
	if (word - scan->text < 5 || !kmapx_starts_with(word - 4, " at "))
		return NULL;
	for (word -= 4; word > scan->text && kmapx_is_name_byte(word[-1]);)
		word--;
	return word;
}

/* In a dump, or in a listing such as "c0008100: e92d4800 push". */
static bool is_instruction(const struct scan *scan, const char *word, size_t length)
{
	const char *before = word, *after = word + length + strspn(word + length, " ");

	if (length >= FULL_DIGITS || kmapx_has_hex_prefix(word))
		return false;
	if (scan->code && word >= scan->code && word < scan->code_end)
		return true;
	while (before > scan->text && before[-1] == ' ')
		before--;
	return before - scan->text > DIGITS_MIN && before[-1] == ':' &&
	       strspn(before - 1 - DIGITS_MIN, KMAPX_HEX_DIGITS) == DIGITS_MIN &&
	       isalpha((unsigned char)*after) && !is_address(after, scan->bits);
}

/* The program counter is bracketed too, and so is ARM's "Function entered at". */
static bool is_return_address(const struct scan *scan, const char *bracket)
{
	const char *end = bracket;

	/* x86 has a segment after its label: "RIP: 0010:". */
	while (end > scan->text && strchr(" :0123456789", end[-1]))
		end--;
	return end - scan->text < 2 ||
	       (strncasecmp(end - 2, "ip", 2) != 0 && strncasecmp(end - 2, "pc", 2) != 0 &&
		strncmp(end - 2, "at", 2) != 0);
}

/* The name in ":module:" before @word, or NULL. */
static const char *module_before(const struct scan *scan, const char *word)
{
	const char *name = word - 1;

	if (word == scan->text || *name != ':')
		return NULL;
	while (name > scan->text && kmapx_is_name_byte(name[-1]))
		name--;
	return name < word - 1 && name - scan->text >= 2 && kmapx_starts_with(name - 2, " :") ?
		       name :
		       NULL;
}

void kmapx_mention_frame(const struct kmapx_mention *mention, struct kmapx_oops_frame *frame)
{
	kmapx_oops_frame_parse(mention->frame, frame);
	if (mention->module)
		snprintf(frame->module, sizeof(frame->module), "%.*s",
			 (int)kmapx_name_length(mention->module), mention->module);
}

/* Each of these returns the end of what it has taken, and sets @keep if that is the kernel's. */
static const char *take_frame(const struct scan *scan, const char *word,
			      struct kmapx_mention *mention, bool *keep)
{
	struct kmapx_oops_frame frame;
	const char *end = word + kmapx_oops_frame_parse(word, &frame);
	enum file_kind file;
	size_t length;

	if (end == word)
		return NULL;
	/* ftrace's sym-addr option gives "f+0x1/0x20 <address>". */
	if (!mention->address && kmapx_starts_with(end, " <") &&
	    (length = read_address(end + 2, scan->bits, mention)))
		end += 2 + length + (end[2 + length] == '>');
	file = file_after(end);
	mention->frame = word;
	mention->module = module_before(scan, word);
	mention->is_in_module = file == MODULE_FILE;
	mention->is_from_debugger = frame.is_decimal && word > scan->text && word[-1] == '<';
	/* The kernel gives a size, and a file after that is the source's. */
	*keep = frame.gap ? !kmapx_starts_with(end, " [/") :
			    file != USER_FILE && !follows_user_file(scan, word);
	return end;
}

static const char *take_address(const struct scan *scan, const char *word,
				struct kmapx_mention *mention, bool *keep)
{
	size_t length = read_address(word, scan->bits, mention);
	const char *end = word + length, *next, *frame_end;

	if (!length)
		return NULL;
	mention->digits_end = mention->start + length;
	mention->is_bracketed = kmapx_starts_with(end, ">]");
	/* In a dump of memory, a name is another value unless it is in brackets. */
	next = word_beside(end);
	if (next && scan->is_memory && !strchr("(<", next[-1]))
		next = NULL;
	frame_end = next ? take_frame(scan, next, mention, keep) : NULL;
	if (frame_end)
		return frame_end;
	mention->is_return = mention->is_bracketed && word - scan->text >= 2 &&
			     is_return_address(scan, word - 2);
	mention->name = next && !isdigit((unsigned char)*next) && !is_address(next, scan->bits) ?
				next :
				name_before(scan, word);
	mention->is_from_debugger = kmapx_starts_with(end, " in ");
	*keep = !is_instruction(scan, word, length) &&
		(!scan->ends_in_user_file || mention->address >> 63);
	return end + (mention->is_bracketed ? 2 : 0);
}

/* A dump goes on in lines that have only its words, after any prefix, or list one instruction. */
static bool continues_dump(const char *text, size_t size)
{
	const char *colon = strrchr(text, ':');
	size_t nr_words = 0, length = 0;

	if (colon && colon - text >= FULL_DIGITS &&
	    strspn(colon - FULL_DIGITS, KMAPX_HEX_DIGITS) == FULL_DIGITS)
		return true;
	for (; size && nr_words < 2 && strchr(DUMP_BYTES, text[size - 1]); size--) {
		length = isalnum((unsigned char)text[size - 1]) ? length + 1 : 0;
		nr_words += length == DIGITS_MIN;
	}
	return nr_words == 2 || (nr_words && (!size || text[size - 1] == ']'));
}

static bool starts_with_location(const char *text, unsigned int bits)
{
	struct kmapx_mention ignored;
	size_t length = read_address(text += strspn(text, " "), bits, &ignored);

	return length && text[length] == ':';
}

static void find_dump(struct scan *scan)
{
	struct kmapx_log_line *line = scan->line;
	const char *text = scan->text, *label = strstr(text, "Code:");

	if (!label)
		label = strcasestr(text, "instruction dump:");
	if (label) {
		scan->code = strchr(label, ':') + 1;
		scan->code_end = scan->code + strspn(scan->code, DUMP_BYTES);
	}
	/* On s390, user space has the same addresses as the kernel. */
	if (strstr(text, "User PSW") || strstr(text, "User GPRS") || strstr(text, "User Code"))
		line->dump = KMAPX_DUMP_USER;
	else if (scan->code)
		line->dump = KMAPX_DUMP_CODE;
	else if (strstr(text, "Krnl ") || !continues_dump(text, line->text.count))
		line->dump = KMAPX_DUMP_NONE;
	if (!scan->code && line->dump == KMAPX_DUMP_CODE) {
		scan->code = text;
		scan->code_end = text + line->text.count;
	}
}

int kmapx_log_line_find_mentions(struct kmapx_log_line *line, unsigned int bits)
{
	struct scan scan = { .line = line, .text = line->text.at, .bits = bits };
	const char *word = scan.text, *end = strrchr(word, '(');

	line->mentions.count = 0;
	find_dump(&scan);
	/* "Kernel Offset" lines say where the kernel is not, and perf's guests have their own. */
	if (line->dump == KMAPX_DUMP_USER || line->has_kaslr || strstr(word, "([guest."))
		return 0;
	scan.is_memory = starts_with_location(word, bits);
	scan.ends_in_user_file = end && word[line->text.count - 1] == ')' &&
				 file_after(end) == USER_FILE;
	for (; *word; word = end) {
		struct kmapx_mention mention = { .start = (size_t)(word - scan.text) };
		bool keep = false;

		end = word + 1;
		if (!kmapx_is_name_byte(*word))
			continue;
		end = take_address(&scan, word, &mention, &keep);
		if (!end)
			end = take_frame(&scan, word, &mention, &keep);
		if (!end)
			end = word + kmapx_name_length(word);
		mention.end = (size_t)(end - scan.text);
		if (keep && kmapx_array_push(&line->mentions, mention))
			return -ENOMEM;
	}
	return 0;
}
