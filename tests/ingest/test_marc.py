"""MARC 21 and CNMARC, as ISO 2709 and MARCXML. The records are built without pymarc."""

from xml.sax.saxutils import escape

import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import IngestSettings, read_dataset

MARC_21 = [
    ("001", "R1"),
    ("008", f"{'':7}1971{'':24}chi  "),
    ("020", "$a9789570000009 (平裝)$cNT$$350"),
    ("100", "$6880-01$aLin, Xiaoyu,"),
    ("245", "$6880-02$aShan cheng ye yu /$cLin Xiaoyu."),
    ("264", "$aTaibei :$bYuan shan,$c[1971]"),
    ("650", "$aRain."),
    ("650", "$aCities."),
    ("700", "$aKay, Bob."),
    ("880", "$6100-01$a林小雨,"),
    ("880", "$6245-02$a山城夜雨 :$b散文集 /$c林小雨著."),
]
CNMARC = [
    ("001", "C1"),
    ("010", "$a978-7-00-000000-1$dCNY28.00"),
    ("200", "$a海边的灯塔$9hai bian de deng ta$f白一川著"),
    ("210", "$a北京$c远山出版社$d1971.5"),
    ("330", "$a本书讲述一个守塔人与大海的故事。"),
    ("606", "$a长篇小说$y中国"),
    ("690", "$aI247.57$v5"),
    ("701", "$a白$b一川$4著"),
]


def subfields(text):
    return [part.replace("\0", "$") for part in text.replace("$$", "\0").split("$")[1:]]


def iso_2709(fields, encoding="utf-8", status="n", coding="a"):
    directory = body = b""
    for tag, text in fields:
        text = text if tag < "010" else "  " + "".join(f"\x1f{one}" for one in subfields(text))
        data = text.encode(encoding) + b"\x1e"
        directory += f"{tag}{len(data):04}{len(body):05}".encode()
        body += data
    base = 25 + len(directory)
    leader = f"{base + len(body) + 1:05}{status}am {coding}22{base:05}   4500"
    return leader.encode() + directory + b"\x1e" + body + b"\x1d"


def marcxml(fields):
    parts = ["<m:leader>00000nam a2200000   4500</m:leader>"]
    for tag, text in fields:
        codes = (f'<m:subfield code="{s[0]}">{escape(s[1:])}</m:subfield>' for s in subfields(text))
        kind, inside = ("controlfield", text) if tag < "010" else ("datafield", "".join(codes))
        parts.append(f'<m:{kind} tag="{tag}">{inside}</m:{kind}>')
    record = f"<m:record>{''.join(parts)}</m:record>"
    return (
        f'<m:collection xmlns:m="http://www.loc.gov/MARC21/slim">{record}</m:collection>'.encode()
    )


@pytest.fixture
def book(write, column):
    def book(data, *names):
        reading = read_dataset(write("books.mrc", data))
        return [next(iter(column(reading, name).values())) for name in names]

    return book


@pytest.mark.parametrize(
    "data",
    [
        iso_2709(MARC_21),
        iso_2709(MARC_21, coding=" "),
        iso_2709(MARC_21, "cp950", coding=" "),
        marcxml(MARC_21),
    ],
    ids=["utf-8", "undeclared utf-8", "big5", "xml"],
)
def test_marc_21_takes_the_chinese_form_from_field_880(data, book):
    assert book(data, "title", "author", "publisher", "keywords", "price", "published") == [
        *("山城夜雨 : 散文集", "林小雨|Kay, Bob", "Yuan shan", "Rain|Cities", "350", 365 * 86400)
    ]


@pytest.mark.parametrize(
    "data",
    [iso_2709(CNMARC, "gbk", coding=" ") + b"\r\n", iso_2709(CNMARC, coding=" "), marcxml(CNMARC)],
    ids=["gbk", "utf-8", "xml"],
)
def test_cnmarc(data, book):
    assert book(data, "title", "author", "publisher", "category", "price") == [
        *("海边的灯塔", "白一川", "远山出版社", "I247", "28")
    ]


@pytest.mark.parametrize(("written", "title"), [("Caf\xe2e", "Café"), ("\x1b$$1!04\x1b(B", "中")])
def test_marc_8_is_decoded(written, title, book):
    data = iso_2709([("001", "R1"), ("245", f"$a{written}")], "latin-1", coding=" ")
    assert book(data, "title") == [title]


def test_a_deleted_record_is_not_offered(write, column):
    data = iso_2709(MARC_21) + iso_2709([("001", "R2"), ("245", "$aGone")], status="d")
    assert column(read_dataset(write("books.mrc", data)), "available") == {"R1": True, "R2": False}


def test_a_loan_finds_its_record_by_barcode_or_isbn(write, lines):
    data = iso_2709([*MARC_21, ("952", "$pC0001$10"), ("952", "$pC0002$11")])
    loans = write("loans.csv", "barcode\nC0002\n9789570000009")
    assert lines(read_dataset(write("books.mrc", data), loans), "item") == ["R1", "R1"]


def test_a_record_whose_copies_are_all_lost_is_not_offered(book):
    assert book(iso_2709([*MARC_21, ("952", "$pC0002$11")]), "available") == [False]


def test_a_file_that_was_converted_as_text_is_refused(write):
    converted = iso_2709(CNMARC, "gbk").decode("gbk").encode()
    with pytest.raises(InputError, match="record 1 is damaged"):
        read_dataset(write("books.mrc", converted))


def test_a_record_in_another_encoding_is_refused(write):
    path = write("books.mrc", iso_2709(CNMARC) + iso_2709(CNMARC, "gbk"))
    with pytest.raises(InputError, match=r"record 2 is not in utf-8.*--encoding"):
        read_dataset(path, settings=IngestSettings(encoding="utf-8"))


def test_a_number_of_volumes_is_no_price(write, column):
    fields = [CNMARC[0], ("010", "$d(全13册)CNY88.00"), *CNMARC[2:]]
    assert column(read_dataset(write("set.mrc", iso_2709(fields))), "price") == {"C1": "88"}
