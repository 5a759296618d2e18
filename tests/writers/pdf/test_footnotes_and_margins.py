"""Test footnotes, headers and footers in the PDF."""

import re


def test_footnote_is_at_bottom_of_referencing_page(project, built_pdf, filler_text):
    project.write_chapter(
        f"Early^[NoteA.]\n\n{filler_text(25)}\n\nLate[^b] and again[^b]\n\n[^b]: NoteB."
    )
    first_page, second_page = built_pdf().pages
    assert "Early1" in first_page.text and first_page.text.split()[-2:] == ["1", "NoteA."]
    assert "Late2andagain2" in "".join(second_page.text.split())
    assert second_page.text.split()[-2:] == ["2", "NoteB."]
    assert min(first_page.fill_ratio, second_page.fill_ratio) > 0.98


def test_footnotes_follow_references_when_table_floats(project, built_pdf, filler_text):
    rows = "\n".join(f"| Row{number} |" for number in range(16))
    table = f"::: table Caption^[InTable.]\n| a |\n|---|\n{rows}\n:::"
    project.write_chapter(
        f"A^[Before.]\n\n{filler_text(14)}\n\n{table}\n\nB^[After.]\n\n{filler_text(12)}"
    )
    pdf = built_pdf()
    notes = ["Before.", "After.", "InTable."]
    assert [pdf.find_page_number(note) for note in notes] == [1, 1, 2]
    assert [pdf.text.count(note) for note in notes] == [1, 1, 1]


def test_long_footnotes_keep_all_words(project, built_pdf):
    word_counts = [300, 1800, 20]
    notes = [
        " ".join(f"n{note}w{word}" for word in range(word_count))
        for note, word_count in enumerate(word_counts)
    ]
    references = " ".join(f"Call[^{number}]" for number in range(len(notes)))
    definitions = (f"[^{number}]: {note}" for number, note in enumerate(notes))
    project.write_chapter("\n\n".join([references, *definitions]))
    pdf = built_pdf()
    assert len(set(re.findall(r"n\dw\d+", pdf.text))) == sum(word_counts)


def test_each_footnote_has_note_tag_with_unique_id(book_project, built_pdf, filler_text):
    for name in ("first", "second"):
        book_project.write(
            f"report/en/{name}.md", f"# {name}\n\nCall^[A note.]\n\n{filler_text(30)}"
        )
    with built_pdf().open_pikepdf() as document:
        names = document.Root.StructTreeRoot.IDTree.Names
        assert [(str(note.S), note.ID) for note in list(names)[1::2]] == [
            ("/Note", names[0]),
            ("/Note", names[2]),
        ]
        assert names[0] != names[2]


def test_header_and_footer_appear_on_every_page(project, built_pdf, filler_text):
    project.write_settings('header = "Top <&>"\nfooter = "Foot"')
    project.write_chapter(filler_text(30))
    assert [page.margins.split() for page in built_pdf().pages] == [
        ["Top", "<&>", "Foot"],
        ["Top", "<&>", "1", "Mine", "Foot", "2"],
    ]


def test_running_header_names_chapter_of_first_line(project, built_pdf, filler_text):
    project.write_settings('title = "T"', chapters='["mine", "other"]')
    project.write_chapter(filler_text(30))
    project.write("report/en/other.md", f"# Other\n\n{filler_text(25)}")
    assert [page.margins.split()[1:3] for page in built_pdf().pages[1:]] == [
        ["1", "Mine"],
        ["2", "Other"],
    ]
