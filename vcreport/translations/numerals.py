"""Find the numbers in prose, written in digits, in English words or in Chinese numerals."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from unicodedata import normalize

from vcreport.document.patterns import compile_lazily


def _map_words(words: str, values: Iterable[int]) -> dict[str, int]:
    return dict(zip(words.split(), values, strict=True))


_SMALL_VALUES = (*range(20), *range(20, 100, 10))
_DIGIT_VALUES = {
    **_map_words(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy "
        "eighty ninety",
        _SMALL_VALUES,
    ),
    **_map_words(
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
        "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
        "thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth",
        _SMALL_VALUES,
    ),
    **_map_words("零 一 二 三 四 五 六 七 八 九 〇 两", [*range(10), 0, 2]),
}
_SCALE_VALUES = {
    **_map_words("dozen hundred thousand million billion", [12, 100, 10**3, 10**6, 10**9]),
    **_map_words("hundredth thousandth millionth", [100, 10**3, 10**6]),
    **_map_words("十 百 千 万 亿", [10, 100, 10**3, 10**4, 10**8]),
}
# Other words, and the numbers that a translation may write for them.
_IMPLIED_NUMBERS = {
    "no none nothing never vanishes nonzero positive nonnegative 无 没 空 正 负": "0",
    "a an each every per once single unit 单 每": "1",
    "twice double doubled doubles doubling both pair binary square squared 双 倍 俩 方": "2",
    "thrice triple tripled triples cube cubed cubic": "3",
    "quadruple quadrupled quadruples": "4",
    "half halve halved halves halving 半": "0.5 50 1 2",
    "quarter quarters": "0.25 25 75 4 15",
    "decade": "10",
    "century": "100",
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = compile_lazily(
    r"\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)\b"
)
_DECADE = compile_lazily(r"(\d\d) ?世纪 ?(\d0) ?年代")
_AFTERNOON_HOUR = compile_lazily(r"(\d\d?)(?::\d\d)? ?p\.?m\b|(?:下午|晚上) ?(\d\d?)")
_ZERO_MINUTES = compile_lazily("(?<=[0-9]):00(?![0-9])")
_FULL_WIDTH_NUMBER = compile_lazily("[０-９]+(?:．[０-９]+)?")
_DIGITS = r"[0-9]{1,3}(?:[,\u00a0\u2009\u202f][0-9]{3}){1,9}(?![0-9])|[0-9]{1,30}"
_NUMBER = compile_lazily(
    rf"((?<![0-9A-Za-z%°)\]-])[-−](?=[0-9]))?((?:{_DIGITS})(?:\.[0-9]{{1,30}})?)"
    r"( ?(?:[百千]?[万亿]|[百千]|(?:hundred|thousand|million|billion)\b))?"
)
_DIGIT_GROUPS = compile_lazily("[0-9]{1,3}(?:[, ，][0-9]{3})+")
_TOKEN = compile_lazily(r"[a-z]+|[^\s-]")
_CHINESE_DECIMAL = compile_lazily("([零一二三四五六七八九十]{1,3})点([零一二三四五六七八九]{1,9})")
_MAX_NUMERAL_TOKENS = 20


def iter_typed_numbers(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield the canonical form, the typed form and the offset of each number in digits."""
    text = _FULL_WIDTH_NUMBER.sub(lambda match: normalize("NFKC", match[0]), text)
    text = _DECADE.sub(lambda match: f"{int(match[1]) - 1}{match[2]}".ljust(len(match[0])), text)
    text = _ZERO_MINUTES.sub("   ", text)
    for match in _NUMBER.finditer(text):
        sign, digits, scale = match.groups("")
        value = Decimal(re.sub(r"[,\s]", "", digits))
        for token in _TOKEN.findall(scale):
            value *= _SCALE_VALUES[token]
        yield _format_number(-value if sign else value), match[0], match.start()


def find_number_words(text: str) -> set[str]:
    """Return the canonical form of each number that the words of `text` may stand for."""
    lowercase = text.lower()
    tokens = _TOKEN.findall(lowercase)
    values: set[int | Decimal] = set()
    for numeral in _iter_numerals(tokens):
        # "Two three-point sets" and "between one and two" contain separate numbers.
        for end in range(1, len(numeral) + 1):
            values.update(_evaluate_numeral(part) for part in (numeral[:end], numeral[end - 1 :]))
        if all(_DIGIT_VALUES.get(token, 10) < 10 for token in numeral):
            values.add(int(_join_digits(numeral)))
    for whole, fraction in _CHINESE_DECIMAL.findall(text):
        values.add(Decimal(f"{_evaluate_numeral(whole)}.{_join_digits(fraction)}"))
    values.update(10 * _DIGIT_VALUES.get(digit, 0) for digit in re.findall("(.)成", text))
    values.update(_MONTHS.split().index(month[:3].lower()) + 1 for month in _MONTH.findall(text))
    for hour in map("".join, _AFTERNOON_HOUR.findall(lowercase)):
        values.add(int(hour) + 12)
    values.update(int(hour) - 12 for hour in re.findall(r"(1[3-9]|2[0-3]):\d\d", text))
    numbers = set(map(_format_number, values))
    # A comma or a space may separate two numbers, or the thousands of one.
    for digits in _DIGIT_GROUPS.findall(text):
        numbers.update([re.sub("[, ，]", "", digits), *re.split("[, ，]", digits)])
    if re.search("负|零下|minus|negative|below zero", lowercase):
        numbers.update(number for number, _, _ in iter_typed_numbers(text))
        numbers.update([f"-{number}" for number in numbers])
    for words, implied in _IMPLIED_NUMBERS.items():
        if not set(words.split()).isdisjoint(tokens):
            numbers.update(implied.split())
    return numbers


def _iter_numerals(tokens: Iterable[str]) -> Iterator[list[str]]:
    """Yield each run of number words, in singular form and without "and"."""
    numeral: list[str] = []
    for token in (*tokens, ""):
        word = token.removesuffix("s").removesuffix("fold")
        if word in _DIGIT_VALUES or word in _SCALE_VALUES:
            numeral.append(word)
        elif numeral and token != "and":
            yield numeral[:_MAX_NUMERAL_TOKENS]
            numeral = []


def _evaluate_numeral(tokens: Iterable[str]) -> int:
    """Return the value of a numeral such as "two hundred five" or 三万五千."""
    terms: list[int] = []
    for token in tokens:
        if scale := _SCALE_VALUES.get(token):
            factor = 0
            while terms and terms[-1] < scale:
                factor += terms.pop()
            terms.append((factor or 1) * scale)
        else:
            terms.append(_DIGIT_VALUES[token])
    return sum(terms)


def _join_digits(tokens: Iterable[str]) -> str:
    return "".join(str(_DIGIT_VALUES[token]) for token in tokens)


def _format_number(value: int | Decimal) -> str:
    digits = f"{Decimal(value):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
