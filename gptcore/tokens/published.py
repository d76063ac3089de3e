"""A published tokenizer, with its pieces as text that can be read."""

import hashlib
import re
from collections import Counter
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor

from gptcore.tokens.base import Ids, Tokens

# A byte-level tokenizer writes each byte as a letter: itself if that prints, or one from U+0100 on.
_PRINTING = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTING}
_BYTES |= {chr(256 + n): byte for n, byte in enumerate(sorted({*range(256)} - {*_PRINTING}))}
_STRAY = re.compile("[\udc80-\udcff]+")  # bytes that are no character, as Python escapes them


def _readable(text: str) -> str:
    def in_hex(stray: re.Match[str]) -> str:
        return f"‹{stray[0].encode(errors='surrogateescape').hex(' ').upper().replace(' ', '·')}›"

    return _STRAY.sub(in_hex, text)


class PublishedTokens(Tokens):
    def __init__(self, file: Path, size: int = 0) -> None:
        """`size` is the model's, which may have more rows than the tokenizer has tokens."""
        from tokenizers import Tokenizer, decoders

        text = file.read_text("utf-8")
        self._tokenizer, self._digest = (
            Tokenizer.from_str(text),
            hashlib.sha256(text.encode()).hexdigest(),
        )
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._is_bytes = isinstance(self._tokenizer.decoder, decoders.ByteLevel)
        self._size = size or self._tokenizer.get_vocab_size()

    @property
    def identity(self) -> str:
        return self._digest

    def __len__(self) -> int:
        return self._size

    def _bytes(self, index: int) -> bytes:
        token = self._tokenizer.id_to_token(index) or f"‹{index}›"
        if self._is_bytes and all(letter in _BYTES for letter in token):
            return bytes(map(_BYTES.__getitem__, token))
        if re.fullmatch("<0x[0-9A-F]{2}>", token):
            return bytes.fromhex(token[3:5])
        return token.replace("▁", " ").encode()

    def __getitem__(self, index: int) -> str:
        return _readable(self._bytes(index).decode(errors="surrogateescape"))

    def encode(self, text: str) -> Tensor:
        return torch.tensor(self._tokenizer.encode(text).ids, dtype=torch.long)

    def decode(self, ids: Ids) -> str:
        """Bytes that make no whole character are shown in hexadecimal."""
        data = b"".join(map(self._bytes, self._listed(ids)))
        return _readable(data.decode(errors="surrogateescape"))

    def pieces(self, ids: Ids) -> list[str]:
        """A character that spans tokens is shown in each of them: 🙂[1/2], 🙂[2/2]."""
        parts = [self._bytes(index) for index in self._listed(ids)]
        owners = [token for token, part in enumerate(parts) for _ in part]
        text = b"".join(parts).decode(errors="surrogateescape")
        sizes = [len(character.encode(errors="surrogateescape")) for character in text]
        labels = [""] * len(parts)
        for character, size, end in zip(text, sizes, accumulate(sizes), strict=True):
            sharing = Counter(owners[end - size : end])
            for place, token in enumerate(sharing, 1):
                labels[token] += character + f"[{place}/{len(sharing)}]" * (len(sharing) > 1)
        return [_readable(label) for label in labels]
