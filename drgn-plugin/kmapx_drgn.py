# SPDX-License-Identifier: GPL-2.0-or-later
"""A plugin that gives drgn a kernel and its modules where drgn finds no debug package.

It runs "kmapx-elf --drgn --tar" on the running kernel or on drgn's own dump. The files stay in
memory, so none is ever on a disk.

drgn imports this module for every program, so the imports that take time wait until they are used.
"""
from __future__ import annotations

import logging
import os
import stat
import weakref
from typing import BinaryIO, Sequence, Tuple

import drgn

# "make install" fills this in, since root's PATH may lack that folder.
BINDIR = "@BINDIR@"
FINDER_NAME = "kmapx"
# The names of the files in kmapx-elf's archive.
CORE_FILE = "vmlinux.drgn"
MODULE_SUFFIX = ".ko.drgn"

ELF_MAGIC = b"\x7fELF"
# An ELF header's e_type, and ET_CORE in each byte order.
ELF_TYPE = slice(16, 18)
ELF_CORE_TYPES = (b"\4\0", b"\0\4")
# makedumpfile's compressed and flattened formats.
KDUMP_MAGICS = (b"KDUMP   ", b"makedumpfile")

# A device and an inode.
FileId = Tuple[int, int]

logger = logging.getLogger("drgn")


class Failure(Exception):
    """Why there are no files for drgn, in one line."""


# The finder of each dump that is open, by the descriptor through which drgn reads that dump.
finders_by_fd: weakref.WeakValueDictionary[int, Finder] = weakref.WeakValueDictionary()


def fd_path(fd: int) -> str:
    return f"/proc/self/fd/{fd}"


def is_dump(fd: int) -> bool:
    try:
        mode = os.fstat(fd).st_mode
        # /proc/kcore looks like a dump too.
        if os.readlink(fd_path(fd)).endswith("/proc/kcore"):
            return False
        if not stat.S_ISREG(mode) and not stat.S_ISBLK(mode):
            return False
        header = os.pread(fd, ELF_TYPE.stop, 0)
    except OSError:
        return False
    if header.startswith(ELF_MAGIC):
        return header[ELF_TYPE] in ELF_CORE_TYPES
    return header.startswith(KDUMP_MAGICS)


def file_id(fd: int) -> FileId:
    status = os.fstat(fd)
    return status.st_dev, status.st_ino


def find_dump_fds(prog: drgn.Program) -> dict[int, FileId]:
    """Returns the descriptors through which drgn may be reading prog's dump, just opened.

    A path could lead to another file by now, and older releases of drgn don't tell it.
    """
    try:
        fds = [int(name) for name in os.listdir("/proc/self/fd")]
    except OSError:
        return {}
    fds = [fd for fd in fds if fd not in finders_by_fd and is_dump(fd)]
    path = getattr(prog, "core_dump_path", None)
    named = [fd for fd in fds if os.readlink(fd_path(fd)) == path]
    return {fd: file_id(fd) for fd in named or fds}


def only_dump(candidates: dict[int, FileId]) -> int:
    """Returns one of those descriptors, if all that are still open lead to the same file."""
    fds = [fd for fd, opened in candidates.items() if is_dump(fd) and file_id(fd) == opened]
    if not fds:
        raise Failure("cannot find the dump among the files in /proc/self/fd")
    if len({candidates[fd] for fd in fds}) > 1:
        raise Failure("cannot tell which open file is this dump: close the others first")
    return fds[0]


def run_kmapx_elf(dump_fd: int | None, archive: BinaryIO) -> None:
    """Writes the archive for that dump, or for the running kernel. Passes warnings on."""
    import subprocess

    program = os.path.join(BINDIR, "kmapx-elf")
    if not os.path.isabs(program) or not os.path.exists(program):
        program = "kmapx-elf"
    command = [program, "--drgn", "--tar"]
    passed_fds = []
    if dump_fd is not None:
        command += ["--from", fd_path(dump_fd)]
        passed_fds.append(dump_fd)
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=archive,
                                stderr=subprocess.PIPE, pass_fds=passed_fds)
    except OSError as error:
        raise Failure(f"cannot run {program}: {error.strerror}") from None

    messages = result.stderr.decode(errors="backslashreplace")
    if dump_fd is not None:
        messages = messages.replace(fd_path(dump_fd), "the dump")
    lines = messages.replace("kmapx-elf: ", "").splitlines()
    if result.returncode < 0:
        raise Failure(f"{program} was ended by signal {-result.returncode}")
    if result.returncode:
        raise Failure(" ".join(lines) or f"{program} failed with status {result.returncode}")
    for line in lines:
        logger.warning("kmapx: %s", line)


def read_files(dump_fd: int | None) -> dict[str, bytes]:
    """Returns the contents of each of kmapx-elf's files, by its name with the escapes undone."""
    import tarfile
    import urllib.parse

    files = {}
    with open(os.memfd_create("kmapx"), "w+b") as archive:
        run_kmapx_elf(dump_fd, archive)
        archive.seek(0)
        with tarfile.open(fileobj=archive, mode="r:") as tar:
            for member in tar:
                name = urllib.parse.unquote(os.path.basename(member.name), errors="surrogateescape")
                files[name] = os.pread(archive.fileno(), member.size, member.offset_data)
    return files


def give_file(module: drgn.Module, name: str, contents: bytes) -> None:
    fd = os.memfd_create(name)
    with open(fd, "wb", closefd=False) as file:
        file.write(contents)
    # drgn takes the descriptor over, and ignores a file with another build-id.
    module.try_file(name, fd=fd)


def current_loads() -> dict[str, int]:
    """Returns the inode of each module's folder in sysfs, which is new with every load."""
    try:
        with os.scandir("/sys/module") as entries:
            return {entry.name: entry.inode() for entry in entries}
    except OSError:
        return {}


class Finder:
    """drgn calls this with the modules that its own finders have found no files for."""

    def __init__(self, dump_fds: dict[int, FileId] | None) -> None:
        # None stands for the running kernel.
        self.dump_fds = dump_fds
        self.has_given_core = False
        # What the last run of kmapx-elf has written, less what drgn has been given.
        self.files: dict[str, bytes] = {}
        # current_loads(), from before that run.
        self.loads: dict[str, int] = {}

    def __call__(self, modules: Sequence[drgn.Module]) -> None:
        modules = [module for module in modules if module.wants_debug_file()]
        try:
            for module in modules:
                if isinstance(module, drgn.MainModule):
                    self.serve_core(module)
            # With a debug vmlinux, drgn is to work as if kmapx were not installed.
            if self.has_given_core:
                self.serve_modules([module for module in modules
                                    if isinstance(module, drgn.RelocatableModule)])
        except Failure as failure:
            logger.warning("kmapx: %s", failure)

    def make_files(self) -> None:
        if self.dump_fds is None:
            loads = current_loads()
            self.files = read_files(None)
            self.loads = loads
        else:
            self.files = read_files(only_dump(self.dump_fds))

    def serve_core(self, kernel: drgn.Module) -> None:
        self.make_files()
        give_file(kernel, CORE_FILE, self.files.pop(CORE_FILE))
        self.has_given_core = not kernel.wants_debug_file()

    def without_reloaded(self, modules: list[drgn.Module]) -> list[drgn.Module]:
        """A module's file fits one load. Drops the modules loaded since the files were made."""
        if self.dump_fds is not None:
            return modules
        loads = current_loads()
        return [module for module in modules
                if loads.get(module.name) == self.loads.get(module.name)]

    def serve_modules(self, modules: list[drgn.Module]) -> None:
        if len(self.without_reloaded(modules)) < len(modules):
            self.make_files()
            del self.files[CORE_FILE]
        for module in self.without_reloaded(modules):
            name = module.name + MODULE_SUFFIX
            if name in self.files:
                give_file(module, name, self.files.pop(name))


def drgn_prog_set(prog: drgn.Program) -> None:
    """drgn's hook for a program that has just been given its process, kernel or dump."""
    if not prog.flags & drgn.ProgramFlags.IS_LINUX_KERNEL:
        return
    # The plugin can be both installed and named in DRGN_PLUGINS.
    if FINDER_NAME in prog.registered_debug_info_finders():
        return

    if prog.flags & drgn.ProgramFlags.IS_LOCAL:
        finder = Finder(None)
    elif prog.flags & drgn.ProgramFlags.IS_LIVE:
        # This kernel runs elsewhere, where kmapx-elf can't read it.
        return
    else:
        dump_fds = find_dump_fds(prog)
        finder = Finder(dump_fds)
        if len(dump_fds) == 1:
            finders_by_fd[only_dump(dump_fds)] = finder
    prog.register_debug_info_finder(FINDER_NAME, finder, enable_index=-1)


# Other plugins may find a real debug package, so their finders go first. The default is 50.
setattr(drgn_prog_set, "drgn_priority", 90)
