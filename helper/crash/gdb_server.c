// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves a dump to gdb, with the few remote packets that reading a stopped machine takes. */
#include "alloc/alloc.h"
#include "crash/gdb.h"

/* The most of memory or of a document in one reply, which has up to two bytes for each. */
#define DATA_MAX 4096
#define PACKET_MAX (1 + 2 * DATA_MAX + 1)

#define REPLY_OK "OK"
#define REPLY_ERROR "E01"
#define REPLY_UNSUPPORTED ""
#define TARGET_XML "<target><architecture>%s</architecture></target>"

/* In a document, each of these is sent as ESCAPE and then itself with ESCAPE_BIT flipped. */
#define SPECIAL_BYTES "#$*}"
#define ESCAPE '}'
#define ESCAPE_BIT 0x20

/* A thread's id is one more than its index. */
struct server {
	const struct kmapx_gdb_threads *threads;
	/* The documents that gdb may ask for. */
	char *target_xml, *threads_xml;
	size_t threads_xml_size;
	/* The thread whose registers gdb asks for. */
	size_t current_thread;
	/* How far a gdb that reads no XML has come in listing the threads. */
	size_t nr_listed;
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

/* Returns the id that @text starts with, or 0 if no thread has that. */
static size_t parse_thread(const struct server *server, const char *text)
{
	unsigned long thread = strtoul(text, NULL, 16);

	return thread <= server->threads->list.count ? thread : 0;
}

/* Signal 5 is SIGTRAP. */
static const char *report_stop(struct server *server)
{
	server->current_thread = (size_t)kmapx_max(server->threads->crashed, 0) + 1;
	snprintf(server->reply, sizeof(server->reply), "T05thread:%zx;", server->current_thread);
	return server->reply;
}

/* @request is "gTHREAD" to choose the thread whose registers are read. Others change nothing. */
static const char *select_thread(struct server *server, const char *request)
{
	if (request[0] == 'g' && parse_thread(server, request + 1))
		server->current_thread = parse_thread(server, request + 1);
	return REPLY_OK;
}

/* gdb shows a register of "xx" bytes as unavailable. */
static const char *read_registers(struct server *server)
{
	struct kmapx_gdb_registers registers;

	kmapx_gdb_thread_registers(&registers, server->threads, server->current_thread - 1);
	append_hex(server, registers.bytes, registers.size);
	for (size_t i = 0; i < registers.size; i++)
		if (!registers.is_known[i])
			memset(server->reply + 2 * i, 'x', 2);
	return server->reply;
}

/* Parses "START,SIZE", and cuts the size to what fits in a reply. */
static bool parse_range(const char *range, uint64_t *start, size_t *size)
{
	char *comma;

	*start = strtoull(range, &comma, 16);
	if (*comma != ',')
		return false;
	*size = kmapx_min(strtoul(comma + 1, NULL, 16), (unsigned long)DATA_MAX);
	return true;
}

/* The reply starts with 'm' if more follows, and otherwise with 'l'. */
static const char *read_document(struct server *server, const char *text, size_t text_size,
				 const char *range)
{
	char *to = server->reply;
	uint64_t start;
	size_t size;

	if (!parse_range(range, &start, &size) || start > text_size)
		return REPLY_ERROR;
	size = kmapx_min(size, text_size - (size_t)start);
	*to++ = start + size < text_size ? 'm' : 'l';
	for (const char *at = text + start; at < text + start + size; at++) {
		if (strchr(SPECIAL_BYTES, *at)) {
			*to++ = ESCAPE;
			*to++ = (char)(*at ^ ESCAPE_BIT);
		} else {
			*to++ = *at;
		}
	}
	*to = '\0';
	return server->reply;
}

/* What the dump lacks is an error, and never zeros. */
static const char *read_memory(struct server *server, const char *range)
{
	uint8_t bytes[DATA_MAX];
	uint64_t address;
	size_t size;

	if (!parse_range(range, &address, &size))
		return REPLY_ERROR;
	size = kmapx_target_read_some(server->threads->dump, address, bytes, size);
	if (!size)
		return REPLY_ERROR;
	append_hex(server, bytes, size);
	return server->reply;
}

static const char *describe_thread(struct server *server, size_t thread)
{
	const char *details;

	if (!thread)
		return REPLY_ERROR;
	details = server->threads->list.at[thread - 1].details;
	append_hex(server, details, strlen(details));
	return server->reply;
}

static const char *list_next_thread(struct server *server)
{
	if (server->nr_listed == server->threads->list.count)
		return "l";
	server->nr_listed++;
	snprintf(server->reply, sizeof(server->reply), "m%zx", server->nr_listed);
	return server->reply;
}

static const char *answer_query(struct server *server, const char *query)
{
	if (kmapx_starts_with(query, "Supported"))
		return "PacketSize=2000;qXfer:features:read+;qXfer:threads:read+";
	if (kmapx_starts_with(query, "Xfer:features:read:target.xml:"))
		return read_document(server, server->target_xml, strlen(server->target_xml),
				     strrchr(query, ':') + 1);
	if (kmapx_starts_with(query, "Xfer:threads:read::"))
		return read_document(server, server->threads_xml, server->threads_xml_size,
				     strrchr(query, ':') + 1);
	/* With a process that it has attached to, gdb offers to detach, and not to kill. */
	if (kmapx_starts_with(query, "Attached"))
		return "1";

	/* A gdb that was built without expat gets the threads by these, with no names. */
	if (kmapx_starts_with(query, "ThreadExtraInfo,"))
		return describe_thread(server, parse_thread(server, strchr(query, ',') + 1));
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

bool kmapx_gdb_await_packet(FILE *from)
{
	int c;

	do {
		c = getc(from);
		if (c == EOF)
			return false;
	} while (c != '$');
	ungetc(c, from);
	return true;
}

/* Reads the TEXT of the next "$TEXT#SUM" into @packet. Returns false at the end of the input. */
static bool read_packet(FILE *from, char *packet)
{
	size_t length = 0;
	char checksum[2];
	int c;

	if (!kmapx_gdb_await_packet(from) || getc(from) != '$')
		return false;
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

int kmapx_gdb_prepare_dump(struct kmapx_target *dump, struct kmapx_error *error)
{
	int err;

	if (!kmapx_gdb_architecture(dump))
		return kmapx_fail(error, ENOTSUP, "a dump of %s can't be shown to gdb",
				  kmapx_dump_arch(dump));
	err = kmapx_target_open_memory(dump, error);
	if (err)
		return err;
	if (!kmapx_dump_nr_cpus(dump))
		return kmapx_fail(error, ENODATA, "%s has no CPU's registers", dump->name);
	return 0;
}

int kmapx_gdb_serve(const struct kmapx_gdb_threads *threads, FILE *from, FILE *to,
		    struct kmapx_error *error)
{
	struct server server = {
		.threads = threads,
		.target_xml = xasprintf(TARGET_XML, kmapx_gdb_architecture(threads->dump)),
		.threads_xml = kmapx_gdb_threads_xml(threads),
		.current_thread = 1,
	};
	char packet[PACKET_MAX];
	bool was_greeting = false;
	int err = 0;

	server.threads_xml_size = strlen(server.threads_xml);
	/* A 'k' packet, for "kill", gets no reply. */
	while (!err && read_packet(from, packet) && packet[0] != 'k') {
		bool is_greeting = kmapx_starts_with(packet, "qSupported");

		/* gdb has repeated its first packet every two seconds, and expects one reply. */
		if (!is_greeting || !was_greeting)
			err = send_reply(to, answer_packet(&server, packet), error);
		was_greeting = is_greeting;
	}
	free(server.target_xml);
	free(server.threads_xml);
	return err;
}
