"""Parse a BibTeX name list, and reject one whose commas probably separate people."""

import re

from pybtex.bibtex.utils import split_name_list, split_tex_string
from pybtex.database import Person
from pybtex.exceptions import PybtexError

from vcreport.bibliography.model import ET_AL, Name, is_east_asian, join_run_text
from vcreport.bibliography.tex_text import convert_latex_to_runs
from vcreport.errors import InputError

# Capitalized particles, which BibTeX takes as part of the family name before a comma.
_PARTICLE = re.compile(r"van|von|de[lnr]?|della|d[aiu]|dos|l[aeo]|el|al|ben|te[nr]|st\.?|mac", re.I)
_INITIALS = re.compile(r"(?:[A-Z]\.?-?){1,3}")
_COMPOUND_SURNAME = re.compile(
    "欧阳|歐陽|司马|司馬|上官|诸葛|諸葛|东方|皇甫|尉迟|公孙|慕容|长孙|宇文|司徒|司空|夏侯|令狐|"
    "端木|南宫|西门|独孤|轩辕|申屠|呼延|闻人|澹台|淳于|太史|钟离|濮阳|赫连|拓跋|万俟|鲜于"
)
_COMMON_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏"
    "吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万"
    "覃武钱戴严莫孔向常汤康易乔赖文施洪辛柯庄張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮"
)


def parse_name_list(latex: str) -> list[Name]:
    """Parse names that are separated by "and". Raise `InputError` for an ambiguous list."""
    items = [item for item in split_name_list(latex) if item]
    # In a list with several "Family, Given" items, no comma separates two people.
    is_inverted_list = sum(len(split_tex_string(item, ",")) > 1 for item in items) > 1
    names = []
    for item in items:
        text = _convert_to_text(item)
        if all(is_east_asian(character) for character in text if character.isalpha()):
            names += _parse_east_asian_names(text, is_inverted_list=is_inverted_list)
        else:
            names.append(_parse_name(item, is_inverted_list=is_inverted_list))
    return names


def _convert_to_text(latex: str) -> str:
    return join_run_text(convert_latex_to_runs(latex))


def _create_separator_error(text: str) -> InputError:
    return InputError(
        f'put " and " between the names in {text[:60]!r}; if it is one name, put braces around '
        "the family name, or write a Chinese or Japanese name without the comma"
    )


def _parse_name(latex: str, *, is_inverted_list: bool) -> Name:
    parts = split_tex_string(latex.rstrip(", "), ",")
    if "family=" in latex:
        # biblatex's long form: family=Dam, given=Jan, prefix=van
        name_fields = {part.partition("=")[0].strip(): part.partition("=")[2] for part in parts}
        family_name = f"{name_fields.get('prefix', '')} {name_fields.get('family', '')}".strip()
        parts = [
            f"{{{family_name}}}",
            name_fields.get("suffix", ""),
            f"{{{name_fields.get('given', '')}}}",
        ]
    if len(parts) > 3 or (len(parts) == 3 and " " in parts[1].strip()):
        raise _create_separator_error(latex)
    if len(parts) == 2 and not is_inverted_list and _are_two_full_names(*parts):
        raise _create_separator_error(latex)
    try:
        person = Person(", ".join(parts))
    except PybtexError:
        raise _create_separator_error(latex) from None
    family = person.prelast_names + person.last_names
    name_parts = (family, person.bibtex_first_names, person.lineage_names)
    return Name(*(_convert_to_text(" ".join(tokens)) for tokens in name_parts))


def _are_two_full_names(left: str, right: str) -> bool:
    """Return whether the text on each side of a comma may be a full name: "Ann Abel, Bo Boyd"."""
    left_words, right_words = split_tex_string(left), split_tex_string(right)
    if len(left_words) < 2 or len(right_words) < 2:
        return False
    if left_words[0].islower() or _PARTICLE.fullmatch(left_words[0]):
        return False
    # "Abel A, Boyd B" is two names, and "Vargas Llosa, Jorge M." is one.
    return bool(_INITIALS.fullmatch(left_words[-1]) or not _INITIALS.fullmatch(right_words[-1]))


def _parse_east_asian_names(text: str, *, is_inverted_list: bool) -> list[Name]:
    """Parse Chinese names, where a comma is ambiguous.

    Zotero writes one name as "周, 志华"; Chinese databases write two as "王明, 李红".
    """
    parts = [part for part in re.split("[,，;；、]", "".join(text.split())) if part]
    if text.count(",") == 1 and len(parts) == 2 and max(map(len, parts)) <= 2:
        is_one_name = min(map(len, parts)) == 1 or _COMPOUND_SURNAME.fullmatch(parts[0])
        if parts[1] != "等" and (is_one_name or is_inverted_list):
            return [Name("".join(parts))]
        if ", " in text and parts[1][0] not in f"{_COMMON_SURNAMES}等":
            raise _create_separator_error(text)
    return [ET_AL if part == "等" else Name(part) for part in parts]
