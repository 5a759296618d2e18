"""Create minimal xlsx workbooks."""

import io
from zipfile import ZipFile

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def create_xlsx(*worksheets, hidden_lines=(), hidden_columns=()):
    """Return a workbook of `worksheets`. A cell is text, a number, or (number, format code)."""
    codes = ["General"]

    def format_cell(cell):
        if isinstance(cell, str):
            return f'<c t="inlineStr"><is><t>{cell}</t></is></c>'
        value, code = cell if isinstance(cell, tuple) else (cell, "General")
        codes.append(code)
        return f'<c s="{len(codes) - 1}"><v>{value}</v></c>'

    columns = "".join(f'<col min="{index}" max="{index}" hidden="1"/>' for index in hidden_columns)
    parts, sheets, targets = {}, "", ""
    for number, rows in enumerate(worksheets, 1):
        data = ""
        for line, row in enumerate(rows, 1):
            cells = "".join(map(format_cell, row))
            data += f'<row r="{line}" hidden="{int(line in hidden_lines)}">{cells}</row>'
        path = f"worksheets/sheet{number}.xml"
        parts[path] = f"<worksheet><cols>{columns}</cols><sheetData>{data}</sheetData></worksheet>"
        sheets += f'<sheet name="Sheet{number}" sheetId="{number}" r:id="r{number}"/>'
        targets += (
            f'<Relationship Id="r{number}" Type="{RELATIONSHIPS}/worksheet" Target="{path}"/>'
        )
    formats, styles = "", ""
    for format_id, code in enumerate(codes, 164):
        formats += f'<numFmt numFmtId="{format_id}" formatCode="{code}"/>'
        styles += f'<xf numFmtId="{format_id}"/>'
    parts |= {
        "styles.xml": f"<styleSheet><numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs>"
        "</styleSheet>",
        "workbook.xml": f'<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{sheets}</sheets></workbook>',
        "_rels/workbook.xml.rels": f"<Relationships>{targets}</Relationships>",
    }
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="r1" Type="{RELATIONSHIPS}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
        for path, text in parts.items():
            archive.writestr(f"xl/{path}", text)
    return buffer.getvalue()
