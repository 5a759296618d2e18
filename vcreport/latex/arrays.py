"""Normalize matrix and array environments to the few that every renderer supports."""

from vcreport.errors import InputError
from vcreport.latex.rows import join_lines
from vcreport.latex.tokens import (
    Group,
    Item,
    Token,
    TokenReader,
    expand_template,
    get_environment_name,
    serialize_tokens,
    split_items,
    strip_whitespace,
    tokenize_latex,
)

_FENCES_BY_PREFIX = {
    "": (".", "."),
    "p": ("(", ")"),
    "b": ("[", "]"),
    "B": ("\\{", "\\}"),
    "v": ("|", "|"),
    "V": ("\\|", "\\|"),
}
_MAX_COLUMNS = 50


def normalize_array(group: Group) -> list[Item]:
    """Normalize a matrix, array or cases* environment. Return any other group unchanged."""
    if not (environment_name := get_environment_name(group)):
        return [group]
    reader = TokenReader(group.items)
    if environment_name in ("array", "darray"):
        reader.read_optional_argument(group)
        # MathJax does not require a column specification, so lecture notes often omit it.
        columns = []
        if reader.peek_text() != "\\\\":
            columns = _normalize_column_spec(reader.read_argument(group))
        if not columns:
            reader.skip_token("\\\\")
        columns = strip_whitespace(columns) or tokenize_latex("c")
        cells = _normalize_rules_and_spans(list(reader))
        return [group._replace(items=[Group("{", group.line, columns), *cells])]
    if environment_name.endswith("cases*"):
        lines = [_wrap_conditions_in_text(line) for line in split_items(group.items, "\\\\")]
        return [Group(group.text.replace("*", ""), group.line, join_lines(lines))]

    prefix, matrix_suffix, star = environment_name.partition("matrix")
    fences = _FENCES_BY_PREFIX.get(prefix.removesuffix("small"))
    if not matrix_suffix or not fences:
        return [group]
    columns = _read_matrix_column_spec(reader, group)
    if prefix.endswith("small"):
        body: list[Item] = [Group("\\begin{smallmatrix}", group.line, list(reader))]
    elif columns or star:
        columns = columns * 20 if len(columns) == 1 else columns
        array = Group("\\begin{array}", group.line, [Group("{", group.line, columns), *reader])
        body = normalize_array(array)
    else:
        return [group._replace(items=_normalize_rules_and_spans(group.items))]
    left, right = fences
    if left == ".":
        return body
    return expand_template(rf"\left{left}#1\right{right}", group, body)


def _read_matrix_column_spec(reader: TokenReader, matrix: Group) -> list[Item]:
    """Read the [r] of matrix*, or the [cc|c] that many preambles allow on every matrix."""
    prefix, closing_bracket, _ = serialize_tokens(matrix.items[:_MAX_COLUMNS]).partition("]")
    if closing_bracket and prefix.startswith("[") and set(prefix[1:]) <= set("lcr|"):
        return reader.read_optional_argument(matrix) or []
    return []


def _normalize_column_spec(items: list[Item]) -> list[Item]:
    """Expand *{n}{…}, replace p, m and b columns with l, and drop or reject @, !, > and <."""
    reader = TokenReader(items)
    columns: list[Item] = []
    for item in reader:
        if item.text == "*":
            repeat_count = _parse_column_number(reader.read_argument_text(item), item)
            repeated_columns = _normalize_column_spec(reader.read_argument(item))
            columns += repeated_columns[:_MAX_COLUMNS] * repeat_count
            del columns[4 * _MAX_COLUMNS :]
        elif item.text in ("p", "m", "b"):
            reader.read_argument(item)
            columns.append(Token("l", item.line))
        elif item.text in ("@", "!", ">", "<"):
            inserted_items = strip_whitespace(reader.read_argument(item))
            if inserted_items and (
                item.text in "<>" or not inserted_items[0].text.startswith("\\")
            ):
                message = f"{item.text}{{…}} is not supported in an array; write it in each cell"
                raise InputError(message, line=item.line)
        else:
            columns.append(item)
    return columns


def _parse_column_number(text: str, command: Item) -> int:
    if not text.isdecimal() or not 0 < float(text) <= _MAX_COLUMNS:
        message = f"{command.text} needs a column number from 1 to {_MAX_COLUMNS}, not {text}"
        raise InputError(message, line=command.line)
    return int(text)


def _normalize_rules_and_spans(items: list[Item]) -> list[Item]:
    r"""Replace \multicolumn and \cline with hints, and a double \hline with a single one."""
    reader = TokenReader(items)
    output: list[Item] = []
    for item in reader:
        if item.text == "\\multicolumn":
            column_count = _parse_column_number(reader.read_argument_text(item), item)
            column_spec = serialize_tokens(_normalize_column_spec(reader.read_argument(item)))
            request = tokenize_latex(f"span {column_count} {column_spec}")
            output += expand_template(
                r"\@hint{#1}{}{#2}", item, request, reader.read_argument(item)
            )
            output += [Token("&", item.line)] * (column_count - 1)
        elif item.text == "\\cline":
            first_text, _, last_text = reader.read_argument_text(item).partition("-")
            first_column = _parse_column_number(first_text, item)
            last_column = _parse_column_number(last_text, item)
            request = tokenize_latex(f"cline {first_column} {last_column}")
            output += expand_template(r"\@hint{#1}{}", item, request)
        elif item.text != "\\hline" or reader.peek_text() != "\\hline":
            output.append(item)
    return output


def _wrap_conditions_in_text(line: list[Item]) -> list[Item]:
    r"""Wrap the second column of a cases* line in \text."""
    output, *conditions = split_items(line, "&")
    for condition in conditions:
        output += expand_template(r"&\text{#1}", line[0], strip_whitespace(condition))
    return output
