// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells what a file is. Opens a recording, and reads it through once for its summary. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "input.h"
#include "output.h"
#include "util/stream.h"

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

enum kmapx_file_type input_file_type(const char *path)
{
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	enum kmapx_file_type type;
	struct stat file;

	/* Looking into a pipe would take its first bytes away, and so would one into trace_pipe. */
	if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size ||
	    kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, &ignored))
		return KMAPX_FILE_BINARY;
	type = stream.type;
	if (type == KMAPX_FILE_DUMP && stream.is_compressed)
		cli_die("%s is a dump that was compressed as a whole: unpack it first", path);
	kmapx_stream_close(&stream);
	return type;
}

/* A recording is read several times, so a compressed or piped one goes to disk first. */
int input_open(const char *path)
{
	struct kmapx_stream stream;
	struct kmapx_error error;
	int fd;

	/* A folder is opened unread, so that kmapx_recording_init() can say why it won't do. */
	if (kmapx_stream_open(&stream, path, is_folder(path) ? KMAPX_PLAIN : KMAPX_COMPRESSED,
			      &error))
		cli_fail(&error);
	if (stream.is_compressed || lseek(stream.fd, 0, SEEK_CUR) < 0) {
		fd = output_scratch();
		if (kmapx_stream_copy(&stream, fd, &error))
			cli_fail(&error);
	} else {
		fd = fcntl(stream.fd, F_DUPFD_CLOEXEC, 0);
	}
	kmapx_stream_close(&stream);
	return fd;
}

void input_init(struct input *input, const char *path, int fd)
{
	struct kmapx_error error;

	if (strcmp(path, "-") == 0)
		path = "standard input";
	if (kmapx_recording_init(&input->recording, path, fd, &error))
		cli_fail(&error);
	input->recording.progress = progress_show;
	progress_begin("Reading");
	if (kmapx_summary_init(&input->summary, &input->recording, &error))
		cli_fail(&error);
}

void input_deinit(struct input *input)
{
	close(input->recording.fd);
	kmapx_summary_deinit(&input->summary);
	kmapx_recording_deinit(&input->recording);
}
