"""Remove the comments from stylesheets, pages and scripts, so that none is published."""

import re

from vcreport.document.patterns import compile_lazily

# Escapes, strings and unquoted URLs are matched too, since /* starts no comment in them.
# tinycss2 would do, but it is slow to import, and every build loads a stylesheet.
_CSS_TOKEN = compile_lazily(
    r"""\\.|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|\burl\((?:\\.|[^"'()\\])*+\)"""
    r"|(?P<comment>/\*.*?(?:\*/|\Z))",
    re.DOTALL | re.IGNORECASE,
)
_TAG_ATTRIBUTES = r"""(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*+"""
_HTML_TOKEN = compile_lazily(
    r"(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z)))"
    rf"|(?P<start_tag><(?P<name>script|style|textarea|title)(?=[\s>]){_TAG_ATTRIBUTES}>)"
    r"(?P<content>.*?)(?=</(?P=name)|\Z)"
    rf"|<[a-z]{_TAG_ATTRIBUTES}>",
    re.DOTALL | re.IGNORECASE,
)
_DATA_SCRIPT_TYPE = compile_lazily(r"""(?i)\stype\s*=\s*+["']?+(?!module|text/javascript)""")
_LICENSE_COMMENT = compile_lazily(r"\A/\*!|@license|@preserve")


def strip_css_comments(css: str) -> str:
    """Return `css` without comments. An empty one remains where it separates two tokens."""

    def replace_token(match: re.Match[str]) -> str:
        if not match["comment"]:
            return match[0]
        neighbours = css[match.start() - 1 : match.start()], css[match.end() : match.end() + 1]
        return "/**/" if all(map(str.strip, neighbours)) else ""

    return _CSS_TOKEN.sub(replace_token, css)


def strip_html_comments(page: str) -> str:
    """Return `page` without HTML comments, and without those in its styles and scripts."""
    return _HTML_TOKEN.sub(_replace_html_token, page)


def _replace_html_token(match: re.Match[str]) -> str:
    name = (match["name"] or "").lower()
    if name == "style":
        return match["start_tag"] + strip_css_comments(match["content"])
    if name == "script" and not _DATA_SCRIPT_TYPE.search(match["start_tag"]):
        return match["start_tag"] + _strip_script_comments(match["content"])
    return "" if match["comment"] else match[0]


def _strip_script_comments(script: str) -> str:
    """Remove each comment that follows whitespace or a statement, except for license notices.

    Elsewhere, the lexer may have mistaken a part of a regular expression for a comment.
    """
    from pygments.lexers.javascript import JavascriptLexer
    from pygments.token import Comment

    parts = []
    for offset, token_type, text in JavascriptLexer().get_tokens_unprocessed(script + "\n"):
        is_comment = token_type in (Comment.Single, Comment.Multiline)
        is_separate = script[offset - 1 : offset] in ("", " ", "\t", "\n", ";", "{", "}")
        if is_comment and is_separate and not _LICENSE_COMMENT.search(text):
            # A line break in a comment can end a statement.
            text = "\n" if "\n" in text else " "
        parts.append(text)
    return "".join(parts).removesuffix("\n")
