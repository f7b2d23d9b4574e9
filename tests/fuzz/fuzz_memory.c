// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the input as a dump or a kernel image: its tables, its debug info, its log and its threads.
 */
#include <bpf/libbpf.h>
#include <time.h>

#include "crash/dump.h"
#include "crash/gdb.h"
#include "elf/kernel.h"
#include "fuzz.h"

#define WORD_SIZE ((size_t)8)
/*
 * An input that has kmapx search all of an image's addresses takes longer, and so would its heirs.
 */
#define SLOW_INPUT (CLOCKS_PER_SEC / 20)

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

/* Returns the offset of a word, and nearly always of one that is not zero, or is next to such. */
static size_t choose_word(const uint8_t *data, size_t size, unsigned int *seed)
{
	size_t count = size / WORD_SIZE;
	size_t index = 0;

	for (int nr_tries = 0; nr_tries < 100; nr_tries++) {
		index = (size_t)rand_r(seed) % count;
		if (kmapx_load(data + index * WORD_SIZE, WORD_SIZE, false))
			break;
	}
	if (rand_r(seed) % 4 == 0)
		index = (index + count + (size_t)rand_r(seed) % 5 - 2) % count;
	return index * WORD_SIZE;
}

/*
 * Memory is mostly zeros, and one byte that is put in or taken out breaks every pointer and offset.
 * So this changes words where they are. A copy of another word makes loops and overlaps.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	int choice = rand_r(&seed) % 32;
	uint8_t *word;

	if (size < WORD_SIZE || choice == 0)
		return LLVMFuzzerMutate(data, size, max_size);
	word = data + choose_word(data, size, &seed);
	if (choice == 1)
		return (size_t)(word - data) + 1;
	if (choice < 4)
		memset(word, choice == 2 ? 0 : 0xff, WORD_SIZE);
	else if (choice < 10)
		memmove(word, data + choose_word(data, size, &seed), WORD_SIZE);
	else
		LLVMFuzzerMutate(word, WORD_SIZE, WORD_SIZE);
	return size;
}

/* As "kmapx decode" and "kmapx gdbserver" do, even where the tables can't be read. */
static void read_log_and_cpus(const char *path)
{
	struct kmapx_gdb_registers registers;
	struct kmapx_bytes log = { 0 };
	struct kmapx_target *dump;
	struct kmapx_error error;
	uint64_t nr_missing;
	FILE *stream;

	if (kmapx_dump_open(path, &dump, &error))
		return;
	stream = kmapx_bytes_open(&log);
	kmapx_dump_print_log(dump, stream, &nr_missing, &error);
	kmapx_bytes_close(stream);
	if (log.data.count && memchr(log.data.at, '\033', log.data.count))
		abort();
	kmapx_bytes_deinit(&log);
	kmapx_dump_log_end(dump);

	for (unsigned int i = 0; i < kmapx_dump_nr_cpus(dump); i++)
		if (kmapx_gdb_architecture(dump))
			kmapx_gdb_cpu_registers(&registers, dump, i);
	kmapx_target_close(dump);
}

/* As "kmapx gdbserver" does. */
static void read_threads(const struct kmapx_snapshot *snap)
{
	struct kmapx_gdb_registers registers;
	struct kmapx_gdb_threads threads;
	struct kmapx_error error;
	struct btf *btf;
	char *xml;

	if (kmapx_gdb_prepare_dump(snap->memory, &error))
		return;
	kmapx_base_btf_read(snap, &btf, &error);
	kmapx_gdb_threads_init(&threads, snap->memory, snap, btf, &error);
	for (size_t i = 0; i < threads.list.count; i++)
		kmapx_gdb_thread_registers(&registers, &threads, i);
	xml = kmapx_gdb_threads_xml(&threads);
	if (strchr(xml, '\033'))
		abort();
	free(xml);
	kmapx_gdb_threads_deinit(&threads);
	kmapx_btf_destroy(btf);
}

/* As "kmapx check" and "kmapx decode" do. */
static void examine_crash(struct kmapx_snapshot *snap)
{
	struct kmapx_dump_modules modules = { 0 };
	struct kmapx_snapshot *joined;
	struct kmapx_error error;

	kmapx_dump_crashed_cpu(snap->memory, snap);
	kmapx_dump_read_modules(snap->memory, snap, &modules, &error);
	free(modules.list.at);
	if (kmapx_dump_add_history(snap, NULL, &joined, &error) == 0)
		kmapx_snapshot_unref(joined);
}

static void read_tables_and_debug_info(const char *path)
{
	const struct kmapx_request request = { .path = path, .options.flags = KMAPX_NO_REFINE };
	const struct kmapx_debug_request parts = {
		.types = true, .slide = true, .code = true, .unwind = true
	};
	struct kmapx_debuginfo debug;
	struct kmapx_error error;

	if (kmapx_debuginfo_open(&debug, &request, &parts, &error))
		return;
	kmapx_kernel_elf_write(&debug, fuzz_output(), &error);
	if (debug.snap->caps.is_dumped) {
		examine_crash(debug.snap);
		read_threads(debug.snap);
	}
	fuzz_snapshot(debug.snap);
	kmapx_debuginfo_close(&debug);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	clock_t start = clock();

	libbpf_set_print(NULL);
	read_log_and_cpus(path);
	read_tables_and_debug_info(path);
	/* -1 keeps an input out of the corpus. */
	return clock() - start > SLOW_INPUT ? -1 : 0;
}
