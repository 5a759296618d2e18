"""Resolve a LaTeX colour specification to red, green and blue components from 0 to 255."""

from contextlib import suppress

from vcreport.errors import InputError
from vcreport.latex.macros import Macros, get_colour_key
from vcreport.latex.tokens import Item, serialize_tokens

Colour = tuple[float, ...]
_WHITE = (255.0, 255.0, 255.0)


def resolve_colour(model: str, name: str, macros: Macros) -> Colour | None:
    r"""Resolve \color[model]{name}. Return None if the colour is unknown or invalid."""
    with suppress(ValueError):
        components = (
            _parse_components(model, name) if model else _mix_colours(name.split("!"), macros)
        )
        if len(components) == 3 and all(0 <= component <= 255 for component in components):
            return components
    return None


def format_rgb(components: Colour | None, name: str, command: Item) -> str:
    """Format `components` as "r,g,b". Raise InputError for the colour `name` if they are None."""
    if components is None:
        hint = "use a name such as teal, #1a5fb4, or \\definecolor in report/macros.tex"
        raise InputError(f"{name} is not a known colour; {hint}", line=command.line)
    return ",".join(str(round(component)) for component in components)


def _parse_components(model: str, text: str) -> Colour:
    """Convert `text`, which is in the xcolor `model`, to RGB. Raise ValueError if it is invalid."""
    if model == "HTML":
        return tuple(bytes.fromhex(text))
    match model, [float(number) for number in text.replace(",", " ").split()]:
        case "RGB", components:
            return tuple(components)
        case "rgb", components:
            return tuple(255 * component for component in components)
        case "gray", [level]:
            return (255 * level,) * 3
        case "cmyk", [*cmy_components, black]:
            return tuple(255 * (1 - min(1, component + black)) for component in cmy_components)
    raise ValueError(model)


def _mix_colours(parts: list[str], macros: Macros) -> Colour:
    """Evaluate an xcolor mixture: blue!60!black is 60% blue, and red!20 is mixed with white."""
    mixture = _resolve_colour_name(parts[0], macros)
    for index in range(1, len(parts), 2):
        weight = float(parts[index]) / 100
        next_colour = (
            _resolve_colour_name(parts[index + 1], macros) if index + 1 < len(parts) else _WHITE
        )
        mixture = tuple(
            weight * a + (1 - weight) * b for a, b in zip(mixture, next_colour, strict=True)
        )
    return mixture


def _resolve_colour_name(name: str, macros: Macros) -> Colour:
    """Look up `name` among the user's colours, then among the CSS colours."""
    from tinycss2.color3 import parse_color

    if definition := macros.get(get_colour_key(name)):
        model, _, text = serialize_tokens(definition.body).partition(":")
        return _parse_components(model, text) if model else _mix_colours(text.split("!"), Macros())
    css_colour = parse_color(name)
    if not isinstance(css_colour, tuple):
        raise ValueError(name)
    return tuple(255 * component for component in css_colour[:3])
