# SPDX-License-Identifier: GPL-2.0-or-later
"""same_types.py VMLINUX FILE...

Holds the type of every variable in each FILE to the debug VMLINUX's, with drgn as the reader.
Standard input has lines "ADDRESS SIZE NAME". Prints "FILE VERDICT NAME" for each. The verdict is
same, missing, different, or flattened: one dimension where the truth has several, else the same.
"""
import os
import sys

import drgn
from drgn import TypeKind


def open_file(path):
    program = drgn.Program()
    program.extra_module(path, create=True).try_file(path)
    return program


def open_claims(path):
    """A section's name keeps drgn from a file with run-time addresses. Only types matter here."""
    copy = os.memfd_create("claims")
    with open(path, "rb") as file:
        os.write(copy, file.read().replace(b".gnu_debugaltlink", b".not_debugaltlink"))
    return open_file(f"/proc/self/fd/{copy}")


def plain(type_):
    while type_.kind == TypeKind.TYPEDEF:
        type_ = type_.type
    return type_


def is_same(claim, truth, depth=0):
    """A header may use another typedef than the definition, and leave out an array's length."""
    claim, truth = plain(claim), plain(truth)
    if claim.kind != truth.kind:
        return False
    if claim.kind == TypeKind.ARRAY:
        lengths_agree = not claim.length or claim.length == truth.length
        return lengths_agree and is_same(claim.type, truth.type, depth)
    if claim.kind == TypeKind.POINTER:
        return is_same(claim.type, truth.type, depth + 1)
    if claim.kind == TypeKind.FUNCTION:
        ours, theirs = ([t.type] + [p.type for p in t.parameters] for t in (claim, truth))
        return len(ours) == len(theirs) and all(is_same(*p, depth + 1) for p in zip(ours, theirs))
    if claim.kind in (TypeKind.STRUCT, TypeKind.UNION, TypeKind.ENUM):
        if claim.tag != truth.tag:
            return False
        if depth and not (claim.is_complete() and truth.is_complete()):
            return True
        return drgn.sizeof(claim) == drgn.sizeof(truth) and parts(claim) == parts(truth)
    if claim.kind == TypeKind.INT:
        return (claim.size, claim.is_signed) == (truth.size, truth.is_signed)
    return claim.kind == TypeKind.VOID or claim.size == truth.size


def fills(claim, truth, size):
    """drgn may know an array only as it was first declared, with no length. Its symbol has that."""
    claim, truth = plain(claim), plain(truth)
    if claim.kind != TypeKind.ARRAY or truth.kind != TypeKind.ARRAY or truth.is_complete():
        return False
    return is_same(claim.type, truth.type) and drgn.sizeof(claim) == size


def is_flattened(claim, truth):
    element = truth
    while plain(element).kind == TypeKind.ARRAY:
        element = plain(element).type
    return (plain(claim).kind == TypeKind.ARRAY and is_same(plain(claim).type, element)
            and claim.is_complete() and truth.is_complete()
            and drgn.sizeof(claim) == drgn.sizeof(truth))


def parts(type_):
    if type_.kind == TypeKind.ENUM:
        return [(name, value % 2**32) for name, value in type_.enumerators]
    return [(member.name, member.bit_offset) for member in type_.members]


def type_of(program, name):
    try:
        return program.variable(name).type_
    except LookupError:
        return None


def truth_of(address, size, name):
    """By name drgn may find another variable: one with a prefixed symbol, or one optimised away."""
    if not type_of(vmlinux, name):
        return None
    variable = vmlinux.variable(name)
    if variable.address_ is None:
        is_sized = variable.type_.is_complete()
        return variable.type_ if not is_sized or drgn.sizeof(variable) == int(size, 16) else None
    return variable.type_ if variable.address_ == int(address, 16) else None


vmlinux = open_file(sys.argv[1])
symbols = [line.split() for line in sys.stdin]
truths = {name: truth_of(address, size, name) for address, size, name in symbols}
sizes = {name: int(size, 16) for _, size, name in symbols}
for path in sys.argv[2:]:
    file = open_claims(path)
    for name, truth in truths.items():
        claim = type_of(file, name)
        if truth and not claim:
            print(path, "missing", name)
        elif truth and (is_same(claim, truth) or fills(claim, truth, sizes[name])):
            print(path, "same", name)
        elif truth:
            verdict = "flattened" if is_flattened(claim, truth) else "different"
            print(path, verdict, name, claim.type_name(), "/", truth.type_name())
