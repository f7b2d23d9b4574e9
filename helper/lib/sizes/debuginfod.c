// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Fetches a vmlinux through debuginfod. Its cache serves every program, and goes by build-id
 * alone. gdb would take a file of "kmapx-elf --reduce" in there for the real vmlinux, so such a
 * file is moved to a longer id that only kmapx asks for.
 */
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sizes/sizes.h"

#define REDUCED_ID_SUFFIX "kmapx"
#define REDUCED_ID_SUFFIX_HEX "6b6d617078"

/*
 * libdebuginfod needs curl and dozens of libraries more, which would make every program slow to
 * start. So it is loaded when it is wanted, as libdw does it. It can't be unloaded safely.
 * Returns 0 and sets *@path, or a negative errno.
 */
static int ask_debuginfod(const uint8_t *id, size_t size, char **path)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	int (*find)(void *client, const unsigned char *id, int size, char **path);
	void *client = begin ? begin() : NULL;
	void (*end)(void *client);
	int fd;

	if (!client)
		return -ELIBACC;
	find = dlsym(library, "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	fd = find(client, id, (int)size, path);
	end(client);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

/* No linker compresses the symbol table. */
static bool is_reduced(const char *path)
{
	struct kmapx_elf_file file;
	struct kmapx_error ignored;
	GElf_Shdr symtab;
	bool is_compressed;

	if (kmapx_elf_file_open(&file, path, &ignored))
		return false;
	is_compressed = gelf_getshdr(kmapx_elf_file_section(&file, ".symtab"), &symtab) &&
			(symtab.sh_flags & SHF_COMPRESSED);
	kmapx_elf_file_close(&file);
	return is_compressed;
}

/* Moves "CACHE/ID/debuginfo" to the id of its reduced copy, and changes *@path to match. */
static int move_reduced(char **path)
{
	char *slash = strrchr(*path, '/'), *moved;
	int length = slash ? (int)(slash - *path) : 0;

	if (asprintf(&moved, "%.*s" REDUCED_ID_SUFFIX_HEX "%s", length, *path, *path + length) < 0)
		return -ENOMEM;
	length += (int)strlen(REDUCED_ID_SUFFIX_HEX);
	moved[length] = '\0';
	mkdir(moved, 0700);
	moved[length] = '/';
	/* That fails in a cache that is read-only, and there the file was not our download. */
	if (rename(*path, moved)) {
		free(moved);
		return 0;
	}
	free(*path);
	*path = moved;
	return 0;
}

int kmapx_vmlinux_fetch(const struct kmapx_kernel *kernel, char **path, struct kmapx_error *error)
{
	const struct kmapx_build_id *id = &kernel->build_id;
	int err = id->size ? ask_debuginfod(id->bytes, id->size, path) : -ENODATA;

	if (!err)
		return is_reduced(*path) && move_reduced(path) ? kmapx_fail_memory(error) : 0;
	errno = -err;
	return kmapx_fail_because(error, ENOENT, KMAPX_CAUSE_DEBUGINFOD,
				  "debuginfod gave no vmlinux for build-id %s: %m",
				  kmapx_build_id_format(id).text);
}

bool kmapx_vmlinux_find_reduced(const struct kmapx_build_id *id, char **path)
{
	uint8_t longer[KMAPX_BUILD_ID_MAX + sizeof(REDUCED_ID_SUFFIX)];

	memcpy(longer, id->bytes, id->size);
	memcpy(longer + id->size, REDUCED_ID_SUFFIX, sizeof(REDUCED_ID_SUFFIX));
	return id->size && ask_debuginfod(longer, id->size + strlen(REDUCED_ID_SUFFIX), path) == 0;
}
