import io

import pytest

from pellucid.errors import PellucidError
from pellucid.reading.text import decoded, find_encoding


def read(content, encoding=None):
    stream = io.BytesIO(content)
    with decoded(stream, find_encoding(stream, encoding)) as text:
        return text.read()


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("España", "cp1252"), ("Köln", "cp1252"), ("Москва", "cp1251"), ("東京", "utf-8-sig"), ("Łódź", "utf-16")],
)
def test_the_encoding_of_a_tiny_file_is_found(word, encoding):
    text = f"id,place\r\n1,{word}\r\n"
    assert read(text.encode(encoding)) == text


def test_a_named_encoding_is_obeyed():
    assert read("Łódź".encode("cp1250"), "cp1250") == "Łódź"


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "not all utf-8 text"), ("klingon", "not a known")])
def test_a_wrong_encoding_is_refused(encoding, message):
    with pytest.raises(PellucidError, match=message):
        read(b"K\xf6ln", encoding)
