import unicodedata

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gptcore import Corpus, Vocabulary
from gptcore.text import proposed_encoding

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
        (b"PK\x03\x04\0\0", "Word.*save it as plain text"),
        (rb"{\rtf1\ansi Hello}", "rich text.*save it as plain text"),
        (b"a" * 1000, "has 1"),
        (b"ab" * (5 * 2**20 + 1), "10 MB"),
        ("".join(map(chr, range(0x4E00, 0x4E00 + 5001))).encode(), "5,000.*5,001"),
    ],
    ids=["empty", "blank", "png", "docx", "rtf", "one character", "too long", "too varied"],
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


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "cp1252"),
        ("“It’s late,” she said – and left… " * 30, "cp1252"),
        ("A canção não é tão fácil, coração. Você está lá à noite. " * 30, "cp1252"),
        ("Zażółć gęślą jaźń, powiedział człowiek w mieście. " * 30, "cp1250"),
        ("Все счастливые семьи похожи друг на друга. " * 30, "cp1251"),
        ("吾輩は猫である。名前はまだ無い。どこで生れたか見当がつかぬ。" * 30, "cp932"),
    ],
    ids=["French", "Word's English", "Portuguese", "Polish", "Russian", "Japanese"],
)
def test_the_proposed_encoding_reads_the_text(text, encoding):
    data = text.encode(encoding)
    assert data.decode(proposed_encoding(data)) == text


@pytest.mark.parametrize("merges", [0, 5])
@pytest.mark.parametrize(("known", "typed"), [("It's-", "It’s—"), ("“It’s”", "\"It's”")])
def test_curly_and_straight_marks_stand_in_for_each_other(known, typed, merges):
    vocabulary = Corpus.from_text(known * 50).in_pieces(merges).vocabulary
    assert vocabulary.knows(typed)
    assert vocabulary.decode(vocabulary.encode(typed))[1:] == known[1:]
    assert len(Corpus.from_text(typed).in_vocabulary(Vocabulary(vocabulary.characters))) == len(
        typed
    )


def test_a_text_that_has_both_marks_keeps_them_apart():
    assert Vocabulary("'’").encode("’'").tolist() == [1, 0]
