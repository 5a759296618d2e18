"""Add to a MathML table what a browser needs to render it as LaTeX does."""

from xml.etree.ElementTree import Element

from vcreport.errors import InputError
from vcreport.latex.elements import create_element, parse_style, update_style

MAX_CELLS = 2500
_RULE_STYLE = "0.05em solid currentcolor"


def normalize_table(table: Element) -> Element:
    """Give all rows the same number of cells and at least the height of a line of text."""
    _apply_cline_hints(table)
    # math-core puts a final \hline on an empty row, where it would underline only one column.
    if len(table) > 1 and _is_empty_row(table[-1]):
        border = parse_style(table[-1][0]).get("border-top")
        if border:
            update_style(table, {"border-bottom": border})
            del table[-1]

    longest_row = max(table, key=len, default=create_element("mtr"))
    if len(table) * len(longest_row) > MAX_CELLS:
        raise InputError(f"a matrix may have at most {MAX_CELLS} cells")
    column_styles = [parse_style(cell) for cell in longest_row]
    for row in table:
        _append_missing_cells(row, column_styles)
        for column_index, cell in enumerate(row):
            if alignment := parse_style(cell).get("text-align"):
                cell.set("columnalign", alignment)
            has_no_right_padding = parse_style(cell).get("padding-right") == "0"
            if column_index and has_no_right_padding and alignment == "right":
                # This cell starts the next pair of columns in `aligned`.
                update_style(cell, {"padding-left": "2em"})
        _apply_multicolumn_hints(row)
        if table.get("scriptlevel") == "0":
            row[0].append(create_element("mspace", height="0.7em", depth="0.25em"))
    return table


def _is_empty_row(row: Element) -> bool:
    return len(row) == 1 and not len(row[0])


def _append_missing_cells(row: Element, column_styles: list[dict[str, str]]) -> None:
    """Append empty cells that continue the top border of `row` and the style of each column."""
    top_border = {
        name: value for name, value in parse_style(row[0]).items() if name == "border-top"
    }
    for column_style in column_styles[len(row) :]:
        side_style = {
            name: value
            for name, value in column_style.items()
            if not name.endswith(("top", "bottom"))
        }
        row.append(update_style(create_element("mtd"), top_border | side_style))


def _apply_cline_hints(table: Element) -> None:
    r"""Convert each \cline hint, which starts the row below the rule, to cell borders."""
    rows = list(table)
    for index, row in enumerate(rows):
        hints = _pop_hints(row[0], "cline")
        side, bordered_row = ("bottom", rows[index - 1]) if index else ("top", row)
        for _, first_column, last_column in hints:
            bordered_row.extend(
                create_element("mtd") for _ in range(int(last_column) - len(bordered_row))
            )
            for cell in bordered_row[int(first_column) - 1 : int(last_column)]:
                update_style(cell, {f"border-{side}": _RULE_STYLE})
        if hints and index and row is rows[-1] and _is_empty_row(row):
            table.remove(row)


def _apply_multicolumn_hints(row: Element) -> None:
    r"""Make each \multicolumn cell span the empty cells after it, and remove those."""
    for index, cell in reversed(list(enumerate(row))):
        for _, column_count, *spec_parts in _pop_hints(cell, "span"):
            del row[index + 1 : index + int(column_count)]
            column_spec = "".join(spec_parts)
            alignment = {"l": "left", "r": "right"}.get(column_spec.strip("|"), "center")
            borders = {"border-right": _RULE_STYLE if column_spec.endswith("|") else "none"}
            if column_spec.startswith("|"):
                borders["border-left"] = _RULE_STYLE
            update_style(cell, {"text-align": alignment, "justify-items": alignment, **borders})
            cell.attrib.update(columnspan=column_count, columnalign=alignment)


def _pop_hints(cell: Element, hint_name: str) -> list[list[str]]:
    """Remove the hints named `hint_name` from `cell`, and return each request split at spaces."""
    hints = [node for node in cell if node.get("request", "").startswith(hint_name)]
    cell[:] = [node for node in cell if node not in hints]
    return [hint.attrib["request"].split() for hint in hints]
