// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a vmlinux of the kernel's own build-id, on this machine or through debuginfod. */
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/table.h"
#include "sizes/sizes.h"

/*
 * debuginfod's cache serves every program, and goes by build-id alone. gdb would take a file of
 * "kmapx-elf --reduce" in there for the real vmlinux, so such a file is moved to a longer id that
 * only kmapx asks for.
 */
#define REDUCED_ID_SUFFIX "kmapx"
#define REDUCED_ID_SUFFIX_HEX "6b6d617078"

/* A path with the kernel's release in its middle. */
struct place {
	const char *before, *after;
};

/* These come after the places that go by build-id: see usual_place(). */
static const struct place usual_places[] = {
	{ KMAPX_DEBUG_ROOT "/boot/vmlinux-", "" },
	{ KMAPX_DEBUG_ROOT "/lib/modules/", "/vmlinux" },
	{ KMAPX_DEBUG_ROOT "/boot/vmlinux-", ".debug" },
	{ "/boot/vmlinux-", "" },
	{ "/lib/modules/", "/build/vmlinux" },
	/* SUSE's, which are slow to open and so come last. */
	{ "/boot/vmlinux-", ".gz" },
	{ "/boot/vmlinux-", ".xz" },
	{ "/usr/lib/modules/", "/vmlinux.gz" },
	{ "/usr/lib/modules/", "/vmlinux.xz" },
};

/* Where perf looks, in its own order. */
static const struct place perf_places[] = {
	{ "/boot/vmlinux-", "" },
	{ KMAPX_DEBUG_ROOT "/boot/vmlinux-", "" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ KMAPX_DEBUG_ROOT "/lib/modules/", "/vmlinux" },
	{ KMAPX_DEBUG_ROOT "/boot/vmlinux-", ".debug" },
};

#define NR_PLACES_BY_BUILD_ID 2

struct kmapx_path kmapx_build_id_path(const char *folder, const struct kmapx_build_id *id,
				      const char *suffix)
{
	const struct kmapx_build_id_text hex = kmapx_build_id_format(id);

	return kmapx_path_of("%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, suffix);
}

static struct kmapx_path place_path(const struct place *place, const char *release)
{
	return kmapx_path_of("%s%s%s", place->before, release, place->after);
}

/* How many of the usual places can be named for @kernel. */
static size_t count_usual_places(const struct kmapx_kernel *kernel)
{
	if (!kernel->build_id.size)
		return 0;
	if (!kmapx_release_for_paths(kernel))
		return NR_PLACES_BY_BUILD_ID;
	return NR_PLACES_BY_BUILD_ID + ARRAY_SIZE(usual_places);
}

static struct kmapx_path usual_place(const struct kmapx_kernel *kernel, size_t index)
{
	/* A file of "kmapx-elf --reduce" lies apart, where other tools don't find it. */
	if (index == 0)
		return kmapx_path_of(KMAPX_DEBUG_ROOT "/kmapx/%s.debug",
				     kmapx_build_id_format(&kernel->build_id).text);
	if (index == 1)
		return kmapx_build_id_path(KMAPX_DEBUG_ROOT, &kernel->build_id, ".debug");
	return place_path(&usual_places[index - NR_PLACES_BY_BUILD_ID], kernel->release);
}

uint64_t kmapx_vmlinux_stamp(const struct kmapx_kernel *kernel)
{
	uint64_t stamp = 0;
	struct stat file;

	for (size_t i = 0; i < count_usual_places(kernel); i++) {
		if (stat(usual_place(kernel, i).text, &file) == 0) {
			const uint64_t identity[] = { file.st_ino, file.st_size, file.st_ctime };

			stamp = kmapx_hash(stamp, identity, sizeof(identity));
		}
	}
	return stamp;
}

static int check_build_id(const struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_error *error)
{
	if (!snap->kernel.build_id.size)
		return kmapx_fail(
			error, ENODATA,
			"it can't be checked, because %s doesn't give the kernel's build-id",
			snap->origin);
	if (!kmapx_build_id_equal(&file->build_id, &snap->kernel.build_id))
		return kmapx_fail(error, EINVAL, "its build-id is %s, but the kernel's is %s",
				  kmapx_build_id_format(&file->build_id).text,
				  kmapx_build_id_format(&snap->kernel.build_id).text);
	return 0;
}

/*
 * Two builds may have the same symbols and yet other lines, so symbols vouch only for a file that
 * the user @has_named.
 */
static int check_file(const struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
		      bool has_named, struct kmapx_error *error)
{
	int err;

	if (has_named && !snap->kernel.build_id.size)
		err = kmapx_sizes_check_vmlinux(snap, file, error);
	else
		err = check_build_id(snap, file, error);
	if (err)
		return err;
	/* kmapx-elf's file has the kernel's id, but its sizes may be guesses. */
	if (kmapx_elf_section(file->elf, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL, "kmapx-elf made it, not the linker");
	return 0;
}

static int open_checked(struct kmapx_elf_file *file, const char *path,
			const struct kmapx_snapshot *snap, bool has_named,
			struct kmapx_error *error)
{
	int err = kmapx_elf_file_open(file, path, error);

	if (err)
		return err;
	err = check_file(snap, file, has_named, error);
	if (err) {
		kmapx_error_prefix(error, "cannot use %s", path);
		kmapx_elf_file_close(file);
	}
	return err;
}

int kmapx_vmlinux_open(struct kmapx_elf_file *file, const char *path,
		       const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	return open_checked(file, path, snap, false, error);
}

/*
 * Returns 0 and sets @path, or returns a negative errno.
 *
 * libdebuginfod needs curl and dozens of libraries more, so it is loaded when it is wanted, and it
 * can't be unloaded safely. kmapx_dlopen() would make its header a requirement of the build.
 */
static int ask_debuginfod(const uint8_t *id, size_t size, struct kmapx_path *path)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	int (*find)(void *client, const unsigned char *id, int size, char **path);
	void *(*begin)(void);
	void (*end)(void *client);
	void *client;
	char *found;
	int fd;

	if (!library)
		return -ELIBACC;
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library, "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	if (!begin || !find || !end)
		return -ELIBACC;

	client = begin();
	if (!client)
		return -ELIBACC;
	fd = find(client, id, (int)size, &found);
	end(client);
	if (fd < 0)
		return fd;
	close(fd);
	*path = kmapx_path_of("%s", found);
	free(found);
	return 0;
}

static bool is_reduced(const char *path)
{
	struct kmapx_elf_file file;
	struct kmapx_error ignored;
	bool result;

	if (kmapx_elf_file_open(&file, path, &ignored))
		return false;
	result = kmapx_elf_is_reduced(file.elf);
	kmapx_elf_file_close(&file);
	return result;
}

/* Moves "CACHE/ID/debuginfo" to the id of its reduced copy, and changes @path to match. */
static void move_reduced(struct kmapx_path *path)
{
	const char *slash = strrchr(path->text, '/');
	struct kmapx_path folder, moved;

	if (!slash)
		return;
	folder = kmapx_path_of("%.*s" REDUCED_ID_SUFFIX_HEX, (int)(slash - path->text), path->text);
	if (!folder.text[0])
		return;
	moved = kmapx_path_of("%s%s", folder.text, slash);
	mkdir(folder.text, 0700);
	/* This fails in a cache that is read-only, and there the file was not our download. */
	if (rename(path->text, moved.text) == 0)
		*path = moved;
}

int kmapx_debuginfod_fetch(const struct kmapx_build_id *id, struct kmapx_path *path)
{
	if (!id->size)
		return -ENODATA;
	return ask_debuginfod(id->bytes, id->size, path);
}

/* Sets @path to debuginfod's copy of the vmlinux. */
static int fetch(const struct kmapx_build_id *id, struct kmapx_path *path,
		 struct kmapx_error *error)
{
	int err = kmapx_debuginfod_fetch(id, path);

	if (err) {
		errno = -err;
		return kmapx_fail_because(error, ENOENT, KMAPX_CAUSE_DEBUGINFOD,
					  "debuginfod gave no vmlinux for build-id %s: %m",
					  kmapx_build_id_format(id).text);
	}
	if (is_reduced(path->text))
		move_reduced(path);
	return 0;
}

/* Sets @path to the reduced copy that an earlier fetch has brought, if there is one. */
static bool find_fetched_reduced(const struct kmapx_build_id *id, struct kmapx_path *path)
{
	uint8_t longer[KMAPX_BUILD_ID_MAX + sizeof(REDUCED_ID_SUFFIX)];

	if (!id->size)
		return false;
	memcpy(longer, id->bytes, id->size);
	memcpy(longer + id->size, REDUCED_ID_SUFFIX, sizeof(REDUCED_ID_SUFFIX));
	return ask_debuginfod(longer, id->size + strlen(REDUCED_ID_SUFFIX), path) == 0;
}

/* What is to be done with a vmlinux of @snap's kernel. */
struct vmlinux_job {
	const struct kmapx_snapshot *snap;
	/* The user has named the file. */
	bool has_named;
	struct kmapx_inputs *inputs;
	kmapx_vmlinux_user *use;
	void *context;
};

static int use_path(const struct vmlinux_job *job, const char *path, struct kmapx_error *error)
{
	struct kmapx_elf_file file;
	int err = open_checked(&file, path, job->snap, job->has_named, error);

	if (err)
		return err;
	err = job->use(job->context, &file, error);
	if (err)
		kmapx_error_prefix(error, "cannot use %s", path);
	else if (kmapx_inputs_add(job->inputs, file.fd))
		err = kmapx_fail_memory(error);
	kmapx_elf_file_close(&file);
	return err;
}

int kmapx_vmlinux_use(const struct kmapx_snapshot *snap, const struct kmapx_size_options *options,
		      struct kmapx_inputs *inputs, kmapx_vmlinux_user *use, void *context,
		      struct kmapx_error *error)
{
	const struct vmlinux_job job = {
		.snap = snap,
		.has_named = options->vmlinux != NULL,
		.inputs = inputs,
		.use = use,
		.context = context,
	};
	struct kmapx_path fetched;
	int err;

	if (options->vmlinux)
		return use_path(&job, options->vmlinux, error);
	if (snap->vmlinux && use_path(&job, snap->vmlinux, error) == 0)
		return 0;
	for (size_t i = 0; options->search && i < count_usual_places(&snap->kernel); i++) {
		err = use_path(&job, usual_place(&snap->kernel, i).text, error);
		if (err == 0 || err == -ENOMEM)
			return err;
	}
	if (!options->debuginfod)
		return 0;
	if (!find_fetched_reduced(&snap->kernel.build_id, &fetched)) {
		err = fetch(&snap->kernel.build_id, &fetched, error);
		if (err)
			return err;
	}
	return use_path(&job, fetched.text, error);
}

/* Makes @path the search's result, if it will do. */
static bool try_path(struct kmapx_debug_search *search, const char *path)
{
	bool is_named = path == search->options.vmlinux;
	struct kmapx_elf_file file;
	struct kmapx_error ignored;
	bool is_of_use;

	/* perf knows a file only by its build-id. */
	if (open_checked(&file, path, search->snap, is_named && search->only_for_lines, &ignored))
		return false;
	is_of_use = kmapx_elf_file_has_lines(&file);
	if (is_named && !search->only_for_lines && kmapx_elf_file_has_code(&file))
		is_of_use = true;
	if (is_of_use)
		search->vmlinux = kmapx_path_of("%s", path);
	kmapx_elf_file_close(&file);
	return search->vmlinux.text[0] != '\0';
}

static bool try_where_perf_looks(struct kmapx_debug_search *search)
{
	const struct kmapx_kernel *kernel = &search->snap->kernel;
	const char *release = kmapx_release_for_paths(kernel);

	for (size_t i = 0; release && i < ARRAY_SIZE(perf_places); i++)
		if (try_path(search, place_path(&perf_places[i], release).text))
			return true;
	if (try_path(search, "/boot/vmlinux"))
		return true;
	return search->cache &&
	       try_path(search, kmapx_build_id_path(search->cache, &kernel->build_id, "/elf").text);
}

static bool try_usual_places(struct kmapx_debug_search *search)
{
	const struct kmapx_kernel *kernel = &search->snap->kernel;

	for (size_t i = 0; i < count_usual_places(kernel); i++)
		if (try_path(search, usual_place(kernel, i).text))
			return true;
	/* perf looks here too, but only for a report that is made in the same folder. */
	return try_path(search, "vmlinux");
}

void kmapx_debug_search_init(struct kmapx_debug_search *search)
{
	const struct kmapx_size_options *options = &search->options;
	struct kmapx_error ignored;
	struct kmapx_path fetched;

	search->modules = kmapx_ko_finder_create(search->snap);
	if (search->only_where_perf_looks) {
		if (options->search)
			try_where_perf_looks(search);
		return;
	}
	if (options->vmlinux && try_path(search, options->vmlinux))
		return;
	if (search->snap->vmlinux && try_path(search, search->snap->vmlinux))
		return;
	if (options->search && (try_where_perf_looks(search) || try_usual_places(search)))
		return;
	/* A reduced copy has no lines, so an earlier fetch of one is of no use here. */
	if (options->debuginfod && fetch(&search->snap->kernel.build_id, &fetched, &ignored) == 0)
		try_path(search, fetched.text);
}

void kmapx_debug_search_deinit(struct kmapx_debug_search *search)
{
	kmapx_ko_finder_destroy(search->modules);
}
