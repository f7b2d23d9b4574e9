// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "cli.h"
#include "input.h"
#include "output.h"
#include "progress.h"

/* A recording is read twice, so one from a pipe goes to disk first. */
static int spool(int from, const char *path)
{
	static char buffer[128 * 1024];
	int fd = output_scratch();
	struct kmapx_error error;
	ssize_t got;

	while ((got = read(from, buffer, sizeof(buffer))) != 0) {
		if (got < 0)
			cli_die("cannot read %s: %s", path, strerror(errno));
		if (kmapx_write_all(fd, buffer, (size_t)got, &error))
			cli_die("a temporary copy of %s: %s", path, error.message);
	}
	close(from);
	return fd;
}

int input_open(const char *path)
{
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
					  open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		cli_die("cannot open %s: %s", path, strerror(errno));
	return lseek(fd, 0, SEEK_CUR) < 0 ? spool(fd, path) : fd;
}

void input_init(struct input *input, const char *path, int fd)
{
	struct kmapx_error error;

	if (kmapx_recording_init(&input->recording,
				 strcmp(path, "-") == 0 ? "standard input" : path, fd, &error))
		cli_fail(&error);
	input->recording.progress = progress_show;
	progress_begin("Reading");
	if (kmapx_survey_init(&input->survey, &input->recording, &error))
		cli_fail(&error);
}

void input_deinit(struct input *input)
{
	close(input->recording.fd);
	kmapx_survey_deinit(&input->survey);
	kmapx_recording_deinit(&input->recording);
}
