import unicodedata
from itertools import product

from labeling.messages import plain_text


def test_plain_text_is_the_same_whichever_way_it_is_made():
    """Its hashes are stored, so it can never change."""
    texts = [f"{char}A{char}{char}b {char}" for char in map(chr, range(256))]
    texts += map("".join, product("aB \n", repeat=7))
    expected = [" ".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in texts]
    assert [plain_text(text) for text in texts] == expected
