// SPDX-License-Identifier: GPL-2.0-or-later
/* The few packets of gdb's remote protocol that reading a stopped machine takes. */
#include <inttypes.h>

#include "crash/cpus.h"
#include "crash/gdb_server.h"
#include "model/machine.h"

#define MEMORY_MAX 4096
#define PACKET_MAX (2 * MEMORY_MAX + 1)
#define ERROR "E01"
/* x86-64's as gdb orders them and libkdumpfile names them. gdb takes the rest to be unknown. */
static const char *const registers[] = { "rax", "rbx", "rcx", "rdx",	"rsi", "rdi", "rbp",
					 "rsp", "r8",  "r9",  "r10",	"r11", "r12", "r13",
					 "r14", "r15", "rip", "rflags", "cs",  "ss" };
/* The others have 32 bits. */
#define NR_WIDE_REGISTERS 17
#define DESCRIPTION "<target><architecture>i386:x86-64</architecture></target>"

/* A thread's id is one more than the index of its CPU. @crashed_thread is 0 if not known. */
struct server {
	const struct kmapx_target *dump;
	const struct kmapx_snapshot *snap;
	const struct kmapx_types *types;
	unsigned int crashed_thread, thread, nr_listed;
	char reply[PACKET_MAX];
};

static void append_hex(struct server *s, const void *bytes, size_t size)
{
	char *at = s->reply + strlen(s->reply);

	for (size_t i = 0; i < size; i++)
		snprintf(at + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

static void reply_registers(struct server *s)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		size_t size = i < NR_WIDE_REGISTERS ? 8 : 4;
		uint8_t bytes[8];
		uint64_t value;
		char name[16];

		snprintf(name, sizeof(name), "reg.%s", registers[i]);
		if (!kmapx_dump_cpu_value(s->dump, s->thread - 1, name, &value))
			return;
		kmapx_store(bytes, value, size, false);
		append_hex(s, bytes, size);
	}
}

/* "ADDRESS,SIZE". What the dump lacks is an error, and never zeros. */
static const char *reply_memory(struct server *s, const char *range)
{
	uint8_t bytes[MEMORY_MAX];
	char *comma;
	uint64_t address = strtoull(range, &comma, 16);
	uint64_t size = *comma == ',' ? strtoull(comma + 1, NULL, 16) : 0;

	size = kmapx_target_read_some(s->dump, address, bytes,
				      size < MEMORY_MAX ? size : MEMORY_MAX);
	append_hex(s, bytes, size);
	return size ? s->reply : ERROR;
}

static void reply_thread_note(struct server *s, unsigned long thread)
{
	const char *crashed = thread == s->crashed_thread ? ", crashed" : "";
	char note[64];
	uint64_t pid;

	if (kmapx_vmcore_pid(s->dump, s->snap, s->types, (unsigned int)thread - 1, &pid))
		snprintf(note, sizeof(note), "pid %" PRIu64 "%s", pid, crashed);
	else
		snprintf(note, sizeof(note), "unknown task%s", crashed);
	append_hex(s, note, strlen(note));
}

static const char *answer_query(struct server *s, const char *query)
{
	if (kmapx_starts_with(query, "Supported"))
		return "PacketSize=2000;qXfer:features:read+";
	if (kmapx_starts_with(query, "Xfer:features:read:target.xml:0,"))
		return "l" DESCRIPTION;
	/* So that gdb offers to detach, and not to kill. */
	if (kmapx_starts_with(query, "Attached"))
		return "1";
	if (kmapx_starts_with(query, "ThreadExtraInfo,"))
		reply_thread_note(s, strtoul(strchr(query, ',') + 1, NULL, 16));
	if (strcmp(query, "fThreadInfo") == 0)
		s->nr_listed = 0;
	else if (strcmp(query, "sThreadInfo") != 0)
		return s->reply;
	if (s->nr_listed == kmapx_dump_nr_cpus(s->dump))
		return "l";
	snprintf(s->reply, sizeof(s->reply), "m%x", ++s->nr_listed);
	return s->reply;
}

/* An empty reply tells gdb that a packet is not supported. */
static const char *answer(struct server *s, const char *packet)
{
	unsigned long thread;

	s->reply[0] = '\0';
	switch (packet[0]) {
	case 'c':
	case '?':
		/* It has stopped, and stays so. */
		s->thread = s->crashed_thread ? s->crashed_thread : 1;
		snprintf(s->reply, sizeof(s->reply), "T05thread:%x;", s->thread);
		return s->reply;
	case 'H':
		thread = packet[1] == 'g' ? strtoul(packet + 2, NULL, 16) : 0;
		if (thread && thread <= kmapx_dump_nr_cpus(s->dump))
			s->thread = (unsigned int)thread;
		return "OK";
	case 'D':
	case 'T':
		return "OK";
	case 'g':
		reply_registers(s);
		return s->reply[0] ? s->reply : ERROR;
	case 'm':
		return reply_memory(s, packet + 1);
	case 'q':
		return answer_query(s, packet + 1);
	case 'G':
	case 'M':
	case 'P':
	case 'X':
	case 's':
		return ERROR;
	default:
		return "";
	}
}

/* "$TEXT#SUM". A pipe damages nothing, so the sum goes unchecked. Returns false at the end. */
static bool read_packet(FILE *from, char *packet)
{
	size_t length = 0;
	int c;

	while ((c = getc(from)) != EOF && c != '$')
		;
	while ((c = getc(from)) != EOF && c != '#')
		if (length + 1 < PACKET_MAX)
			packet[length++] = (char)c;
	packet[length] = '\0';
	return c != EOF && getc(from) != EOF && getc(from) != EOF;
}

int kmapx_gdb_serve(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		    const struct kmapx_types *types, FILE *from, FILE *to,
		    struct kmapx_error *error)
{
	struct server s = { .dump = dump, .snap = snap, .types = types, .thread = 1 };
	char packet[PACKET_MAX];
	int err;

	if (!kmapx_machine_is(&snap->kernel, EM_X86_64))
		return kmapx_fail(error, ENOTSUP, "only a dump of x86-64 can be shown to gdb");
	err = kmapx_target_open_memory(dump, error);
	if (err)
		return err;
	if (!kmapx_dump_nr_cpus(dump))
		return kmapx_fail(error, ENODATA, "%s has no CPU's registers", dump->name);
	s.crashed_thread = (unsigned int)(kmapx_vmcore_crashed_cpu(dump, snap) + 1);
	while (read_packet(from, packet) && packet[0] != 'k') {
		const char *reply = answer(&s, packet);
		unsigned int sum = 0;

		for (const char *at = reply; *at; at++)
			sum += (unsigned char)*at;
		if (fprintf(to, "+$%s#%02x", reply, sum & 0xff) < 0 || fflush(to))
			return kmapx_fail_errno(error, "cannot write to gdb");
	}
	return 0;
}
