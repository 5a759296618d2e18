"""A checksum inside each page and PDF. Their bytes vary by machine, so the manifest has none.

The checksum also covers the manifest's `stamp` for the file, so a page of another build fails.
"""

from hashlib import sha256

# The comment that contains the checksum, and the marker after it. In a PDF it moves no object.
_HTML, _PDF = (b"<!-- vcreport %s -->\n", b"</html>"), (b"%%vcreport %s\n", b"startxref")
_COMMENT_SYNTAX = {"index": _HTML, "page": _HTML, "pdf": _PDF}
KINDS_WITH_CHECKSUM = tuple(_COMMENT_SYNTAX)
_DIGIT_COUNT = 32


def embed_checksum(kind: str, content: bytes, stamp: str) -> bytes:
    comment, end_marker = _COMMENT_SYNTAX[kind]
    digest = sha256(content)
    digest.update(stamp.encode(errors="replace"))
    offset = _find_insertion_offset(content, end_marker)
    view = memoryview(content)
    return b"".join(
        [view[:offset], comment % digest.hexdigest()[:_DIGIT_COUNT].encode(), view[offset:]]
    )


def has_valid_checksum(kind: str, content: bytes, stamp: str) -> bool:
    comment, end_marker = _COMMENT_SYNTAX[kind]
    offset = _find_insertion_offset(content, end_marker)
    start = offset - len(comment % bytes(_DIGIT_COUNT))
    return start >= 0 and embed_checksum(kind, content[:start] + content[offset:], stamp) == content


def _find_insertion_offset(content: bytes, end_marker: bytes) -> int:
    offset = content.rfind(end_marker)
    return offset if offset >= 0 else len(content)
