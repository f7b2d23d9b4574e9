// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes to a temporary file, and puts it in place only when it is whole. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "output.h"
#include "util/bytes.h"

/* Addresses defeat KASLR. */
#define PRIVATE_MODE 0600
#define TEMPORARY ".kmapx-"

static const char *chosen_path;

/* What to undo if the process ends early. */
static const char *volatile unfinished_path;
static volatile sig_atomic_t unfinished_fd = -1;
static volatile off_t unfinished_length;
static const char *volatile last_words;

static void undo(void)
{
	if (unfinished_path)
		unlink(unfinished_path);
	if (unfinished_fd >= 0 && ftruncate(unfinished_fd, unfinished_length) == 0)
		unfinished_fd = -1;
}

static void undo_and_die(int number)
{
	undo();
	if (last_words && write(STDERR_FILENO, last_words, strlen(last_words)) > 0)
		last_words = NULL;
	raise(number);
}

static void arm_undo(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU };
	struct sigaction action = { .sa_handler = undo_and_die, .sa_flags = (int)SA_RESETHAND },
			 old;

	atexit(undo);
	/* Past a file size limit, get EFBIG and say so. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

void output_say_if_killed(const char *line)
{
	last_words = line;
	arm_undo();
}

static bool is_stdout(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

/* "-" is the descriptor @dash. */
static bool stat_operand(const char *path, int dash, struct stat *status)
{
	return (path && strcmp(path, "-") != 0 ? stat(path, status) : fstat(dash, status)) == 0;
}

static bool output_is_file(const struct stat *file)
{
	struct stat out;

	return stat_operand(chosen_path, STDOUT_FILENO, &out) && out.st_dev == file->st_dev &&
	       out.st_ino == file->st_ino;
}

const char *output_follow_link(const char *path)
{
	static char target[PATH_MAX];
	struct stat link, file, out;

	if (lstat(path, &link) || !S_ISLNK(link.st_mode) || stat(path, &file) ||
	    !S_ISREG(file.st_mode) || is_stdout(path))
		return path;
	if (fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev &&
	    out.st_ino == file.st_ino)
		return path;
	return realpath(path, target) ? target : path;
}

void output_choose(const char *path)
{
	if (path && !*path)
		cli_die_usage("the output's name is empty");
	if (is_stdout(path) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE & ~O_PATH) == O_RDONLY)
		cli_die("standard output is not open for writing");
	chosen_path = path;
	output_refuse_sources(NULL);
}

void output_refuse_terminal(void)
{
	if (is_stdout(chosen_path) && isatty(STDOUT_FILENO))
		cli_die_usage(
			"refusing to write binary data to a terminal: redirect it, or use -o FILE");
}

void output_refuse_bad_path(void)
{
	struct stat status;

	if (is_stdout(chosen_path) || lstat(chosen_path, &status))
		return;
	if (stat(chosen_path, &status))
		cli_die("cannot create %s: it is a link that leads nowhere", chosen_path);
	if (S_ISDIR(status.st_mode))
		cli_die("cannot create %s: %s", chosen_path, strerror(EISDIR));
}

void output_refuse_input(const char *input_path)
{
	struct stat in;

	/* A terminal or a socket can be both. */
	if (input_path && stat_operand(input_path, STDIN_FILENO, &in) &&
	    (S_ISREG(in.st_mode) || S_ISBLK(in.st_mode)) && output_is_file(&in))
		cli_die_usage("the output is the input, %s, which is never altered",
			      is_stdout(input_path) ? "standard input" : input_path);
}

void output_refuse_sources(const struct kmapx_snapshot *snap)
{
	output_refuse_input(cli_source.from);
	output_refuse_input(cli_source.vmlinux);
	if (snap)
		output_refuse_inputs(&snap->inputs);
}

void output_refuse_inputs(const struct kmapx_inputs *inputs)
{
	const struct kmapx_file_id *input;
	struct stat out;

	if (!stat_operand(chosen_path, STDOUT_FILENO, &out))
		return;
	kmapx_array_for_each(input, &inputs->files)
		if (input->device == out.st_dev && input->inode == out.st_ino)
			cli_die_usage("%s is one of the inputs, which are never altered",
				      is_stdout(chosen_path) ? "standard output" : chosen_path);
}

/* /var/tmp comes first because /tmp is often memory. */
int output_scratch(void)
{
	const char *folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		int fd;

		if (!folders[i] || !folders[i][0])
			continue;
		snprintf(path, sizeof(path), "%s/" TEMPORARY "XXXXXX", folders[i]);
		fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0) {
			unlink(path);
			return fd;
		}
	}
	cli_die("cannot create a temporary file: %s", strerror(errno));
}

/* @name is the temporary file's, or NULL for a new one. */
static void open_temporary(struct output *output, const char *path, const char *name)
{
	const char *slash;

	output_refuse_bad_path();
	/* Write through a symbolic link, not over it. */
	output->final_path = realpath(path, NULL);
	if (!output->final_path)
		output->final_path = cli_need(strdup(path));
	slash = strrchr(output->final_path, '/');
	if (asprintf(&output->file.temporary, "%.*s%s",
		     slash ? (int)(slash + 1 - output->final_path) : 0, output->final_path,
		     name ? name : TEMPORARY "XXXXXX") < 0)
		cli_die("out of memory");
	output->file.path = output->final_path;
	if (name)
		kmapx_new_file_create_at(&output->file, AT_FDCWD);
	else
		kmapx_new_file_create(&output->file);
	output->fd = output->file.fd;
	unfinished_path = output->fd < 0 ? NULL : output->file.temporary;
}

static void open_output(struct output *output, bool large, const char *temporary_name)
{
	const char *path = chosen_path;
	struct stat status;

	*output = (struct output){ .fd = -1,
				   .stream_fd = -1,
				   .name = is_stdout(path) ? "standard output" : path };
	arm_undo();
	/* Replacing the file behind /dev/stdout would lose what the shell appends to. */
	if (is_stdout(path) || (fstat(STDOUT_FILENO, &status) == 0 && output_is_file(&status)))
		output->stream_fd = STDOUT_FILENO;
	else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		output->stream_fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		open_temporary(output, path, temporary_name);
	if (output->stream_fd >= 0)
		output->fd = large ? output_scratch() : memfd_create("kmapx", MFD_CLOEXEC);
	if (output->fd < 0)
		cli_die("cannot create %s: %s", output->name, strerror(errno));
}

void output_open(struct output *output)
{
	open_output(output, false, NULL);
}

void output_open_large(struct output *output)
{
	open_output(output, true, NULL);
}

void output_open_durable(struct output *output, const char *temporary_name)
{
	open_output(output, false, temporary_name);
	output->file.is_durable = true;
}

static int copy_to_stream(const struct output *output, struct kmapx_error *error)
{
	static char buffer[128 * 1024];
	struct stat status;
	off_t offset = 0;
	ssize_t got;
	int err = 0;

	if (fstat(output->stream_fd, &status) == 0 && S_ISREG(status.st_mode)) {
		/* The shell has just made it, with the umask's mode. */
		if (status.st_size == 0)
			fchmod(output->stream_fd, PRIVATE_MODE);
		unfinished_length = status.st_size;
		unfinished_fd = output->stream_fd;
	}
	while (!err && (got = pread(output->fd, buffer, sizeof(buffer), offset)) != 0) {
		if (got < 0)
			return kmapx_fail_errno(error, "cannot read back");
		err = kmapx_write_all(output->stream_fd, buffer, (size_t)got, error);
		offset += got;
	}
	return err;
}

static int finish_stream(const struct output *output, int err, struct kmapx_error *error)
{
	if (err)
		return err;
	err = copy_to_stream(output, error);
	if (err)
		return err;
	if (close(output->fd))
		return kmapx_fail_errno(error, "cannot write");
	return 0;
}

/* @err is the writer's result: on failure this reports @error, and leaves nothing. */
void output_finish(struct output *output, int err, struct kmapx_error *error)
{
	if (output->stream_fd >= 0)
		err = finish_stream(output, err, error);
	else
		err = kmapx_new_file_finish(&output->file, err, error);
	if (err == -EPIPE)
		exit(EXIT_FAILURE);
	if (err) {
		kmapx_error_prefix(error, "%s", output->name);
		cli_fail(error);
	}
	unfinished_path = NULL;
	unfinished_fd = -1;
	free(output->file.temporary);
	free(output->final_path);
}

/* For text. */
FILE *output_stream(const struct output *output)
{
	return cli_need(fdopen(fcntl(output->fd, F_DUPFD_CLOEXEC, 0), "w"));
}

void output_finish_stream(struct output *output, FILE *stream)
{
	struct kmapx_error error;
	bool failed = ferror(stream);

	failed |= fclose(stream) != 0;
	output_finish(output, failed ? kmapx_fail_errno(&error, "cannot write") : 0, &error);
}
