"""Just enough of little-endian ELF64 to read sections and symbols."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

SYMBOL_TABLE = 2
LOCAL = 0


def c_string(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode()


@dataclass(frozen=True)
class Section:
    name_offset: int
    kind: int
    address: int
    link: int
    data: bytes


class Elf:
    def __init__(self, data: bytes) -> None:
        table, entry_size, count, self._names = struct.unpack_from("<Q10xHHH", data, 40)
        headers = (struct.unpack_from("<II8xQQQI", data, table + n * entry_size) for n in range(count))
        self._sections = [
            Section(name, kind, address, link, data[offset : offset + size])
            for name, kind, address, offset, size, link in headers
        ]

    def section(self, name: str) -> bytes:
        names = self._sections[self._names].data
        return b"".join(section.data for section in self._sections if c_string(names, section.name_offset) == name)

    def exported(self) -> Iterator[tuple[str, bytes]]:
        """The name and contents of each defined symbol that is not local."""
        for table in (section for section in self._sections if section.kind == SYMBOL_TABLE):
            for name, info, index, value, size in struct.iter_unpack("<IBxHQQ", table.data):
                if info >> 4 != LOCAL and 0 < index < len(self._sections):
                    home = self._sections[index]
                    start = value - home.address
                    yield c_string(self._sections[table.link].data, name), home.data[start : start + size]
