"""Conversations whose words can be recognised in any file: each question, reply and name is a word of its own."""

import re
from io import BytesIO
from zipfile import ZipFile

QUESTION, REPLY, NAME = (re.compile(each, re.IGNORECASE) for each in (r"ask\d+x", r"say\d+x", r"zor[a-j]+ko"))
BIRTHDAY, REWORDED_BIRTHDAY = "4 March 1961", "03/04/1961"
GREETING = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello, how can I help?"}]


def name_for(number):
    return f"Zor{''.join(chr(ord('a') + int(digit)) for digit in str(number))}ko"


def found(pattern, text):
    return [word.lower() for word in pattern.findall(str(text))]


def words_in(text):
    return {word for pattern in (QUESTION, REPLY, NAME) for word in found(pattern, text)}


def questions_in(messages):
    return tuple(word for each in messages if each["role"] == "user" for word in found(QUESTION, each["content"]))


def exchange_at(messages, turn):
    """What makes two replies copies: the questions before them, whether a greeting led up to those, and their words."""
    greeted = messages[0]["content"].lower() == "hello"
    return greeted, questions_in(messages[:turn]), tuple(found(REPLY, messages[turn]["content"]))


def exchanges_in(messages):
    return [exchange_at(messages, turn) for turn, each in enumerate(messages) if each["role"] == "assistant"]


def text_of(path):
    data = path.read_bytes()
    if path.suffix == ".xlsx":
        with ZipFile(BytesIO(data)) as book:
            data = b"".join(map(book.read, book.namelist()))
    return data.decode(errors="replace")
