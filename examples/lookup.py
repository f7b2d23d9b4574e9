#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Names addresses as lookup.c does, through ctypes.

./lookup.py saved.kmapx 0xffffffff81234567...
"""

import ctypes
import os
import sys
from ctypes import POINTER, byref, c_bool, c_char, c_char_p, c_int, c_uint64, c_void_p


class Error(ctypes.Structure):
    """struct kmapx_error"""

    _fields_ = [("cause", c_int), ("message", c_char * 1024)]


class Symbol(ctypes.Structure):
    """struct kmapx_symbol"""

    _fields_ = [
        ("address", c_uint64),
        ("size", c_uint64),
        ("name", c_char_p),
        ("owner", c_void_p),
        ("kind", c_char_p),
        ("basis", c_char_p),
        ("entry", c_void_p),
        ("type", c_char),
        ("is_exact", c_bool),
    ]


lib = ctypes.CDLL("libkmapx.so.1")
lib.kmapx_open.argtypes = [c_char_p, c_void_p, POINTER(c_void_p), POINTER(Error)]
lib.kmapx_close.argtypes = [c_void_p]
lib.kmapx_latest.argtypes = [c_void_p]
lib.kmapx_latest.restype = c_void_p
lib.kmapx_snapshot_unref.argtypes = [c_void_p]
lib.kmapx_lookup.argtypes = [c_void_p, c_uint64, POINTER(Symbol)]
lib.kmapx_lookup.restype = c_bool
lib.kmapx_owner_name.argtypes = [c_void_p]
lib.kmapx_owner_name.restype = c_char_p


def text(name: bytes) -> str:
    """A name may hold any bytes, so escape those that a terminal can't show."""
    return "".join(chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in name)


def look_up(snapshot: int, address: int) -> bool:
    """Prints what lies at the address, and returns whether anything does."""
    symbol = Symbol()
    if not lib.kmapx_lookup(snapshot, address, byref(symbol)):
        print(f"{address:#x} unknown")
        return False
    place = f"{text(symbol.name)}+{address - symbol.address:#x}/{symbol.size:#x}"
    owner = text(lib.kmapx_owner_name(symbol.owner))
    print(f"{address:#x} {place} {owner} {text(symbol.basis)}")
    return True


def main(arguments: list[str]) -> int:
    try:
        addresses = [int(word, 16) for word in arguments[1:]]
    except ValueError:
        addresses = []
    if not addresses:
        print("Usage: lookup.py FILE|--live ADDRESS...", file=sys.stderr)
        return 2
    path = None if arguments[0] == "--live" else os.fsencode(arguments[0])
    source, error = c_void_p(), Error()
    if lib.kmapx_open(path, None, byref(source), byref(error)):
        print(text(error.message), file=sys.stderr)
        return 1
    snapshot = lib.kmapx_latest(source)
    found = [look_up(snapshot, address) for address in addresses]
    lib.kmapx_snapshot_unref(snapshot)
    lib.kmapx_close(source)
    return 0 if all(found) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
