"""From a file's bytes to clean text, and from characters to names people can read."""

import codecs
import re
import unicodedata
from collections.abc import Iterable

MAX_TEXT_BYTES = 10 * 2**20
_BINARY = re.compile("[\x00-\x08]")
_INVISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}


class UnknownEncoding(ValueError):
    """The bytes may be text, but someone has to say in which encoding."""


def normalise(text: str) -> str:
    """One form for line ends, spaces and accents, whichever editor saved them."""
    unix = re.sub("\r+\n|[\r\x85\u2028\u2029]", "\n", text.replace("\ufeff", ""))
    return unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", unix))


def decode(data: bytes, encoding: str | None = None) -> str:
    """Read UTF-8, or UTF-16 with a BOM. Anything else must be named: guessing garbles accents."""
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError(f"The text is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("UTF-16" if marked else "UTF-8")
    advice = "A plain text file is needed. If this is one, choose the encoding it was saved in."
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        raise UnknownEncoding(
            f"The file is not {encoding} text (byte {error.start:,} is 0x{data[error.start]:02X}): "
            f"it is binary or in another encoding. {advice}"
        ) from None
    if _BINARY.search(text):
        raise UnknownEncoding(
            f"The file holds control bytes: it is binary, or UTF-16 without a BOM. {advice}"
        )
    return text


def glyph(character: str) -> str:
    """One visible symbol for any character."""
    return _INVISIBLE.get(character, character if character.isprintable() else "▯")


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
