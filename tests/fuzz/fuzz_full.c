// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A full file of FUZZ_SNAPSHOT's tables. The input's first byte chooses one of its other files, and
 * the rest is that file's contents. The checksums are made to fit, or nothing would get past them.
 */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "crash/full_file.h"
#include "elf/kernel.h"
#include "format/table.h"
#include "fuzz.h"
#include "types/types.h"

static const char *const names[] = { "kernel.btf",
				     "owners/first.btf",
				     "owners/vmlinux.variables",
				     "owners/first.unwind",
				     "owners/last.code.0x3ff80100000",
				     "slide",
				     "no-unwind" };

/* What the files have that the input doesn't replace. */
static void add_usual(struct kmapx_bytes *bytes, size_t index)
{
	static const char variables[] = "0x4000 3 jiffies\n";
	struct btf *btf = btf__new_empty();
	const void *raw;
	uint32_t size;

	btf__add_int(btf, "int", 4, 0);
	btf__add_array(btf, 1, 1, 2);
	btf__add_struct(btf, "s", 8);
	btf__add_field(btf, "m", 2, 0, 0);
	btf__add_func_proto(btf, 1);
	btf__add_func(btf, "f", BTF_FUNC_GLOBAL, 4);
	raw = btf__raw_data(btf, &size);
	if (index == 0)
		kmapx_bytes_put(bytes, raw, size);
	else
		kmapx_bytes_put(bytes, variables, sizeof(variables) - 1);
	btf__free(btf);
}

static void use(const char *path)
{
	const struct kmapx_request request = { .path = path, .options.flags = KMAPX_NO_REFINE };
	struct kmapx_debug_request parts = KMAPX_FULL_FILE_PARTS;
	struct kmapx_symbol variable = { 0 };
	struct kmapx_debuginfo debug;
	struct kmapx_error error;

	parts.code = true;
	if (kmapx_debuginfo_open(&debug, &request, &parts, &error))
		return;
	kmapx_kernel_elf_write(&debug, fuzz_output(), &error);
	if (debug.types && kmapx_find_next(debug.snap, "jiffies", &variable))
		free(kmapx_member_at(debug.types, &variable, 4));
	kmapx_full_file_write(debug.snap, &debug, false, fuzz_output(), &error);
	kmapx_debuginfo_close(&debug);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kmapx_snapshot *tables;
	struct kmapx_file_set files = { 0 };
	struct kmapx_error error;
	const char *path;
	FILE *stream;

	libbpf_set_print(NULL);
	if (!tables && !(tables = fuzz_load(getenv("FUZZ_SNAPSHOT"))))
		abort();
	if (!size)
		return 0;
	stream = kmapx_bytes_open(kmapx_file_set_add(&files, "tables"));
	kmapx_snapshot_write(stream, tables);
	kmapx_bytes_close(stream);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (i == data[0] % ARRAY_SIZE(names))
			kmapx_bytes_put(kmapx_file_set_add(&files, names[i]), data + 1, size - 1);
		else if (i == 0 || i == 2)
			add_usual(kmapx_file_set_add(&files, names[i]), i);
	path = fuzz_file(NULL, 0);
	stream = fopen(path, "w");
	if (!stream || kmapx_full_file_pack(tables, &files, fileno(stream), &error) ||
	    fclose(stream))
		abort();
	use(path);
	kmapx_file_set_deinit(&files);
	return 0;
}
