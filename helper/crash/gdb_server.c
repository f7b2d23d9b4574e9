// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves a dump to gdb, with the few remote packets that reading a stopped machine takes. */
#include <inttypes.h>

#include "crash/dump.h"

/* The most memory in one reply, which has two hex digits for each byte. */
#define MEMORY_MAX 4096
#define PACKET_MAX (2 * MEMORY_MAX + 1)

#define REPLY_OK "OK"
#define REPLY_ERROR "E01"
#define REPLY_UNSUPPORTED ""
/* Ends a list or a document, and may carry its last part. */
#define REPLY_LAST "l"
#define TARGET_XML "<target><architecture>%s</architecture></target>"

/* Each CPU is a thread to gdb, whose id is one more than the CPU's index. */
struct server {
	const struct kmapx_target *dump;
	const struct kmapx_snapshot *snap;
	const struct btf *btf;
	/* 0 if not known. */
	unsigned int crashed_thread;
	/* The thread whose registers gdb asks for. */
	unsigned int current_thread;
	/* How far gdb has come in listing the threads. */
	unsigned int nr_listed;
	/* Holds a reply that is no constant. */
	char reply[PACKET_MAX];
};

static void append_hex(struct server *server, const void *from, size_t size)
{
	char *end = server->reply + strlen(server->reply);
	const uint8_t *bytes = from;

	for (size_t i = 0; i < size; i++)
		snprintf(end + 2 * i, sizeof("ff"), "%02x", bytes[i]);
}

/* Signal 5 is SIGTRAP. */
static const char *report_stop(struct server *server)
{
	server->current_thread = kmapx_max(server->crashed_thread, 1U);
	snprintf(server->reply, sizeof(server->reply), "T05thread:%x;", server->current_thread);
	return server->reply;
}

/* @request is "gTHREAD" to choose the thread whose registers are read. Others change nothing. */
static const char *select_thread(struct server *server, const char *request)
{
	unsigned long thread;

	if (request[0] != 'g')
		return REPLY_OK;
	thread = strtoul(request + 1, NULL, 16);
	if (thread && thread <= kmapx_dump_nr_cpus(server->dump))
		server->current_thread = (unsigned int)thread;
	return REPLY_OK;
}

static const char *read_registers(struct server *server)
{
	uint8_t bytes[KMAPX_GDB_REGISTERS_SIZE_MAX];

	append_hex(server, bytes,
		   kmapx_dump_gdb_registers(server->dump, server->current_thread - 1, bytes));
	return server->reply;
}

static const char *describe_target(struct server *server)
{
	snprintf(server->reply, sizeof(server->reply), REPLY_LAST TARGET_XML,
		 kmapx_dump_gdb_architecture(server->dump));
	return server->reply;
}

/* @range is "ADDRESS,SIZE". What the dump lacks is an error, and never zeros. */
static const char *read_memory(struct server *server, const char *range)
{
	uint8_t bytes[MEMORY_MAX];
	uint64_t address, size;
	char *comma;

	address = strtoull(range, &comma, 16);
	if (*comma != ',')
		return REPLY_ERROR;
	size = strtoull(comma + 1, NULL, 16);
	size = kmapx_target_read_some(server->dump, address, bytes, kmapx_min(size, sizeof(bytes)));
	if (!size)
		return REPLY_ERROR;
	append_hex(server, bytes, size);
	return server->reply;
}

/* Gives the text that "info threads" shows beside @thread. */
static const char *describe_thread(struct server *server, unsigned long thread)
{
	const char *crashed = thread == server->crashed_thread ? ", crashed" : "";
	unsigned int index = (unsigned int)thread - 1;
	char text[64];
	uint64_t pid;

	if (kmapx_dump_cpu_pid(server->dump, server->snap, server->btf, index, &pid))
		snprintf(text, sizeof(text), "pid %" PRIu64 "%s", pid, crashed);
	else
		snprintf(text, sizeof(text), "unknown task%s", crashed);
	append_hex(server, text, strlen(text));
	return server->reply;
}

static const char *list_next_thread(struct server *server)
{
	if (server->nr_listed == kmapx_dump_nr_cpus(server->dump))
		return REPLY_LAST;
	server->nr_listed++;
	snprintf(server->reply, sizeof(server->reply), "m%x", server->nr_listed);
	return server->reply;
}

static const char *answer_query(struct server *server, const char *query)
{
	if (kmapx_starts_with(query, "Supported"))
		return "PacketSize=2000;qXfer:features:read+";
	if (kmapx_starts_with(query, "Xfer:features:read:target.xml:0,"))
		return describe_target(server);
	/* With a process that it has attached to, gdb offers to detach, and not to kill. */
	if (kmapx_starts_with(query, "Attached"))
		return "1";
	if (kmapx_starts_with(query, "ThreadExtraInfo,"))
		return describe_thread(server, strtoul(strchr(query, ',') + 1, NULL, 16));
	if (strcmp(query, "fThreadInfo") == 0) {
		server->nr_listed = 0;
		return list_next_thread(server);
	}
	if (strcmp(query, "sThreadInfo") == 0)
		return list_next_thread(server);
	return REPLY_UNSUPPORTED;
}

static const char *answer_packet(struct server *server, const char *packet)
{
	server->reply[0] = '\0';
	switch (packet[0]) {
	case '?': /* Why has the machine stopped? */
	case 'c': /* Continue. A dump stops again at once. */
		return report_stop(server);
	case 'H':
		return select_thread(server, packet + 1);
	case 'g':
		return read_registers(server);
	case 'm':
		return read_memory(server, packet + 1);
	case 'q':
		return answer_query(server, packet + 1);
	case 'D': /* Detach. */
	case 'T': /* Is this thread alive? */
		return REPLY_OK;
	case 'G': /* Write registers. */
	case 'P':
	case 'M': /* Write memory. */
	case 'X':
	case 's': /* Step. */
		return REPLY_ERROR;
	default:
		return REPLY_UNSUPPORTED;
	}
}

/* Reads the TEXT of the next "$TEXT#SUM" into @packet. Returns false at the end of the input. */
static bool read_packet(FILE *from, char *packet)
{
	size_t length = 0;
	char checksum[2];
	int c;

	do {
		c = getc(from);
		if (c == EOF)
			return false;
	} while (c != '$');
	while ((c = getc(from)) != '#') {
		if (c == EOF)
			return false;
		if (length + 1 < PACKET_MAX)
			packet[length++] = (char)c;
	}
	packet[length] = '\0';
	/* A pipe damages nothing, so the checksum goes unchecked. */
	return fread(checksum, sizeof(checksum), 1, from) == 1;
}

/* The '+' acknowledges the packet that @reply answers. */
static int send_reply(FILE *to, const char *reply, struct kmapx_error *error)
{
	uint8_t checksum = 0;

	for (const char *at = reply; *at; at++)
		checksum += (uint8_t)*at;
	if (fprintf(to, "+$%s#%02x", reply, checksum) < 0 || fflush(to))
		return kmapx_fail_errno(error, "cannot write to gdb");
	return 0;
}

int kmapx_dump_serve_gdb(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 const struct btf *btf, FILE *from, FILE *to, struct kmapx_error *error)
{
	struct server server = { .dump = dump, .snap = snap, .btf = btf, .current_thread = 1 };
	char packet[PACKET_MAX];
	int err;

	if (!kmapx_dump_gdb_architecture(dump))
		return kmapx_fail(error, ENOTSUP,
				  "only a dump of x86-64, arm64 or s390x can be shown to gdb");
	err = kmapx_target_open_memory(dump, error);
	if (err)
		return err;
	if (!kmapx_dump_nr_cpus(dump))
		return kmapx_fail(error, ENODATA, "%s has no CPU's registers", dump->name);
	server.crashed_thread = (unsigned int)(kmapx_dump_crashed_cpu(dump, snap) + 1);

	/* A 'k' packet, for "kill", gets no reply. */
	while (read_packet(from, packet) && packet[0] != 'k') {
		err = send_reply(to, answer_packet(&server, packet), error);
		if (err)
			return err;
	}
	return 0;
}
