// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli.h"
#include "elf/kernel.h"
#include "output.h"
#include "source/btf.h"
#include "source/debugging.h"

/* How often to start again because a module went while its memory was read. */
#define TRIES_MAX 5

static const char *path, *modules;
static bool code, unwind, types, full, drgn, no_modules;

static void choose_modules(struct kmapx_map *map)
{
	bool *keep = cli_need(calloc(map->owners.count, sizeof(*keep)));
	char **names = cli_split_list(modules);

	keep[0] = true;
	for (char **name = names; name && *name; name++) {
		const struct kmapx_owner *module = kmapx_map_module(map, *name);

		if (!module)
			cli_die("%s has no module called '%s'", map->origin, *name);
		keep[module->index] = true;
	}
	kmapx_map_keep(map, keep);
	free((void *)names);
	free(keep);
}

/* What a kernel lacks is left out, with a warning. Returns whether all is well. */
static bool go_on(int err, const char *what, bool essential, struct kmapx_error *error)
{
	if (!err)
		return true;
	kmapx_error_prefix(error, "no %s", what);
	if (essential || err == -ENOMEM)
		cli_fail(error);
	cli_report(error);
	return false;
}

static void read_memory(struct kmapx_extras *extras, const struct kmapx_map *map)
{
	struct kmapx_error error, closed;
	struct kmapx_kcore kcore;
	bool want_unwind = (unwind || full) && go_on(kmapx_extras_check_unwind(map, &error),
						     "unwind tables", false, &error);
	int err;

	if (!code && !full && !want_unwind && !drgn)
		return;
	err = kmapx_kcore_open(&kcore, &closed);
	if (!go_on(err,
		   drgn		? "link-time addresses" :
		   code || full ? "code or unwind tables" :
				  "unwind tables",
		   code || drgn, &closed))
		return;
	if (drgn)
		go_on(kmapx_extras_read_slide(extras, map, &kcore, &error), "link-time addresses",
		      true, &error);
	if (code || full)
		go_on(kmapx_extras_read_code(extras, map, &kcore, &error), "code", code, &error);
	if ((code || full) && kmapx_kcore_skips_hypervisor(&kcore, map))
		cli_warn(
			"KVM's hypervisor code is left as zeros: reading it stops a machine with kvm-arm.mode=protected");
	if ((code || full) && map->kernel.bounds_only && map->modules.count)
		cli_warn("no code for modules: only the kmapx module knows where it ends");
	if (want_unwind)
		go_on(kmapx_extras_read_unwind(extras, map, &kcore, &error), "unwind tables", false,
		      &error);
	kmapx_kcore_close(&kcore);
}

static struct kmapx_map *load(struct kmapx_extras *extras, bool with_extras)
{
	struct kmapx_error error;

	for (int tries = 0; tries < TRIES_MAX; tries++) {
		struct kmapx_map *map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));

		*extras = (struct kmapx_extras){ 0 };
		if (modules || no_modules || drgn)
			choose_modules(map);
		if (!with_extras)
			return map;
		read_memory(extras, map);
		if (types || full || drgn)
			go_on(kmapx_extras_read_types(extras, map, &error), "types", drgn, &error);
		if (kmapx_source_still_holds(map))
			return map;
		kmapx_extras_deinit(extras);
		kmapx_map_destroy(map);
	}
	cli_die("modules keep being unloaded while their memory is read");
}

static int run(int argc, char **argv)
{
	bool with_extras = code || unwind || types || full || drgn;
	struct kmapx_extras extras;
	struct kmapx_error error;
	struct output output;
	struct kmapx_map *map;

	if (modules && (no_modules || drgn))
		cli_die_usage("--module excludes --no-modules and --drgn");
	if (with_extras && cli_source.from) {
		go_on(kmapx_fail(&error, ENODATA,
				 "with --from, nothing of the running kernel is read"),
		      "code, unwind tables or types", code || drgn, &error);
		with_extras = false;
	}
	output_choose(path);
	output_refuse_terminal();
	map = load(&extras, with_extras);
	output_open(&output);
	output_finish(&output, kmapx_kernel_elf_write(map, &extras, output.fd, &error), &error);
	kmapx_extras_deinit(&extras);
	kmapx_map_destroy(map);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ "code", 0, NULL, "add the live code, from /proc/kcore", &code, NULL },
	{ "unwind", 0, NULL, "add unwind tables, from ORC or frame pointers (x86-64)", &unwind,
	  NULL },
	{ "types", 0, NULL, "add types and prototypes, made from BTF", &types, NULL },
	{ "full", 0, NULL, "add all three, as far as the kernel has them", &full, NULL },
	{ "drgn", 0, NULL, "write the core with types, at link-time addresses", &drgn, NULL },
	{ "module", 'm', "LIST", "include only these modules beside the core", NULL, &modules },
	{ "no-modules", 0, NULL, "include only the core", &no_modules, NULL },
	{ 0 },
};

static const struct cli_command command = {
	.purpose = "Write one ELF file with the sized symbols of the kernel and its modules.",
	.options = options,
	.run = run,
};

int main(int argc, char **argv)
{
	return cli_main("kmapx-elf", &command, argc, argv);
}
