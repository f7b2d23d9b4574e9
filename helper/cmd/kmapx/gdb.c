// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx gdb" has kmapx-elf write its file into memory, and then becomes a gdb that runs
 * gdb/kmapx_open.py. That script loads the file and opens the target.
 */
#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "crash/gdb.h"
#include "input.h"
#include "perf/process.h"

#define SCRIPT_FROM_BIN "../share/kmapx/kmapx_open.py"

/* Each program's command line. NULL ends it. */
typedef KMAPX_ARRAY(const char *) command_line;

/* The words after "--". */
static char **gdb_words;

static int take_gdb_words(int argc, char **argv)
{
	int index = 1;

	while (index < argc && strcmp(argv[index], "--") != 0)
		index++;
	gdb_words = argv + kmapx_min(index + 1, argc);
	return index;
}

static void add_option(command_line *line, const char *option, const char *value)
{
	if (!value)
		return;
	xarray_push(line, option);
	xarray_push(line, value);
}

/* Returns the path that @relative has from this program's folder, or this program's for NULL. */
static char *path_from_bin(const char *relative)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *path;

	if (!program)
		cli_die("cannot tell where this program lies: /proc/self/exe: %s", strerror(errno));
	if (!relative)
		return program;
	*strrchr(program, '/') = '\0';
	path = xasprintf("%s/%s", program, relative);
	free(program);
	return path;
}

/* Root is about to run what is at @path, and a copy of this program may lie in or below /tmp. */
static void require_trusted_owner(const char *path)
{
	struct stat file, program;

	if (stat(path, &file) || stat("/proc/self/exe", &program))
		cli_die("cannot find %s, which is a part of kmapx: %s", path, strerror(errno));
	if (file.st_uid != program.st_uid && file.st_uid != 0 && file.st_uid != geteuid())
		cli_die("%s is not run, since it belongs to another user than kmapx does", path);
}

/* Returns the real path of another of kmapx's files. */
static char *find_own_file(const char *relative)
{
	char *expected = path_from_bin(relative);
	char *path = realpath(expected, NULL);

	if (!path)
		cli_die("cannot find %s, which is a part of kmapx: %s", expected, strerror(errno));
	require_trusted_owner(path);
	free(expected);
	return path;
}

/* Returns the script for gdb, which can import any file of its folder. */
static char *find_script(void)
{
	char *script = find_own_file(SCRIPT_FROM_BIN);
	char *folder_path = xasprintf("%.*s", (int)(strrchr(script, '/') - script), script);
	DIR *folder = opendir(folder_path);
	const struct dirent *entry;

	if (!folder)
		cli_die("cannot list %s: %s", folder_path, strerror(errno));
	while ((entry = readdir(folder))) {
		char *path = xasprintf("%s/%s", folder_path, entry->d_name);

		if (strcmp(entry->d_name, "..") != 0)
			require_trusted_owner(path);
		free(path);
	}
	closedir(folder);
	free(folder_path);
	return script;
}

/* Returns gdb's name for the machine of the dump at @path, or exits if that can't be shown. */
static const char *check_dump(const char *path)
{
	const char *architecture;
	struct kmapx_target *dump;
	struct kmapx_error error;

	/* This has the better message for a dump that was compressed as a whole. */
	input_file_type(path);
	if (kmapx_dump_open(path, &dump, &error) || kmapx_gdb_prepare_dump(dump, &error))
		cli_fail(&error);
	architecture = kmapx_gdb_architecture(dump);
	kmapx_target_close(dump);
	return architecture;
}

static void check_kcore(void)
{
	struct kmapx_target *live = xcheck_pointer(kmapx_live_target_create(KMAPX_KCORE, NULL));
	struct kmapx_error error;

	if (kmapx_target_open_memory(live, &error))
		cli_fail(&error);
	kmapx_target_close(live);
}

/* From the worst to the best. */
enum gdb_fitness {
	GDB_MISSING,
	GDB_WITHOUT_PYTHON,
	GDB_WITHOUT_ARCHITECTURE,
	GDB_FIT,
};

/* Asks @program, through its Python, to complete the name of @architecture. */
static enum gdb_fitness try_gdb(const char *program, const char *architecture)
{
	char *question = xasprintf("python gdb.execute('complete set architecture %s')",
				   architecture);
	const char *const argv[] = { program, "-nx", "-batch", "-ex", question, NULL };
	struct kmapx_error ignored;
	char answer[4096];
	int err = kmapx_process_read_line(argv, answer, sizeof(answer), &ignored);

	free(question);
	if (err == -ECHILD)
		return GDB_WITHOUT_PYTHON;
	if (err)
		return GDB_MISSING;
	return strstr(answer, architecture) ? GDB_FIT : GDB_WITHOUT_ARCHITECTURE;
}

static const char *choose_gdb(const char *architecture)
{
	static const char *const programs[] = { "gdb", "gdb-multiarch" };
	enum gdb_fitness best = GDB_MISSING;

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		best = kmapx_max(best, try_gdb(programs[i], architecture));
		if (best == GDB_FIT)
			return programs[i];
	}
	if (best == GDB_WITHOUT_ARCHITECTURE)
		cli_die("this gdb doesn't know %s: install gdb-multiarch, or a gdb that was configured with --enable-targets=all",
			architecture);
	if (best == GDB_WITHOUT_PYTHON)
		cli_die("this gdb can't run Python, which kmapx needs to keep gdb from showing false values and reading unsafe memory: install the package gdb, not gdb-minimal");
	cli_die("there is no gdb in PATH: install the package gdb, or gdb-multiarch for another machine's dump");
}

/* Starts kmapx-elf, which writes to @fd. It is killed if this program ends first. */
static pid_t start_kmapx_elf(const char *source, int fd)
{
	char *program = find_own_file("kmapx-elf");
	command_line line = { 0 };
	struct kmapx_error error;
	pid_t pid;

	xarray_push(&line, program);
	add_option(&line, "--from", source);
	add_option(&line, "--arch", cli_source.arch);
	add_option(&line, "--vmlinux", cli_source.vmlinux);
	if (cli_source.debuginfod)
		xarray_push(&line, "--debuginfod");
	if (cli_source.no_refine)
		xarray_push(&line, "--no-refine");
	xarray_push(&line, NULL);
	if (kmapx_process_start(line.at, fd, &pid, &error))
		cli_fail(&error);
	free((void *)line.at);
	free(program);
	return pid;
}

static void wait_for_kmapx_elf(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		cli_die("cannot wait for kmapx-elf: %s", strerror(errno));
	if (WIFSIGNALED(status))
		cli_die("kmapx-elf was killed: %s", strsignal(WTERMSIG(status)));
	/* kmapx-elf has said why. */
	if (status)
		exit(EXIT_FAILURE);
}

/* The script gets its paths in the environment, where neither gdb nor a shell parses them. */
static void tell_script(const char *name, const char *value)
{
	xcheck(value ? setenv(name, value, 1) : unsetenv(name));
}

static void __attribute__((noreturn)) become_gdb(const char *program, const char *script)
{
	command_line line = { 0 };

	xarray_push(&line, program);
	xarray_push(&line, "-quiet");
	/* gdb runs its -x and -ex options in their order, so the user's find the target open. */
	add_option(&line, "-x", script);
	for (char **word = gdb_words; *word; word++)
		xarray_push(&line, *word);
	xarray_push(&line, NULL);
	execvp(program, (char *const *)line.at);
	cli_die("cannot run %s: %s", program, strerror(errno));
}

static int run(int argc, char **argv)
{
	/* The tables come from @source. With a dump as the operand, that may be a saved file. */
	const char *dump = argc ? argv[0] : cli_source.from;
	const char *source = cli_source.from ? cli_source.from : dump;
	const char *architecture = "auto";
	const char *program, *script;
	char descriptor[16];
	pid_t kmapx_elf;
	int fd;

	if (argc > 1)
		cli_die_usage("unexpected argument '%s': gdb's own options go after '--'", argv[1]);
	if (dump && (strcmp(dump, "-") == 0 || strcmp(source, "-") == 0))
		cli_die_usage(
			"gdb needs standard input, so the dump or the input of --from must be a file");
	if (dump && strcmp(dump, KMAPX_KCORE) == 0 && strcmp(source, dump) == 0)
		dump = NULL;

	script = find_script();
	if (dump)
		architecture = check_dump(dump);
	else
		check_kcore();

	/* gdb inherits this file. It has no name for others to open, and goes however gdb ends. */
	fd = memfd_create("kmapx-gdb", 0);
	if (fd < 0)
		cli_die("cannot create a file in memory: %s", strerror(errno));
	kmapx_elf = start_kmapx_elf(source, fd);
	program = choose_gdb(architecture);
	wait_for_kmapx_elf(kmapx_elf);

	snprintf(descriptor, sizeof(descriptor), "%d", fd);
	tell_script("KMAPX_GDB_FD", descriptor);
	tell_script("KMAPX_GDB_PROGRAM", path_from_bin(NULL));
	tell_script("KMAPX_GDB_DUMP", dump);
	tell_script("KMAPX_GDB_FROM", argc ? cli_source.from : NULL);
	become_gdb(program, script);
}

const struct cli_command command_gdb = {
	.name = "gdb",
	.operands = "[VMCORE] [-- GDB-OPTION...]",
	.purpose = "Open gdb on the running kernel, or on a crash dump.",
	.filter_args = take_gdb_words,
	.run = run,
};
