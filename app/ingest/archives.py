"""Compressed files and archives, unpacked as they are read and within the limits."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, Self, cast

from app.errors import Invalid, TooLarge
from app.ingest import limits
from app.ingest.streams import encoding_of
from app.ingest.types import BrokenFile

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
}
_DAMAGE = (
    *(EOFError, OSError, ValueError, OverflowError, MemoryError, NotImplementedError, struct.error),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_DAMAGED = "the compressed data is damaged or cut short"
_BUFFER_BYTES = 64 * 1024
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_NO_ARTICLES = re.compile(
    r"(?:^|/)(?:\.[^./]|__MACOSX/|~\$|(?:Thumbs\.db|desktop\.ini|(?:README|LICENSE|CHANGES)(?:\.txt|\.md)?)$)"
    r"|\.(?:jpe?g|png|gif|webp)$",
    re.I,
)

Member = tuple[str, BinaryIO]


class Allowance:
    """How much one upload may unpack to, over all its members and layers."""

    def __init__(self, upload: BinaryIO, size: int) -> None:
        self._upload = upload
        self._size = size
        self._packed = self._unpacked = 0
        self._members = limits.MAX_ARCHIVE_MEMBERS

    def expect(self, count: int) -> None:
        self._check(self._unpacked + count, self._size)

    def spend(self, count: int) -> None:
        # Against the part read so far, so that a bomb is known by its start.
        self._packed = max(self._packed, self._upload.tell())
        self._unpacked += count
        self._check(self._unpacked, self._packed)

    def _check(self, unpacked: int, packed: int) -> None:
        by_ratio = max(limits.UNPACKED_AT_ANY_RATIO, packed * limits.MAX_UNPACK_RATIO)
        if unpacked > min(by_ratio, limits.MAX_UNPACKED_BYTES):
            raise TooLarge(
                f"The file unpacks to more than the limit of {limits.size(limits.MAX_UNPACKED_BYTES)}, "
                f"or of {limits.MAX_UNPACK_RATIO} times its own size.",
                code="unpacked_too_large",
            )

    def add_members(self, count: int) -> None:
        self._members -= count
        if self._members < 0:
            message = f"The archive holds more files than the limit of {limits.MAX_ARCHIVE_MEMBERS:,}."
            raise TooLarge(message, code="too_many_members")


class _Unpacked(io.RawIOBase):
    """Charges each byte to the allowance once, however often it is read."""

    def __init__(self, start: Callable[[], Any], allowance: Allowance) -> None:
        self._start = start
        self._allowance = allowance
        self._stream: Any = None
        self._position = self._charged = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (self._position if whence == io.SEEK_CUR else 0)
        if target < self._position:
            self._stream, self._position = None, 0
        while self._position < target and self.read(min(target - self._position, limits.MB)):
            pass
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            if self._stream is None:
                self._stream = self._start()
            # read1, because read would lose the sound bytes before a break.
            data = self._stream.read1(len(buffer))
        except _DAMAGE:
            raise BrokenFile(_DAMAGED) from None
        buffer[: len(data)] = data
        self._position += len(data)
        if self._position > self._charged:
            self._allowance.spend(self._position - self._charged)
            self._charged = self._position
        return len(data)


def _unpacked(start: Callable[[], Any], allowance: Allowance) -> BinaryIO:
    return io.BufferedReader(_Unpacked(start, allowance), _BUFFER_BYTES)


def compression_of(head: bytes) -> str | None:
    return next((name for name, (magic, _) in _COMPRESSIONS.items() if re.match(magic, head)), None)


def decompress(file: BinaryIO, compression: str, allowance: Allowance) -> BinaryIO:
    def start() -> Any:
        file.seek(0)
        return _COMPRESSIONS[compression][1](file)

    return _unpacked(start, allowance)


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


class _BoundedReads:
    """zipfile reads an archive's whole index in one call, before its members can be counted."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, count: int = -1) -> bytes:
        if count > limits.MAX_ARCHIVE_INDEX_BYTES:
            limit = limits.size(limits.MAX_ARCHIVE_INDEX_BYTES)
            raise TooLarge(f"The archive's list of files is larger than the limit of {limit}.", code="too_many_members")
        return self._file.read(count)


class _BoundedTarHeader(tarfile.TarInfo):
    """tarfile reads a long name or a list of attributes whole."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        header = super().frombuf(buf, encoding, errors)
        if header.issparse() or (not header.isfile() and header.size > _BUFFER_BYTES):
            raise BrokenFile(_DAMAGED)
        return header


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[BinaryIO]:
    """A copy in which seeking is cheap. Seeking back in compressed data unpacks it again from the start."""
    with SpooledTemporaryFile(limits.MAX_LINE_BYTES) as copy:
        shutil.copyfileobj(stream, copy)
        yield cast(BinaryIO, copy)


@contextmanager
def open_zip(file: BinaryIO, allowance: Allowance, *, nested: bool) -> Iterator[zipfile.ZipFile]:
    file.seek(0)
    with _spooled(file) if nested else nullcontext(file) as seekable:
        try:
            archive = zipfile.ZipFile(cast(BinaryIO, _BoundedReads(seekable)))
        except _DAMAGE:
            raise BrokenFile(_DAMAGED) from None
        allowance.add_members(len(archive.filelist))
        allowance.expect(sum(member.file_size for member in archive.filelist))
        yield archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or {"mimetype", "content.xml"} <= names


def zip_members(archive: zipfile.ZipFile, allowance: Allowance) -> Iterator[Member]:
    # Japanese Windows writes names in cp932 and macOS in UTF-8, and neither says so.
    unflagged = (member.filename for member in archive.filelist if not member.flag_bits & _UTF8_NAME)
    encoding = encoding_of("\n".join(islice(unflagged, 1000)).encode("cp437", "replace")) or "cp932"
    for member in sorted(archive.filelist, key=lambda member: member.filename):
        name = member.filename
        if not member.flag_bits & _UTF8_NAME:
            name = name.encode("cp437", "replace").decode(encoding, "replace")
        if name.endswith("/") or _NO_ARTICLES.search(name):
            continue
        if member.flag_bits & _ENCRYPTED:
            raise Invalid("The zip file has a password. Unpack it, and send the files.", code="encrypted_file")
        # zipfile unpacks bzip2 and LZMA members with no bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            message = "The zip file is not packed with Deflate, the usual method. Unpack it, and send the files."
            raise Invalid(message, code="unreadable_file")
        yield name, _unpacked(partial(archive.open, member), allowance)


def tar_members(file: BinaryIO, allowance: Allowance) -> Iterator[Member]:
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r|", errors="replace", tarinfo=_BoundedTarHeader) as archive:
            for member in archive:
                allowance.add_members(1)
                if member.isfile() and not member.issparse() and not _NO_ARTICLES.search(member.name):
                    with _spooled(cast(BinaryIO, archive.extractfile(member))) as copy:
                        yield member.name.replace("\0", ""), copy
    except _DAMAGE:
        raise BrokenFile(_DAMAGED) from None
