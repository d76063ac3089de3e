"""From a file's bytes to clean text, and from characters to names people can read."""

import codecs
import re
import unicodedata
from collections.abc import Iterable
from typing import SupportsFloat

MAX_TEXT_BYTES = 10 * 2**20
ISOLATES = "\u2067\u2069"  # what lies between them runs from right to left, on its own
_BINARY = re.compile("[\x00-\x08]")
_INVISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}
_DOCUMENTS = {
    b"PK\x03\x04": "a binary Word or OpenDocument file, or a zip archive",
    b"\xd0\xcf\x11\xe0": "a binary Word file",
    b"{\\rtf": "rich text, full of formatting codes",
    b"%PDF-": "a PDF",
}
ENCODINGS = {
    "cp1252": "Western European (Windows-1252, Latin-1)",
    "mac_roman": "Western European (Mac Roman)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "utf_16_le": "UTF-16 little-endian, no BOM",
    "utf_16_be": "UTF-16 big-endian, no BOM",
    "utf_32": "UTF-32",
}
_RARE = ("mac_roman", "koi8_r")  # never proposed: they would win from the usual ones by chance


class UnknownEncoding(ValueError):
    """The bytes may be text, but someone has to say in which encoding."""


def normalise(text: str) -> str:
    """One form for line ends, spaces and accents, whichever editor saved them."""
    unix = re.sub("\r+\n|[\r\x85\u2028\u2029]", "\n", text.replace("\ufeff", ""))
    return unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", unix))


def decode(data: bytes, encoding: str | None = None) -> str:
    """Read UTF-8, or UTF-16 with a BOM. Anything else must be named: guessing garbles accents."""
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError(
            f"The text is larger than the limit of {MAX_TEXT_BYTES >> 20} MB "
            f"({MAX_TEXT_BYTES:,} bytes)."
        )
    for start, kind in _DOCUMENTS.items():
        if data.startswith(start):
            raise ValueError(f"This is {kind}. Open it, and save it as plain text (.txt).")
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("UTF-16" if marked else "UTF-8")
    try:
        if not _BINARY.search(text := data.decode(encoding)):
            return text
    except LookupError:
        raise ValueError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeDecodeError:
        pass
    raise UnknownEncoding(
        f"The file is not {encoding} text: it is binary or in another encoding. "
        "A plain text file is needed. If this is one, choose the encoding it was saved in."
    )


def proposed_encoding(data: bytes) -> str | None:
    """A guess, for someone to confirm by reading the text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=[name for name in ENCODINGS if name not in _RARE])
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return "cp1252" if "cp1252" in fitting else next(iter(fitting), None)  # by far the commonest


def glyph(character: str) -> str:
    """One visible symbol for any character."""
    return _INVISIBLE.get(character, character if character.isprintable() else "▯")


def isolated(text: str) -> str:
    """Hebrew or Arabic must not turn the arrows and numbers around it."""
    is_leftward = not text.isascii() and {"R", "AL"} & set(map(unicodedata.bidirectional, text))
    return text.strip(ISOLATES).join(ISOLATES) if is_leftward else text


def visible(text: Iterable[str]) -> str:
    return "".join(map(glyph, "".join(text)))


def symbols_of(pieces: Iterable[str]) -> list[str]:
    """One label for each character of a string, or each token of a list."""
    return [visible(piece) for piece in pieces]


def shortened(text: str, most: int = 32) -> str:
    return text if len(text) <= most else "…" + text[-most:]


def name_characters(characters: Iterable[str], most: int = 12) -> str:
    names = [f"“{c}”" if c.isprintable() else f"U+{ord(c):04X}" for c in characters]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def magnitude(amount: SupportsFloat) -> str:
    """To two or three digits, with an exponent only where a decimal would be long."""
    number = float(amount)
    return f"{number:.3g}" if number == 0 or 0.1 <= abs(number) < 1000 else f"{number:.1e}"
