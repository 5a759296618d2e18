"""Test the parsing of CSV files and workbooks as spreadsheets save them."""

import io
import time

import pytest
import xlwt
from workbooks import create_xlsx

from vcreport import InputError
from vcreport.project.data_tables import parse_data_table
from vcreport.results.files import serialize_text_table


@pytest.mark.parametrize(
    "text",
    [
        'name,score\n"王, 明","1,5"\nBob,\n',
        '\ufeffname,score\r\n"王, 明","1,5"\r\nBob\r\n,\r\n\r\n',
        "name;score\n王, 明;1,5\nBob;\n",
        "name\tscore\r王, 明\t1,5\rBob\t",
        "sep=;\nname;score\n王, 明;1,5\nBob;\n",
        ',,,\n,name,score,\n,"王,\n明","1,5",\n,,,\n,Bob,,\n',
        'name, score\n"王, 明", "1,5"\n Bob ,\n',
    ],
)
def test_every_csv_dialect_gives_same_cells(text):
    table = parse_data_table(text.encode(), "a.csv")
    assert (table.header, table.rows) == (["name", "score"], [["王, 明", "1,5"], ["Bob", ""]])


def test_title_row_is_separated_from_header_with_empty_first_cell():
    table = parse_data_table(b"Marks,,\n,,\n,a,b\nAda,007,1.50\n", "a.csv")
    assert (table.title_lines, table.header) == (["Marks"], ["", "a", "b"])
    assert table.rows == [["Ada", "007", "1.50"]]


def test_single_column_file_has_no_title_rows():
    assert parse_data_table(b"name\nAda\nBob\n", "a.csv").rows == [["Ada"], ["Bob"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n,\n", "a.csv: this file has no rows"),
        (b"a,b\n1,2\n1,2,3\n", "a.csv:3: this row has 3 cells"),
        (b"score\n1,5\n2,5\n", "a.csv:2: this row has 2 cells"),
        (b'a,b\n1,"2\n3,4\n', "a.csv:2: a double quote"),
        (b"a,b\n1,2\x02\n", "a.csv:2: "),
        (b"PK\x03\x04 truncated", "a.csv: this is not a readable Excel workbook"),
        (b"<html><table><tr><td>1", "a.csv: this is a web page"),
        (b"\x89PNG\0\0", "a.csv: this is neither an Excel workbook nor text"),
        (b"a," * 51, "at most 50 columns"),
        (b"a,b\n" * 2002, "at most 2000 rows"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_csv_reports_cause(content, message):
    with pytest.raises(InputError) as raised:
        parse_data_table(content, "a.csv")
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("cells", [["姓名", "分数"], ["°C", "é"], ["喆艳", "璐玥"]])
def test_encoded_table_gives_same_cells(encoding, cells):
    header = "名称,数值" if encoding == "gbk" else "a,b"
    table = parse_data_table(f"{header}\n{','.join(cells)}\n".encode(encoding), "a.csv")
    assert table.rows == [cells]
    assert table.notes == (["read as GBK"] if encoding == "gbk" else [])


def test_windows_1252_table_with_units_and_accents_is_accepted():
    cells = ["20 °C", "5 m³", "£5", "µg ± 1", "O’Brien", "Conceição", "Søren Muñoz", "Niccolò"]
    table = parse_data_table("\n".join(["value", *cells]).encode("cp1252"), "a.csv")
    assert table.rows == [[cell] for cell in cells]


def test_xlsx_cells_appear_as_displayed():
    cells = [3, 0.1 + 0.2, (0.125, "0%"), (1.5, "0.00_ "), (1234, "#,##0"), (7, "000")]
    table = parse_data_table(create_xlsx([list("abcdef"), cells]), "a.xlsx")
    assert table.rows == [["3", "0.3", "13%", "1.50", "1,234", "007"]]


def test_xlsx_in_chapter_publishes_no_hidden_cell(project):
    rows = [["item", "concealed"], ["concealed", "concealed"], ["displayed", "concealed"]]
    workbook = create_xlsx(rows, [["concealed"]], hidden_lines=[2], hidden_columns=[2])
    project.write("report/data/items.xlsx", workbook)
    project.write_chapter("![Items](../data/items.xlsx)")
    result = project.build()
    assert "displayed</td>" in project.read("handout.en.html")
    assert not any(b"concealed" in (project.output / name).read_bytes() for name in result.files)
    assert "only the first worksheet, 'Sheet1', is shown" in str(result.diagnostics[0])


def test_million_rows_are_rejected_quickly():
    content = b"name,12345\n" * 10**6
    start = time.process_time()
    with pytest.raises(InputError, match="at most 2000 rows"):
        parse_data_table(content, "a.csv")
    assert time.process_time() - start < 2


@pytest.mark.parametrize("symbol", "＝＋－＠")
def test_full_width_formula_is_escaped_in_written_csv(symbol):
    content = serialize_text_table([{"a": f"{symbol}1+1"}], ["a"])
    assert content.decode("utf-8-sig") == f"a\n'{symbol}1+1\n"


def test_xls_omits_hidden_cells_and_keeps_leading_zeros():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Scores")
    for row, cells in enumerate([("id", "answer", "score"), (7, "HIDDEN", 3), (8, "", "HIDDEN")]):
        for column, value in enumerate(cells):
            number_format = "000" if column == 0 else "General"
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
    sheet.col(1).hidden = sheet.row(2).hidden = True
    content = io.BytesIO()
    workbook.save(content)
    table = parse_data_table(content.getvalue(), "scores.xls")
    assert (table.header, table.rows) == (["id", "score"], [["007", "3"]])
