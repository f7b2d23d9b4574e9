// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One write of this boot's file. A child does it, so that in between "kmapx keep" is only a small
 * process that sleeps. The child exits on failure.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "crash/full_file.h"
#include "keep.h"
#include "output.h"
#include "source.h"

/* Only the holder of the folder's lock uses this name, so what it finds there is its own. */
#define TEMPORARY_NAME ".kmapx-keep-unfinished"

/* Returns the running kernel with this whole boot's history, and opens its @debug info. */
static struct kmapx_snapshot *load_with_history(const struct keep_job *job,
						struct kmapx_debuginfo *debug)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_ALL_TABLES, .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *snap;
	struct kmapx_error error;
	int err;

	if (kmapx_debuginfo_open(debug, &request, &KMAPX_FULL_FILE_PARTS, &error))
		cli_fail(&error);
	snap = kmapx_snapshot_ref(debug->snap);
	/* kmapx may have gone just now. The file is better as it is than with guesses. */
	cli_report_missing(snap->no_module_tables, "tables", true);
	cli_report_missing(snap->no_history, "history", true);
	/* Only a damaged file is given up. Any other may yet be read, and has history to lose. */
	err = boot_continue_history(&snap, job->folder, &job->observed);
	if (err && err != -EINVAL)
		exit(EXIT_FAILURE);
	return snap;
}

/* Makes the file in memory, and returns its bytes to munmap(). */
static void *build_file(const struct keep_job *job, size_t *size)
{
	struct kmapx_debuginfo debug;
	struct kmapx_snapshot *snap = load_with_history(job, &debug);
	int fd = memfd_create("kmapx", MFD_CLOEXEC);
	struct kmapx_error error;
	void *bytes;

	if (fd < 0)
		cli_die("cannot make a file in memory: %s", strerror(errno));
	if (kmapx_full_file_write(snap, &debug, !job->is_last, fd, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(snap);
	kmapx_debuginfo_close(&debug);
	*size = (size_t)lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED, fd, 0);
	if (bytes == MAP_FAILED)
		die_out_of_memory();
	close(fd);
	return bytes;
}

static void write_file(const struct keep_job *job, uint64_t *sent)
{
	size_t size;
	void *bytes = build_file(job, &size);
	struct kmapx_kept_file *file;
	struct kmapx_error error;
	struct kmapx_kept kept;
	struct output output;
	int err;

	if (kmapx_kept_init(&kept, job->folder, &error))
		cli_fail(&error);
	file = kmapx_kept_add(&kept, job->folder, &job->boot);
	if (file->number > KMAPX_KEPT_NUMBER_MAX)
		cli_die("%s has no number left for this boot: rename its last file", job->folder);
	file->size = size;
	/*
	 * Old files go first, since a full disk may have no room until then. One that can't be
	 * removed is no reason to do without the new file.
	 */
	if (kmapx_kept_prune(&kept, &job->boot, job->boots_max, job->size_max, &error))
		cli_report(&error);

	output_choose(file->path);
	output_open_durable(&output, TEMPORARY_NAME);
	err = kmapx_write_all(output.fd, bytes, size, &error);
	/* A partial file doesn't count, because it is removed before it is synced. */
	if (!err)
		*sent = size;
	output_finish(&output, err, &error);
	kmapx_kept_deinit(&kept);
	munmap(bytes, size);
}

static bool write_in_child(const struct keep_job *job, uint64_t *sent)
{
	pid_t child = fork();
	int status;

	/* The child keeps the stop signals blocked, and so finishes. */
	if (!child) {
		write_file(job, sent);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) != child) {
		cli_warn("cannot run a process to write the file: %s", strerror(errno));
		return false;
	}
	if (WIFSIGNALED(status))
		cli_warn("the process that writes the file has died: %s",
			 strsignal(WTERMSIG(status)));
	return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

bool keep_write(const struct keep_job *job, uint64_t *size)
{
	/* The child leaves the size here, even if it fails afterwards. */
	uint64_t *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool is_written;

	if (shared == MAP_FAILED)
		die_out_of_memory();
	is_written = write_in_child(job, shared);
	*size = *shared;
	munmap(shared, sizeof(*shared));
	return is_written;
}
