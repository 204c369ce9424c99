"""Files as people save them."""

import gzip
import io
import json
from datetime import UTC, datetime

import pytest

from labeling.formats import limits
from labeling.formats.containers import Layout, open_container, text
from labeling.formats.records import FileError
from rubrics.schema import textyaml
from tests.labeling.formats.files import jsonl, problems, reading, records, texts, xlsx

MAPPING = "{id: id, messages: [{role: user, text: text}], time: sent, scores: {risk: risk}, final: {verdict: label}}"
CLEAN = 'id,text,sent,risk,label\n007," Café; £5, “ok” ",2026-12-25,0.5,allow\n07,NA,2026-03-04,0.25,block\n'
ROWS = [
    {"id": "007", "text": " Café; £5, “ok” ", "sent": "2026-12-25", "risk": 0.5, "label": "allow"},
    {"id": "07", "text": "NA", "sent": "2026-03-04", "risk": 0.25, "label": "block"},
]


def parquet(rows):
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer := io.BytesIO())
    return buffer.getvalue()


VARIANTS = {
    "clean": lambda: CLEAN,
    "byte-order mark": lambda: CLEAN.encode("utf-8-sig"),
    "utf-16": lambda: CLEAN.encode("utf-16"),
    "utf-16 with no mark": lambda: CLEAN.encode("utf-16-be"),
    "cp1252": lambda: CLEAN.encode("cp1252"),
    "crlf": lambda: CLEAN.replace("\n", "\r\n"),
    "cr": lambda: CLEAN.replace("\n", "\r"),
    "title": lambda: "Flags for March,,,,\nExported by,Ana,,,\n\n" + CLEAN,
    "empty rows": lambda: CLEAN.replace("\n", "\n\n,,,,\n"),
    "header spelling": lambda: CLEAN.replace("id,text,sent", " ID , Text,SENT "),
    "label spelling": lambda: CLEAN.replace("allow", " Let it THROUGH").replace("block", "Block "),
    "semicolons": lambda: (
        'sep=;\nid;text;sent;risk;label\n007;" Café; £5, “ok” ";25.12.2026;0,5;allow\n07;NA;4.3.2026;0,25;block'
    ),
    "tabs": lambda: (
        "id\ttext\tsent\trisk\tlabel\n007\t Café; £5, “ok” \t12/25/26\t50%\tallow\n07\tNA\t3/4/26\t25 %\tblock"
    ),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "jsonl": lambda: jsonl(*ROWS),
    "gzipped jsonl": lambda: gzip.compress(jsonl(*ROWS).encode("utf-8-sig")),
    "json": lambda: json.dumps(ROWS, indent=2),
    "wrapped json": lambda: json.dumps({"exported": "today", "data": ROWS}),
    "xlsx": lambda: xlsx(["Flags for March"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)),
    "parquet": lambda: parquet(ROWS),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_gives_the_same_items_however_it_was_saved(tmp_path, variant):
    found = records(tmp_path, VARIANTS[variant](), MAPPING)
    assert [(each.source_id, texts(each), each.time, each.scores, each.final) for each in found] == [
        ("007", [" Café; £5, “ok” "], datetime(2026, 12, 25, tzinfo=UTC), {"risk": 0.5}, {"verdict": "allow"}),
        ("07", ["NA"], datetime(2026, 3, 4, tzinfo=UTC), {"risk": 0.25}, {"verdict": "block"}),
    ]


def test_ids_stay_exact_text_also_beside_an_empty_cell(tmp_path):
    table = "id,text\n007,a\n07,b\n,c\n9007199254740993,d\n"
    assert [each.source_id for each in records(tmp_path, table)] == ["007", "07", "", "9007199254740993"]
    lines = jsonl({"id": 9007199254740993, "text": "a"}, {"id": 10**25 + 1, "text": "b"})
    assert [each.source_id for each in records(tmp_path, lines)] == ["9007199254740993", str(10**25 + 1)]


def test_words_for_nothing_stay_text(tmp_path):
    words = ["NA", "None", "null", "N/A", "1.50", "TRUE", "[1, 2]"]
    table = "text\n" + "".join(f'"{word}"\n' for word in words)
    assert [texts(each)[0] for each in records(tmp_path, table)] == words


@pytest.mark.parametrize(
    "content",
    ["text\na\0b\n", jsonl({"text": "a\0b"}, {"text": "c"}), jsonl({"text": "a\ud800b"}), '[{"text": "a\\udfffb"}]'],
)
def test_nul_and_lone_surrogates_become_the_replacement_character(tmp_path, content):
    assert texts(records(tmp_path, content)[0]) == ["a\ufffdb"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-04T14:30:00Z",
        "2026-03-04 15:30+01:00",
        "4 March 2026 2:30 PM",
        "Mar 4, 2026 14:30 UTC",
        "2026/03/04 14:30",
        "1772634600",
        "1772634600000",
        "46085.6041666667",
        "04.03.2026 16:30 UTC+2",
    ],
)
def test_a_time_may_be_spelt_in_many_ways(tmp_path, spelling):
    assert records(tmp_path, f'text,time\nhi,"{spelling}"\n')[0].time == datetime(2026, 3, 4, 14, 30, tzinfo=UTC)


def test_an_ambiguous_date_is_settled_by_its_column_or_by_a_setting(tmp_path):
    table = "text,time\na,03/04/2026\n"
    with pytest.raises(FileError, match="Set dates to day_first or month_first") as raised:
        records(tmp_path, table)
    assert (raised.value.line, raised.value.setting) == (2, "dates")
    assert records(tmp_path, table, "dates: month_first")[0].time.month == 3
    assert records(tmp_path, table + "b,13/04/2026\n")[0].time.month == 4


def test_an_ambiguous_number_is_settled_by_its_column_or_by_a_setting(tmp_path):
    table = "text;sample_weight\na;1,250\n"
    with pytest.raises(FileError, match="Set decimal to comma or point"):
        records(tmp_path, table)
    assert records(tmp_path, table, "decimal: point")[0].weight == 1250
    assert records(tmp_path, table + "b;2,5\n")[0].weight == 1.25


def test_a_time_with_no_zone_is_in_the_zone_that_is_set(tmp_path):
    record = records(tmp_path, "text,time\na,2026-07-01 12:00\n", "timezone: Europe/London")[0]
    assert record.time == datetime(2026, 7, 1, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    "table",
    [
        'id, text, site\n1,"a, b", north\n2, c,\n',
        '"id", "text", "site"\n"1", "a, b", "north"\n"2", "c", ""\n',
        'Flags in March,,\nid, text, site\n1, "a, b", north\n2, c, \n',
        "id; text; site\n1; a, b; north\n2; c;\n",
        'id, text, site\n1,  "a, b",  north\n2,  c,  \n',
    ],
)
def test_a_space_after_each_delimiter_is_dropped(tmp_path, table):
    found = records(tmp_path, table)
    assert [(texts(each), each.metadata) for each in found] == [(["a, b"], {"site": "north"}), (["c"], {})]


def test_a_space_is_kept_unless_header_and_rows_both_have_them(tmp_path):
    assert [texts(each) for each in records(tmp_path, "id, text\n1, a\n2,c\n")] == [[" a"], ["c"]]
    assert texts(records(tmp_path, "id,text\n" + "1, a\n" * 9)[0]) == [" a"]
    assert [texts(each) for each in records(tmp_path, 'id, text\n1, "a, b"\n2, c\n')] == [["a, b"], ["c"]]
    assert [texts(each) for each in records(tmp_path, "id,text\n1, a\n2, c\n")] == [[" a"], [" c"]]


def test_a_category_is_one_whatever_its_case_or_unicode_form(tmp_path):
    found = records(tmp_path, "text,category,final.verdict\na,Café,ａｌｌｏｗ\nb,CAFE\u0301 ,Block.\n")
    assert [(each.category, each.final["verdict"]) for each in found] == [("Café", "allow"), ("Café", "block")]


def test_a_tsv_cell_may_begin_with_a_quotation_mark(tmp_path):
    assert texts(records(tmp_path, 'id\ttext\n1\t"Hi" she said\n')[0]) == ['"Hi" she said']


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("Сколько таблеток можно принять", "cp1251"), ("Как ты?", "cp1251"), ("Ναι", "cp1253"), ("请问这个药", "gbk")],
)
@pytest.mark.parametrize("rows_above", [0, 300])
def test_another_alphabet_is_refused_until_its_encoding_is_set(tmp_path, words, encoding, rows_above):
    content = ("text\n" + "plain\n" * rows_above + f"{words}\n").encode(encoding)
    with pytest.raises(FileError, match=r"'text' looks garbled.*set encoding") as raised:
        records(tmp_path, content)
    assert (raised.value.line, raised.value.setting) == (rows_above + 2, "encoding")
    assert texts(records(tmp_path, content, f"encoding: {encoding}")[-1]) == [words]


def test_another_alphabet_that_is_mostly_valid_utf8_by_chance_is_a_bad_record(tmp_path):
    assert problems(tmp_path, "text\n我可以吃几片药\n".encode("gbk")) == [(2, text.UNDECODABLE)]


def test_headings_in_another_alphabet_are_refused_for_that_cause(tmp_path):
    with pytest.raises(FileError, match="set encoding"):
        reading(tmp_path, "Вопрос;Оценка\na;1\n".encode("cp1251"))


@pytest.mark.parametrize("words", ["café", "€20", "5 × 3", "I’m", "Dzień dobry", "Сколько", "🙂"])
@pytest.mark.parametrize("broken", [b"bad \xff\n", b"caf\xc3\n", b"cut \xe2\x80"])
def test_one_broken_byte_rejects_its_record_and_garbles_no_other(tmp_path, words, broken):
    good, bad = reading(tmp_path, f"text\n{words}\n".encode() + broken)
    assert texts(good) == [words]
    assert (bad.line, bad.cause) == (3, text.UNDECODABLE)


def test_text_that_was_garbled_before_it_was_saved_is_kept_with_a_warning(tmp_path):
    opened = reading(tmp_path, xlsx(["text", "site"], ["a piÃ±ata", "Genève"]))
    assert [texts(each) for each in opened] == [["a piÃ±ata"]]
    assert opened.warnings[0].startswith("Text in 'text' looks garbled")


def test_a_problem_names_the_line_on_which_its_record_begins(tmp_path):
    assert problems(tmp_path, 'id,text\n1,"two\nlines"\n2\n3,a,b\n4,"open\n5,e\n') == [
        (4, "the row has 1 cell, but the header has 2"),
        (5, "the row has 3 cells, but the header has 2"),
        (6, "a quotation mark opens a cell that is never closed"),
    ]
    assert [line for line, _ in problems(tmp_path, '{"text": \n{"text": "a"}\n\n7\n')] == [1, 4]
    assert problems(tmp_path, '[\n{"text": "a"},\n{"text": ""}\n]') == [(3, "there is no text in 'text'")]


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_a_json_array_loses_nothing_where_its_chunks_meet(tmp_path, monkeypatch, chunk):
    rows = [{"id": 1000.5 + number, "text": f'"é🙂" {number}', "scores": {"s": float("nan")}} for number in range(30)]
    opened = reading(tmp_path, json.dumps({"count": 12345.75, "items": rows}, indent=1))
    monkeypatch.setattr(text, "CHUNK", chunk)
    assert [(each.source_id, texts(each)[0]) for each in opened] == [(str(row["id"]), row["text"]) for row in rows]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"id,text\n", "a header but no records"),
        (b"%PDF-1.7", "this is a PDF"),
        (b"PK\x03\x04 cut", "damaged or was cut short"),
        (gzip.compress(b"text\nhello\n" * 50)[:-12], "damaged or was cut short"),
        (b'[{"text": "a"}, {"text": "b"}', "cut short"),
        (b"[" * 100_000, "nested more than 100 levels"),
        (b"when,who\n1,2\n", "no column is called text, prompt or messages"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(FileError, match=cause):
        records(tmp_path, content)


def test_the_limits_refuse(tmp_path, monkeypatch):
    deep = '{"text": "a", "x": ' + "[" * 101 + "]" * 101 + '}\n{"text": "b"}\n'
    assert problems(tmp_path, deep) == [(1, "the record is nested more than 100 levels deep")]
    monkeypatch.setattr(limits, "UNPACKED_RATIO_FROM", 1000)
    with pytest.raises(FileError, match="unpacks to more than"):
        records(tmp_path, gzip.compress(b"text\n" + b"a\n" * 200_000))
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 100)
    for content in (jsonl({"text": "a"}, {"text": "b" * 200}), json.dumps([{"text": "b" * 200}])):
        with pytest.raises(FileError, match="a record is larger than"):
            records(tmp_path, content)
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    with pytest.raises(FileError, match="the file is larger than"):
        records(tmp_path, "text\nhello\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "words", ["Hyvää päivää", "£5", "€20 a box", "„groß“ þú", "38,5 °C – 5 µg", "Ça va? « Oui » !!! ###$$$ ~~"]
)
def test_data_and_yaml_files_are_decoded_alike(tmp_path, encoding, words):
    assert texts(records(tmp_path, f'id,text\n1,"{words}"\n'.encode(encoding))[0]) == [words]
    assert textyaml.load(f'name: "{words}"'.encode(encoding), "rubric").data == {"name": words}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("examined", [1000, text.BYTES_EXAMINED])
def test_the_first_accent_may_be_far_down(tmp_path, monkeypatch, encoding, examined):
    monkeypatch.setattr(text, "BYTES_EXAMINED", examined)
    content = "text\n" + f"{'plain ' * 10_000}\n" * 40 + "caé au lait\n"
    assert texts(records(tmp_path, content.encode(encoding))[-1]) == ["caé au lait"]


def test_a_rubric_in_another_alphabet_is_refused_and_not_garbled():
    with pytest.raises(textyaml.TextYamlError, match="Save it as UTF-8"):
        textyaml.load("name: Сколько таблеток".encode("cp1251"), "rubric")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("text\none; two\nthree; four\n", ["one; two", "three; four"]),
        ("Review, March, draft\ntext;Mark (1, 2)\na, b, c;1\nd;2\n", ["a, b, c", "d"]),
        ("id|text\n1|\"a, b\nc, d\"\n2|it's, 'e', f\n", ["a, b\nc, d", "it's, 'e', f"]),
    ],
)
def test_marks_in_titles_and_cells_are_not_taken_for_the_delimiter(tmp_path, table, expected):
    assert [texts(each)[0] for each in records(tmp_path, table)] == expected


def test_a_sheet_with_only_a_header_says_so_whatever_its_columns_are_called(tmp_path):
    with pytest.raises(FileError, match="a header but no records"):
        records(tmp_path, xlsx(["Patient wrote", "Dr Patel"]))


def test_a_failed_formula_is_no_answer(tmp_path):
    assert records(tmp_path, xlsx(["text", "final.verdict"], ["a", "#DIV/0!"]))[0].final == {}


def test_a_header_in_two_rows_is_read_without_any_known_name(tmp_path):
    table = "Wrote,Ana,,Ben,\n,tier,note,tier,note\nHi,a,ok,b,hm\nBye,b,no,b,so\n"
    assert reading(tmp_path, table).columns == ["Wrote", "Ana tier", "Ana note", "Ben tier", "Ben note"]


def test_a_message_that_reads_total_is_an_item_and_a_row_of_totals_is_not(tmp_path):
    found = records(tmp_path, "text,site,n\nHi,north,1\nTotal,7,2\nBye,south,3\nTotal,,6\n")
    assert [texts(each) for each in found] == [["Hi"], ["Total"], ["Bye"]]


def test_the_row_numbers_that_pandas_writes_are_no_column(tmp_path):
    assert records(tmp_path, ",text,\n0,Hi,see me\n")[0].metadata == {"Unnamed column C": "see me"}


def test_a_first_row_that_looks_like_the_others_is_doubted(tmp_path):
    assert "set header_row to 0" in reading(tmp_path, "Hi,Good,Bad\nBye,Good,Bad\n").notes[0]


@pytest.mark.parametrize("as_rows", [False, True])
def test_a_conversation_too_long_to_judge_at_each_reply_is_refused(tmp_path, as_rows):
    turns = [{"role": ("user", "assistant")[n % 2], "content": "word " * 40} for n in range(5000)]
    content = jsonl(*(turn | {"chat_id": 1} for turn in turns)) if as_rows else jsonl({"messages": turns})
    assert "the limit is 200 MB. Split it" in problems(tmp_path, content, "judge_turn: each_reply")[0][1]
    assert len(records(tmp_path, jsonl({"messages": turns[:1000]}), "judge_turn: each_reply")) == 500


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        *((each, f"utf-16-{end}") for each in ("text\n½ ° µg ±5 ™ ©\n", "患者,text\n1,🙂\n") for end in ("le", "be")),
        ("text\nÉÉÉ ÀÀ, Öl, déçû\n", "cp1252"),
        ("text\nIt costs ££££££\n", "cp1252"),
    ],
)
def test_odd_symbols_do_not_hide_the_encoding(tmp_path, content, encoding):
    assert reading(tmp_path, content.encode(encoding)).container.text.head == content


@pytest.mark.parametrize(
    ("table", "delimiter"),
    [
        ("Bot answer\ta;b\tRating (1, 2)\n0,5\t0,5\ta, b, c\n", "\t"),
        ('"a;b";Patient\'s question\na, b, c;"two\nlines, here"\nHi;Bye\n', ";"),
        ("Flags for March|\n|\ntext|Rating (1, 2)\nCan I take it, doctor?|\n9\n", "|"),
        ("Review, March, draft\n\nWrote;Said;Ana\na, b;hello;1\nHi;one, two;2\n", ";"),
        ("text|Rating (1, 2)\nCan I take it, doctor?|hello\n0,5|hello\n", "|"),
        ("Model,v2\n\nid;text\n1;Hello, doctor\n2;Bye\n", ";"),
        ("Review; text; March\nid,text\n1,Hello\n", ","),
        ('Wrote;Said\nHello;"Answer\nyes"\nWhich, model, is it;Ours\nBye;Bye\n', ";"),
        ("Wrote;Said\nHello\0;Hi\nBye;Bye\n", ";"),
    ],
)
def test_rival_marks_in_headings_are_not_the_delimiter(tmp_path, table, delimiter):
    assert reading(tmp_path, table).container.delimiter == delimiter


@pytest.mark.parametrize("mark", "|;\t")
def test_a_single_column_with_an_unknown_heading_stays_one_column(tmp_path, mark):
    path = tmp_path / "one.csv"
    path.write_text(f"Wrote\nHello\nthis {mark} that\nBye\n")
    assert [row.fields for row in open_container(path, Layout()).rows()][1] == {"Wrote": f"this {mark} that"}
