"""Reduce the CSS of an SVG to features that every renderer supports."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import tinycss2

from vcreport.errors import InputError

CssVariables = dict[str, list[Any]]

_EXTERNAL_FILE_ERROR = "refers to another file; embed that file in it"


def simplify_styles(root: Element) -> None:
    """Resolve var() and light-dark() in place. The light colour is used, as the page is light."""
    for style_element in root.iter("style"):
        style_element.text = _remove_unused_rules(style_element.text or "")
    variables: CssVariables = {}
    for element in root.iter():
        for declaration in iter_declarations(element):
            if declaration.name.startswith("--"):
                variables.setdefault(declaration.name, declaration.value)
    for element in root.iter():
        for key, value in element.items():
            if "(" in value and key != "href":
                element.set(key, _simplify_css(value, variables))
        if element.tag == "style":
            element.text = _simplify_css(element.text or "", variables)


def iter_declarations(element: Element) -> Iterator[Any]:
    """Yield the declarations of the style attribute and, for <style>, of its qualified rules."""
    blocks = [element.get("style", "")]
    if element.tag == "style":
        rules = tinycss2.parse_stylesheet(element.text or "")
        blocks += [rule.content for rule in rules if rule.type == "qualified-rule"]
    for block in filter(None, blocks):
        items = tinycss2.parse_blocks_contents(block)
        yield from (item for item in items if item.type == "declaration")


def _remove_unused_rules(css: str) -> str:
    """Remove @font-face rules, whose fonts are replaced, and dark-theme rules. Reject @import."""
    retained_rules = []
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
        keyword = getattr(rule, "lower_at_keyword", "")
        if keyword == "import":
            raise InputError(_EXTERNAL_FILE_ERROR)
        is_dark_theme = keyword == "media" and "dark" in tinycss2.serialize(rule.prelude)
        if rule.type != "error" and keyword != "font-face" and not is_dark_theme:
            retained_rules.append(rule.serialize())
    return "\n".join(retained_rules)


def _simplify_css(css: str, variables: CssVariables) -> str:
    return "".join(_serialize_tokens(tinycss2.parse_component_value_list(css), variables)).strip()


def _serialize_tokens(tokens: list[Any], variables: CssVariables) -> Iterator[str]:
    for token in tokens:
        if token.type == "url":
            _reject_external_url(token.value)
        if token.type == "{} block":
            yield from ("{", *_serialize_tokens(token.content, variables), "}")
        elif token.type == "function":
            yield from _serialize_function(token, variables)
        elif token.type != "error":
            yield token.serialize()


def _serialize_function(function: Any, variables: CssVariables) -> Iterator[str]:
    """Yield the CSS of a function token, with var() and light-dark() resolved."""
    arguments = function.arguments
    comma_index = arguments.index(",") if "," in arguments else len(arguments)
    first_argument, remaining_arguments = arguments[:comma_index], arguments[comma_index + 1 :]
    if function.lower_name == "url":
        url = next((token.value for token in first_argument if token.type == "string"), "")
        _reject_external_url(url)
        yield f"url({url})" if url.startswith("#") else function.serialize()
    elif function.lower_name == "light-dark":
        yield from _serialize_tokens(first_argument, variables)
    elif function.lower_name == "var":
        name = tinycss2.serialize(first_argument).strip()
        other_variables = {
            other_name: value for other_name, value in variables.items() if other_name != name
        }
        yield "".join(
            _serialize_tokens(variables.get(name, remaining_arguments), other_variables)
        ).strip()
    else:
        yield from (f"{function.name}(", *_serialize_tokens(arguments, variables), ")")


def _reject_external_url(url: str) -> None:
    if not url.startswith(("#", "data:")):
        raise InputError(_EXTERNAL_FILE_ERROR)
