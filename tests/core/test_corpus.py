import unicodedata

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gptcore import Corpus, Vocabulary

TEXT = "Où est le café ?\nDéjà fermé, hélas.\n" * 30


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_files_as_people_save_them(encoding, line_end, form, tmp_path):
    mark = "\ufeff" * encoding.startswith("utf-16")
    saved = mark + unicodedata.normalize(form, TEXT).replace("\n", line_end).replace(" ?", "\xa0?")
    (path := tmp_path / "text.txt").write_bytes(saved.encode(encoding))
    corpus = Corpus.from_file(path)
    assert corpus.decode(corpus.ids) == TEXT
    assert corpus.fingerprint == Corpus.from_text(TEXT).fingerprint


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16-le"])
def test_other_encodings_are_named_not_guessed(encoding):
    with pytest.raises(ValueError, match="choose the encoding"):
        Corpus.from_bytes(TEXT.encode(encoding), "text")
    corpus = Corpus.from_bytes(TEXT.encode(encoding), "text", encoding)
    assert corpus.decode(corpus.ids) == TEXT


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (b"PK\x03\x04\0\0", "binary"),
        (b"a" * 1000, "has 1"),
        (b"ab" * (5 * 2**20 + 1), "10 MB"),
        ("".join(map(chr, range(0x4E00, 0x4E00 + 5001))).encode(), "5,000.*5,001"),
    ],
    ids=["empty", "blank", "png", "zip", "one character", "too long", "too varied"],
)
def test_unusable_files(data, message):
    with pytest.raises(ValueError, match=message):
        Corpus.from_bytes(data, "text")


@given(st.integers(1, 128))
def test_the_length_asked_for_is_exactly_enough(context):
    needed = 10 * (context + 1) + 1
    x, y = Corpus.from_text(("abc" * 500)[:needed]).batch("val", 2, context)
    assert torch.equal(x[:, 1:], y[:, :-1])
    with pytest.raises(ValueError, match=f"at least {needed:,}"):
        Corpus.from_text(("abc" * 500)[: needed - 1]).batch("train", 2, context)


@pytest.mark.parametrize(
    ("text", "named"), [("café", "“é”"), ("Act 1", "“1”"), ("a\tb", r"U\+0009")]
)
def test_unknown_characters_are_named(corpus, text, named):
    with pytest.raises(ValueError, match=named):
        corpus.encode(text)


def test_a_text_in_another_vocabulary():
    converted = Corpus.from_text("a cab!").in_vocabulary(Vocabulary("cba"))
    assert converted.ids.tolist() == [2, 0, 2, 1]
