// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a command's output to a temporary file, and puts it in place only when it is whole. */
#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "output.h"

#define TEMPORARY_TEMPLATE ".kmapx-XXXXXX"

static const char *chosen_path = "-";

/* A file that this process has created in the chosen folder. */
struct folder_entry {
	struct folder_entry *previous;
	char *path;
};

/* What to undo if the process ends early. A signal handler reads this. */
static volatile struct {
	/* A temporary file to remove, or NULL. */
	const char *path;
	/* The newest of the files to remove from the chosen folder, or NULL. */
	struct folder_entry *entries;
	/* That folder is new, and is to be removed too. */
	sig_atomic_t has_made_folder;
	/* A file behind standard output to cut back to @length, or -1. */
	sig_atomic_t fd;
	off_t length;
	/* A line to print on a fatal signal, or NULL. */
	const char *message;
} unfinished = { .fd = -1 };

static void undo(void)
{
	if (unfinished.path)
		unlink(unfinished.path);
	for (const struct folder_entry *entry = unfinished.entries; entry; entry = entry->previous)
		unlink(entry->path);
	if (unfinished.has_made_folder)
		rmdir(chosen_path);
	if (unfinished.fd >= 0 && ftruncate(unfinished.fd, unfinished.length) == 0)
		unfinished.fd = -1;
}

/* SA_RESETHAND has restored the default action, so raising the signal again ends the process. */
static void handle_fatal_signal(int number)
{
	const char *message = unfinished.message;

	undo();
	if (message && write(STDERR_FILENO, message, strlen(message)) > 0)
		unfinished.message = NULL;
	raise(number);
}

static void install_undo_handlers(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU };
	const struct sigaction action = {
		.sa_handler = handle_fatal_signal,
		.sa_flags = (int)SA_RESETHAND,
	};
	struct sigaction old;

	atexit(undo);
	/* Past a file size limit, get EFBIG and say so. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

void output_say_if_killed(const char *line)
{
	unfinished.message = line;
	install_undo_handlers();
}

static bool is_standard_stream(const char *path)
{
	return strcmp(path, "-") == 0;
}

static const char *chosen_name(void)
{
	return is_standard_stream(chosen_path) ? "standard output" : chosen_path;
}

/* stat() for a path that may stand for the descriptor @standard_fd. Returns whether it worked. */
static bool stat_operand(const char *path, int standard_fd, struct stat *status)
{
	if (is_standard_stream(path))
		return fstat(standard_fd, status) == 0;
	return stat(path, status) == 0;
}

/* Whether an output called @path would go to @file. */
static bool leads_to(const char *path, const struct stat *file)
{
	struct stat status;

	if (!stat_operand(path, STDOUT_FILENO, &status))
		return false;
	return status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

const char *output_follow_link(const char *path)
{
	static char target[PATH_MAX];
	struct stat status;

	if (is_standard_stream(path) || lstat(path, &status) || !S_ISLNK(status.st_mode))
		return path;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || leads_to("-", &status))
		return path;
	return realpath(path, target) ? target : path;
}

void output_choose(const char *path)
{
	/* A closed stream is held by an O_PATH descriptor, a bit that musl has in O_ACCMODE. */
	int stdout_mode = fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE & ~O_PATH;

	if (!path)
		path = "-";
	if (!*path)
		cli_die_usage("the output's name is empty");
	if (is_standard_stream(path) && stdout_mode == O_RDONLY)
		cli_die("standard output is not open for writing");
	chosen_path = path;
	output_refuse_sources(NULL);
}

void output_refuse_terminal(void)
{
	if (is_standard_stream(chosen_path) && isatty(STDOUT_FILENO))
		cli_die_usage(
			"refusing to write binary data to a terminal: redirect it, or use -o FILE");
}

void output_refuse_bad_path(void)
{
	struct stat status;

	if (is_standard_stream(chosen_path) || lstat(chosen_path, &status))
		return;
	if (stat(chosen_path, &status))
		cli_die("cannot create %s: it is a link that leads nowhere", chosen_path);
	if (S_ISDIR(status.st_mode))
		cli_die("cannot create %s: %s", chosen_path, strerror(EISDIR));
}

void output_refuse_input(const char *input_path)
{
	struct stat input;

	if (!input_path || !stat_operand(input_path, STDIN_FILENO, &input))
		return;
	/* A terminal or a socket can be both input and output. */
	if (!S_ISREG(input.st_mode) && !S_ISBLK(input.st_mode))
		return;
	if (leads_to(chosen_path, &input))
		cli_die_usage("the output is the input, %s, which is never altered",
			      is_standard_stream(input_path) ? "standard input" : input_path);
}

void output_refuse_inputs(const struct kmapx_inputs *inputs)
{
	const struct kmapx_file_id *input;
	struct stat output;

	if (!stat_operand(chosen_path, STDOUT_FILENO, &output))
		return;
	kmapx_array_for_each(input, &inputs->files)
		if (input->device == output.st_dev && input->inode == output.st_ino)
			cli_die_usage("%s is one of the inputs, which are never altered",
				      chosen_name());
}

void output_refuse_sources(const struct kmapx_snapshot *snap)
{
	output_refuse_input(cli_source.from);
	output_refuse_input(cli_source.vmlinux);
	if (snap)
		output_refuse_inputs(&snap->inputs);
}

int output_scratch(void)
{
	/* /var/tmp comes before /tmp, which is often memory. */
	const char *folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		int fd;

		if (!folders[i] || !folders[i][0])
			continue;
		snprintf(path, sizeof(path), "%s/" TEMPORARY_TEMPLATE, folders[i]);
		fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0) {
			unlink(path);
			return fd;
		}
	}
	cli_die("cannot create a temporary file: %s", strerror(errno));
}

/* Returns the path of a file called @name in the same folder as @path, to free(). */
static char *path_beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return xstrdup(name);
	return xasprintf("%.*s/%s", (int)(slash - path), path, name);
}

static void __attribute__((noreturn)) die_cannot_create(void)
{
	cli_die("cannot create %s: %s", chosen_name(), strerror(errno));
}

/* Opens the file that is to replace the chosen one. A NULL @temporary_name picks a unique one. */
static void open_replacement(struct output *output, const char *temporary_name)
{
	struct kmapx_new_file *file = &output->file;
	int err;

	output_refuse_bad_path();
	/* Write through a symbolic link, not over it. */
	output->final_path = realpath(chosen_path, NULL);
	if (!output->final_path)
		output->final_path = xstrdup(chosen_path);
	file->path = output->final_path;
	if (temporary_name) {
		file->temporary = path_beside(file->path, temporary_name);
		err = kmapx_new_file_create_at(file, AT_FDCWD);
	} else {
		file->temporary = path_beside(file->path, TEMPORARY_TEMPLATE);
		err = kmapx_new_file_create(file);
	}
	if (err)
		die_cannot_create();
	output->fd = file->fd;
	unfinished.path = file->temporary;
}

/* Returns the descriptor of the chosen output if that is a stream, or -1 if it is a file. */
static int open_stream(void)
{
	struct stat status;
	int fd;

	if (is_standard_stream(chosen_path))
		return STDOUT_FILENO;
	if (stat(chosen_path, &status))
		return -1;
	/* Replacing the file behind /dev/stdout would lose what the shell appends to. */
	if (leads_to("-", &status))
		return STDOUT_FILENO;
	if (S_ISREG(status.st_mode))
		return -1;
	fd = open(chosen_path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		die_cannot_create();
	return fd;
}

static void open_output(struct output *output, bool is_large, const char *temporary_name)
{
	install_undo_handlers();
	*output = (struct output){ .name = chosen_name(), .stream_fd = open_stream() };
	if (output->stream_fd < 0)
		open_replacement(output, temporary_name);
	else if (is_large)
		output->fd = output_scratch();
	else
		output->fd = memfd_create("kmapx", MFD_CLOEXEC);
	if (output->fd < 0)
		die_cannot_create();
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

/* If the stream @fd is redirected to a file, protects that as any other output file. */
static void protect_redirected_file(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	/* The shell has just made an empty file, with the umask's mode. Addresses defeat KASLR. */
	if (status.st_size == 0)
		fchmod(fd, 0600);
	unfinished.length = status.st_size;
	unfinished.fd = fd;
}

static int copy_to_stream(const struct output *output, struct kmapx_error *error)
{
	static char buffer[128 * 1024];
	off_t offset = 0;
	ssize_t got;

	protect_redirected_file(output->stream_fd);
	while ((got = pread(output->fd, buffer, sizeof(buffer), offset)) > 0) {
		int err = kmapx_write_all(output->stream_fd, buffer, (size_t)got, error);

		if (err)
			return err;
		offset += got;
	}
	if (got < 0)
		return kmapx_fail_errno(error, "cannot read back");
	if (close(output->fd))
		return kmapx_fail_errno(error, "cannot write");
	return 0;
}

void output_finish(struct output *output, int err, struct kmapx_error *error)
{
	if (output->stream_fd < 0)
		err = kmapx_new_file_finish(&output->file, err, error);
	else if (!err)
		err = copy_to_stream(output, error);
	if (err == -EPIPE)
		exit(EXIT_FAILURE);
	if (err) {
		kmapx_error_prefix(error, "%s", output->name);
		cli_fail(error);
	}
	unfinished.path = NULL;
	unfinished.fd = -1;
	free(output->file.temporary);
	free(output->final_path);
}

bool output_is_folder(void)
{
	struct stat status;

	if (is_standard_stream(chosen_path))
		return false;
	if (chosen_path[strlen(chosen_path) - 1] == '/')
		return true;
	return stat(chosen_path, &status) == 0 && S_ISDIR(status.st_mode);
}

void output_refuse_used_folder(void)
{
	DIR *folder = opendir(chosen_path);
	const struct dirent *entry;

	if (!folder && errno == ENOENT)
		return;
	if (!folder)
		die_cannot_create();
	while ((entry = readdir(folder)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			cli_die("%s is not empty: name a new folder, with a slash at its end",
				chosen_path);
	closedir(folder);
}

void output_folder_open(void)
{
	install_undo_handlers();
	if (mkdir(chosen_path, 0700) == 0)
		unfinished.has_made_folder = true;
	else if (errno != EEXIST)
		die_cannot_create();
}

int output_folder_create(const char *name)
{
	struct folder_entry *entry = xcalloc(1, sizeof(*entry));
	int fd;

	entry->previous = unfinished.entries;
	entry->path = xasprintf("%s/%s", chosen_path, name);
	fd = open(entry->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		cli_die("cannot create %s in %s: %s", name, chosen_path, strerror(errno));
	unfinished.entries = entry;
	return fd;
}

void output_folder_finish(int err, struct kmapx_error *error)
{
	struct folder_entry *entry = unfinished.entries;

	if (err) {
		kmapx_error_prefix(error, "%s", chosen_path);
		cli_fail(error);
	}
	unfinished.entries = NULL;
	unfinished.has_made_folder = false;
	while (entry) {
		struct folder_entry *previous = entry->previous;

		free(entry->path);
		free(entry);
		entry = previous;
	}
}

FILE *output_stream(const struct output *output)
{
	return xcheck_pointer(fdopen(fcntl(output->fd, F_DUPFD_CLOEXEC, 0), "w"));
}

void output_finish_stream(struct output *output, FILE *stream)
{
	bool has_failed = ferror(stream);
	struct kmapx_error error;
	int err = 0;

	if (fclose(stream) || has_failed)
		err = kmapx_fail_errno(&error, "cannot write");
	output_finish(output, err, &error);
}
