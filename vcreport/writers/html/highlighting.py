"""Highlight source code with Pygments."""

from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String
from pygments.util import ClassNotFound

_CSS_CLASSES = {
    Comment: "code-comment",
    Keyword: "code-keyword",
    Operator.Word: "code-keyword",
    String: "code-string",
    Number: "code-number",
    Name.Function: "code-name",
    Name.Class: "code-name",
    Name.Builtin: "code-name",
}


def highlight_code(code: str, language: str) -> list[tuple[str, str]]:
    """Split `code` into (CSS class, text) pairs. An unknown `language` gets no highlighting."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return [("", code)]
    return [(_get_css_class(token_type), text) for token_type, text in lexer.get_tokens(code)]


def _get_css_class(token_type: Any) -> str:
    for parent_type, css_class in _CSS_CLASSES.items():
        if token_type in parent_type:
            return css_class
    return ""
