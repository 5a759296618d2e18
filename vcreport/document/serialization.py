"""Keep a tree encoded between stages, so that only a task with work to do pays to decode it."""

from typing import NewType

from msgspec.json import decode, encode

from vcreport.document.nodes import Chapter

EncodedTree = NewType("EncodedTree", bytes)


def encode_tree(chapter: Chapter) -> EncodedTree:
    return EncodedTree(encode(chapter))


def decode_tree(tree: EncodedTree) -> Chapter:
    return decode(tree, type=Chapter)
