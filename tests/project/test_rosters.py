"""Test the creation of a sheet's variants from a roster or a list of names."""

import subprocess
from pathlib import Path

import pytest
from workbooks import create_xlsx

from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.project.documents import DocumentSpec
from vcreport.project.sources import read_sources
from vcreport.project.variants import list_variants

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Name (11),Current Score
,,,,,Manual Posting,
"    Points Possible",,,,,10.00,(read only)
"Abel, Ann",101,s1,aa,Sec 1,9.00,90
"Boyd, Bo",102,s2,bb,Sec 1,8.00,80
"Student, Test",999,,abc,Sec 1,,
"""
REGISTRAR = """学生名单,,,
课程：机器学习,,教师：某某,
序号,学号,姓 名,班级
1,2027001,王小明,一班
,,,
序号,学号,姓 名,班级
2,2027002,李小红,一班
3,,,
合计,,2人,
制表人：,,某某,2027-03-01
"""
CHINESE_STUDENTS = [("王小明", "2027001"), ("李小红", "2027002")]
ENGLISH_STUDENTS = [("Ann Abel", "101"), ("Bo Boyd", "102")]


def load_variants(project, setting, roster=None, messages=None, **fields):
    """Return the variants for `setting`, and append any diagnostics to `messages`."""
    if roster is not None:
        project.write("report/data/roster.csv", roster)
    sheet = DocumentSpec("hw", [], [], "sheet", variants=setting, **fields)
    diagnostics = DiagnosticCollector()
    sheet_variants = list_variants(sheet, read_sources(project.directory), "secret", diagnostics)
    if messages is not None:
        messages += map(str, diagnostics)
    return sheet_variants


def load_students(project, roster, messages=None, **fields):
    variants = load_variants(project, "roster.csv", roster, messages, **fields)
    return [(variant.name, variant.id) for variant in variants]


@pytest.mark.parametrize(
    "roster",
    [
        "name\nAnn Abel\n张三\n",
        "\ufeffID,Name,E-mail\r\n1, Ann  Abel ,a@b\r\n,,\r\n2,张三,c@d\r\n",
        "学号;姓名\n1;Ann Abel\n2;张三",
        'Class list,,\nNo.,Student Name,\n1,"Ann Abel",\n2,张三,\n',
        "Last name\tFirst name\nAbel\tAnn\n\t张三\n",
        "Ann Abel\n张三\n",
    ],
)
def test_every_roster_layout_gives_same_variants(project, roster):
    variants = load_variants(project, "roster.csv", roster)
    assert [(variant.name, variant.stem, variant.is_private) for variant in variants] == [
        ("Ann Abel", "Ann-Abel", True),
        ("张三", "张三", True),
    ]


@pytest.mark.parametrize(
    ("roster", "expected"),
    [
        (CANVAS, [("Abel, Ann", "101"), ("Boyd, Bo", "102")]),
        ("Student,ID" + ",Quiz" * 80 + "\nAnn Abel,101" + ",9" * 80, ENGLISH_STUDENTS[:1]),
        (REGISTRAR, CHINESE_STUDENTS),
        (REGISTRAR.encode("gbk"), CHINESE_STUDENTS),
        (REGISTRAR.replace(",", "\t").encode("utf-16"), CHINESE_STUDENTS),
        ("名字,姓氏,学号,电子邮件地址\n小明,王,2027001,a@b\n小红,李,2027002,c@d", CHINESE_STUDENTS),
        ("学号 Student ID,姓名(Name)\n2027001,王小明\n2027002,李小红\n平均分,", CHINESE_STUDENTS),
        ("序号,学号,姓名,,序号,学号,姓名\n1,2027001,王小明,,2,2027002,李小红", CHINESE_STUDENTS),
        ("学号,姓名,学号,姓名\n2027001,王小明,合计,2\n2027002,李小红,,", CHINESE_STUDENTS),
        ("学号,姓名,导师,姓名\n2027001,王小明,有,某某\n2027002,李小红,有,某某", CHINESE_STUDENTS),
        ("学生名单,,\n1,2027001,王小明\n2,2027002,李小红", CHINESE_STUDENTS),
        ("Date,Name,ID\n2027-03-01,Ann,1\n2027-03-02,Bo,2", [("Ann", "1"), ("Bo", "2")]),
        ("Name;Vorname;ID\nAbel;Ann;101\nBoyd;Bo;102", ENGLISH_STUDENTS),
        ("ID,Email,Score\n101,a@b,9", [("101", "101")]),
        ("Ann Abel,a@b\nBo Boyd,c@d", [("Ann Abel",) * 2, ("Bo Boyd",) * 2]),
        (
            "名单\n姓名,学号\n王小明,2027001\n名单\n姓名,学号\n李小红,2027002\n一式两份。",
            CHINESE_STUDENTS,
        ),
        (
            "Name,ID\nAnn Abel,101\nSection B\nBo Boyd,102\nTotal number enrolled,2",
            ENGLISH_STUDENTS,
        ),
        ("序号,姓名\n1,张三\n任课教师签字,某某", [("张三", "张三")]),
        ("name,score\nMax,1\nMean,1", [("Max", "Max")]),
        ("1,2027001,王小明\n2,2027002,李小红", CHINESE_STUDENTS),
        ("Name,Surname,ID\nAnn,Abel,101.0\nBo Boyd,Boyd,102.0", ENGLISH_STUDENTS),
        ("Name,ID\nAnn Abel,101\nBo Boyd,102\nTotal,2\nMax,\nPage 1 of 1,", ENGLISH_STUDENTS),
        (
            "First name,Last name,ID number,Email address\nAnn,Abel,101,a@b\nBo,Boyd,102,c@d\n"
            "Overall average,,,",
            ENGLISH_STUDENTS,
        ),
        ('name,id\nAnn,007\nBo,\'008\nCy,="009"', [("Ann", "007"), ("Bo", "008"), ("Cy", "009")]),
        ("name,preferred name\nMin Kim,김민\nMax,", [("Min Kim", "Min Kim"), ("Max", "Max")]),
        ("姓名,班级\n平均安,一班\n平均分,", [("平均安", "平均安")]),
        (
            "name\nZoë Müller\nRenée Lefèvre".encode("cp1252"),
            [("Zoë Müller",) * 2, ("Renée Lefèvre",) * 2],
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_exported_roster_gives_full_names_and_ids(project, roster, expected):
    assert load_students(project, roster) == expected


def test_xls_roster_gives_ids_without_decimals(project):
    roster = Path(__file__).with_name("registrar.xls").read_bytes()
    assert load_students(project, roster) == [("王小明", "2027001"), ("李小红", "007")]


def test_xlsx_roster_gives_students_of_every_worksheet_once(project):
    messages = []
    roster = create_xlsx(
        [["Read me"]],
        [["学号", "姓名"], [202700100001, "王小明"], [(42, "000000"), "李小红"]],
        [["姓名"], ["王小明"], ["张三"]],
        hidden_lines=[2],
    )
    expected = [("王小明", "202700100001"), ("李小红", "000042"), ("张三", "张三")]
    assert load_students(project, roster, messages) == expected
    assert "found 3 students; skipped worksheet 1" in messages[0]


def test_skipped_rows_are_reported_by_line_without_names(project):
    messages = []
    load_students(project, REGISTRAR.encode("gbk"), messages)
    assert messages == [
        "report/data/roster.csv: found 2 students; skipped lines 1, 2 (title), "
        "line 6 (repeated header), line 8 (no name), line 9 (total), line 10 (note); read as GBK"
    ]


@pytest.mark.parametrize(
    ("roster", "fields"),
    [
        ("Vorname;Nachname;Matrikelnummer\nAnn;Abel;1\nBo;Boyd;2", {}),
        ("Prénom;Nom;Matricule\nAnn;Abel;1001\nBo;Boyd;1002", {"id_column": ["Matricule"]}),
        ("Prénom;Nom;Matricule\nAnn;Abel;1\nBo;Boyd;2", {"id_column": ["A"], "seed": 9}),
        ("Prénom;Nom;Email\nAnn;Abel;a@b\nBo;Boyd;c@d", {}),
        ("First name,Apellido\nAnn,Abel\nBo,Boyd", {}),
        ("Pupil,Role\nAnn,Student\nBo,Student", {}),
        ("Pupil,Matricule\nAnn,1001\nBo,1002", {}),
        ("Pupil,1,2\nAnn,1,0\nBo,0,1", {}),
        ("Ann,Abel,1001\nBo,Boyd,1002", {}),
        ("id,Legal name\n1,Ann", {}),
    ],
)
def test_roster_with_unknown_name_column_is_rejected(project, roster, fields):
    with pytest.raises(InputError, match=r":1: cannot determine .* documents\.hw\.columns"):
        load_students(project, roster, **fields)


def test_unknown_header_with_columns_gives_full_names(project):
    roster = "Prénom;Nom;Matricule\nAnn;Abel;101\nBo;Boyd;102"
    fields = {"columns": ["Prénom", "Nom"], "id_column": ["Matricule"]}
    assert load_students(project, roster, **fields) == ENGLISH_STUDENTS


@pytest.mark.parametrize(
    ("roster", "id_column"),
    [("Ann,1,red\nBo,2,blue", "A"), ("Username,Team\nAnn,red\nBo,blue", "Username")],
)
def test_pinned_sheet_without_name_heading_keeps_its_students(project, roster, id_column):
    students = load_students(project, roster, id_column=[id_column], seed=9)
    assert students == [("Ann", "Ann"), ("Bo", "Bo")]


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("Name,ID\nAnn,1\nBo,", ":3: this student has no ID in column 'ID'"),
        ("Name,ID\nAnn,N/A\nBo,2", ":2: this student has no ID"),
        ("Ann,1001\nBo,", ":2: this student has no ID in column 2"),
        ("Name,Student ID,Email\nAnn,,a@b", r":2: .*documents\.hw\.id_column .*such as 'Email'"),
    ],
)
def test_student_with_blank_id_is_rejected(project, roster, message):
    with pytest.raises(InputError, match=message):
        load_students(project, roster)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("陳大文", "big5"),
        ("Łukasz Wałęsa", "cp1250"),
        ("Jiří Dvořák", "cp1250"),
        ("Ana Petrović", "cp1250"),
        ("Tomáš Kučera", "cp1250"),
    ],
)
def test_roster_in_unsupported_encoding_is_rejected(project, name, encoding):
    with pytest.raises(InputError, match=r":2: .* garbled; save it as xlsx or as CSV UTF-8"):
        load_students(project, f"Name,ID\r\n{name},1\r\n".encode(encoding))


def test_id_column_that_is_part_of_name_keeps_full_name(project):
    assert load_students(project, "名字,姓氏\n小明,王", id_column=["名字"]) == [("王小明", "小明")]


def test_duplicate_names_are_distinguished_by_id(project):
    variants = load_variants(project, "roster.csv", "学号,姓名\n1,张伟\n2,张伟\n")
    assert [variant.stem for variant in variants] == ["张伟-1", "张伟-2"]
    with pytest.raises(InputError, match=r"roster\.csv: .*would collide.*id_column"):
        load_variants(project, "roster.csv", "座位,姓名\n1,张伟\n2,张伟\n")
    assert load_students(project, None, id_column=["座位", "B"])[1] == ("张伟", "2 张伟")


@pytest.mark.parametrize(
    "names", [["Ann", "ann"], ["a b", "a/b"], ["Zoe\u0308", "Zoë"], ["Ａ", "A"], ["A", "A"]]
)
def test_names_with_colliding_stems_are_rejected(project, names):
    with pytest.raises(InputError, match="would collide"):
        load_variants(project, names)


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("name\n", "no student"),
        ("id,name\n1,Ann\n2,\n", ":3: this row has no name"),
        ("name,group,desk\nAnn,a,1\n,a,2\nBo,b,3\n", ":3: this row has no name"),
        ("name\nAbel, Ann\n", ":2: this row has 2 cells"),
        ("name,id\nAnn,2.027E+11\n", ":2: the ID 2.027E.11 has lost digits"),
        ("name\nAnn\n김민\n", ":3: .* no glyph"),
        (None, "no roster"),
    ],
)
def test_invalid_roster_is_rejected(project, roster, message):
    with pytest.raises(InputError, match=message):
        load_variants(project, "roster.csv", roster)


def test_migration_reports_new_addresses_and_unknown_name_column(project, command, monkeypatch):
    monkeypatch.delenv("VCREPORT_SECRET")
    sheet = '[documents.hw]\nkind = "sheet"\nchapters = ["mine"]\nvariants = "roster.csv"\n'
    project.write("report/report.toml", sheet)
    project.write("report/data/roster.csv", "Prénom;Nom\nAnn;Abel\n")
    output = str(command("init", project.directory))
    assert "sheet in hw/ changes" in output
    assert "keys/hw.links.csv" in output
    assert "set documents.hw.columns" in output


def test_committable_roster_is_reported_until_git_ignores_it(project, command):
    def run_git(*arguments):
        subprocess.run(["git", *arguments], cwd=project.directory, check=True, capture_output=True)

    sheet = 'kind = "sheet"\nchapters = ["mine"]\nvariants = "一班 [1].csv"\n'
    project.write_settings(f"[documents.hw]\n{sheet}[documents.resit]\n{sheet}")
    project.write("report/data/一班 [1].csv", "name\nAnn\n")
    count = "report/data/一班 [1].csv: found 1 student"
    assert list(map(str, project.build().diagnostics)) == [count]
    run_git("init")
    assert "git does not ignore this roster" in project.build().notices[-1]
    command("init", project.directory)
    assert list(map(str, project.build().diagnostics)) == [count]
    run_git("add", "--force", "report")
    assert "git tracks this roster" in project.build().notices[-1]
