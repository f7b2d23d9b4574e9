// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bpfswap: loads the BPF program kxt_earlier, and after a second replaces it with kxt_later at the
 * same address. It logs that address in each one's time. Then it prints the address, and two times
 * on CLOCK_MONOTONIC between which kxt_later was made, and waits.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define TRIES_MAX 500
/* x86 packs programs into slots of this size, and fills the lowest that is free. */
#define SLOT_SIZE 64

static int load(const char *name, unsigned long long *address)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 42 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, name, "GPL", code,
			       sizeof(code) / sizeof(code[0]), NULL);
	struct bpf_prog_info info = { .nr_jited_ksyms = 1, .jited_ksyms = (uintptr_t)address };
	__u32 size = sizeof(info);

	*address = 0;
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		err(1, "bpf");
	if (!*address)
		errx(1, "set-up: %s has no code", name);
	return fd;
}

static void say(const char *tag, unsigned long long address)
{
	int fd = open("/dev/kmsg", O_WRONLY);

	if (fd < 0 || dprintf(fd, "<6>kxt-program %s at 0x%llx\n", tag, address) < 0)
		err(1, "/dev/kmsg");
	close(fd);
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(void)
{
	unsigned long long first_address, address = 0;
	int fd = load("kxt_earlier", &first_address);
	long long before_ns = 0, after_ns = 0;

	say("one", first_address);
	sleep(1);
	/* The kernel frees a program late, and starts each at a random place in its slot. */
	for (int tries = 0; address != first_address; tries++) {
		if (tries == TRIES_MAX)
			errx(1, "set-up: kxt_later never took the address of kxt_earlier");
		/* A try that has got a lower slot keeps it from the next. */
		if (!tries || address / SLOT_SIZE >= first_address / SLOT_SIZE)
			close(fd);
		usleep(50000);
		before_ns = now_ns();
		fd = load("kxt_later", &address);
		after_ns = now_ns();
	}
	say("two", address);
	printf("0x%llx %lld %lld\n", address, before_ns, after_ns);
	fflush(stdout);
	pause();
	return 0;
}
