"""Turn the typography of a formula (subscripts, LaTeX, HTML, phase labels) into plain text."""

import html
import re
import unicodedata

_PERIODIC_TABLE = """
    H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb
    Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm
    Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og
"""
#: Each element's symbol, with its atomic number.
SYMBOLS = {symbol: z for z, symbol in enumerate(_PERIODIC_TABLE.split(), start=1)}

NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+][0-9]+)?"

# Marks both ends of a subscript, so that its digits never fuse with digits on the line.
_EDGE = "\0"

_PUNCTUATION = str.maketrans(
    dict.fromkeys("\ufeff\u200b\u200c\u200d\u200e\u200f\u2060", "")
    | dict.fromkeys("\u00ad\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2022\u22c5\u2219\u30fb\uff65\u0387*", "·")
    | dict.fromkeys("\u2032\u2033\u2019\u201d", "'")
    | {"\u2044": "/", "\u2215": "/", "\u00b5": "\u03bc"}
)

_SUBSCRIPTS = [
    r"<(?:sub|inf)>([^<>]*)</(?:sub|inf)>",
    r"(?:_|\\textsubscript)\s*\{([^{}]*)\}",
    r"_\(([^()]*)\)",
    rf"_({NUMBER}|[a-z])",
    rf"~({NUMBER})~",
    r"([\u2080-\u209c]+)",
]
_MARKUP = [
    (r"</?(?:i|b|em|strong|span)(?: [^<>]*)?>", ""),
    (r"\^\{?(?:\\prime)+\}?|\\prime", "'"),
    (r"\\[td]?frac\{([0-9]+)\}\{([0-9]+)\}", r"\1/\2"),
    (r"\\(?:math(?:rm|it|bf|sf)|text(?:rm|it|bf)?|ensuremath|mbox|c[eh])\s*\{([^{}]*)\}", r"{\1}"),
    (r"\{([.,])\}", r"\1"),
    (r"(?<=[0-9}])_(?=\([^()]*[xyzδ])", ""),  # Fe_3_(1-x) is a product
    *((pattern, rf"{_EDGE}\1{_EDGE}") for pattern in _SUBSCRIPTS),
    (r"\\(?:math(?:rm|it|bf|sf)|text(?:rm|it|bf)?|ensuremath|mbox|c[eh]|rm|left|right)\b", ""),
    (r"\\(?:cdot|bullet)", "·"),
    (r"\\[,;! ]|(?<=\S)~(?![0-9])", " "),
    (r"\\\{", "("),
    (r"\\\}", ")"),
    (r"\\(?=%|[a-z]{2})|\$", ""),
]

_ISOTOPE = re.compile(
    r"(?:([⁰¹²³⁴-⁹]{1,3})|\^\{?([0-9]{1,3})\}?|<sup>([0-9]{1,3})</sup>)(?P<symbol>[A-Z][a-z]?)"
)

_GREEK = (
    r"(?:[α-ξπ-ωϵ]|(?i:alpha|beta|gamma|delta|(?:var)?epsilon|zeta|eta|theta|kappa|lambda|sigma"
    r"|tau|omega)|mu|phi|chi)[0-9]?['\"]*(?:[- ]phase)?"
)
_STRUCTURE = (
    r"(?:(?i:bcc|fcc|d?hcp|bct|fct|amorphous|cubic|hexagonal|tetragonal|orthorhombic|rhombohedral"
    r"|trigonal|monoclinic|(?:dis)?ordered|bulk|pure|(?:thin )?film|ribbon|powder|single crystal)"
    r"|[LH]TP?|L1 ?[012oO]|L2 ?1|D[0O] ?(?:3|19|22)|C1 ?b|A(?:[123]|1[235])|\w+-type)"
)
#: Strukturbericht symbols that are also a valid piece of a formula, as in Fe80B20.
LABEL_OR_AMOUNT = r"(?:B(?:[12]|81?|20|27|31)|C(?:1[456]|2[23]|3[68]))"
_PREFIX = re.compile(
    rf"(?:(?:{_GREEK}|{_STRUCTURE})(?: ?- ?| )|[α-ξπ-ω]'*(?=[A-Z(])"
    rf"|(?:[achmort]|[1-9][0-9]?[HRT]|{LABEL_OR_AMOUNT}) ?- ?)(?=[^0-9 ])"
)
_SUFFIX = re.compile(
    rf"(?: ?\((?:{_STRUCTURE}|{LABEL_OR_AMOUNT}|s|[A-Za-z][a-z]+ite)\)"
    rf"|(?<=[^0-9 ]) ?\({_GREEK}\)| \({_GREEK}\)"
    rf"|(?:,? | ?- ?){_STRUCTURE})(?:[- ]phase)?$"
)


def to_plain(text: str) -> str:
    """Return `text` with amounts on the line, one kind of dash and dot, and single spaces.

    Unicode normalisation is applied only to characters for which it keeps the meaning: it would
    turn a superscript, which is a charge, an isotope or a footnote, into part of an amount.

    Raises
    ------
    ValueError
        For superscripts other than an isotope's mass, control characters and other alphabets.

    Examples
    --------
    >>> to_plain("Nd$_2$Fe₁₄B")
    'Nd2Fe14B'
    """
    text = html.unescape(text).translate(_PUNCTUATION).strip()
    if re.search(r"[\n\r\x85\u2028\u2029]", text):
        raise ValueError("it has several lines; give one formula at a time")
    if control := re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text):
        raise ValueError(f"it holds the control character {control[0]!r}; type it again")
    # In LaTeX bare braces only group and are not printed; elsewhere they are brackets.
    latex = re.search(r"[\\$_]", text)
    text = re.sub(r"[¹²³⁴-⁹](?=/[₀-₉])", lambda m: str(unicodedata.digit(m[0])), text)
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    text = text.replace(_EDGE * 2, "")
    if latex:
        text = re.sub(r"[{}]", "", text)
    text = re.sub(r"([0-9]*)([¼-¾⅐-⅞])", _vulgar_fraction, text)
    text = _ISOTOPE.sub(_without_mass_number, text)
    text = "".join(map(_plain_character, text)).translate(_PUNCTUATION)
    if "^" in text or "<sup>" in text or "textsuperscript" in text:
        raise ValueError("a superscript (a charge or a footnote) is not an amount; remove it")
    text = re.sub(f"(?<=[0-9]){_EDGE}+(?=[0-9])", " ", text)
    text = re.sub(r"-{2,}", "-", " ".join(text.replace(_EDGE, "").split()))
    return text.rstrip(".,; ")


def _without_mass_number(match: re.Match[str]) -> str:
    """Drop a raised number if the element after it can have that mass, as in ⁵⁷Fe."""
    mass = int(unicodedata.normalize("NFKC", match[1] or match[2] or match[3]))
    z = SYMBOLS.get(match["symbol"], 0)
    return match["symbol"] if z and 2 * z - 1 <= mass <= 2.6 * z + 1 else match[0]


def _vulgar_fraction(match: re.Match[str]) -> str:
    return repr(int(match[1] or 0) + unicodedata.numeric(match[2]))


def _plain_character(character: str) -> str:
    if character.isascii():
        return character
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind == "<super>":
        return "^"
    if kind in ("<sub>", "<wide>", "<font>"):
        return unicodedata.normalize("NFKC", character)
    name = unicodedata.name(character, "")
    if name.startswith(("CYRILLIC", "GREEK CAPITAL", "GREEK SMALL LETTER OMICRON")):
        alphabet = name.split()[0].title()
        raise ValueError(f"{character!r} is a {alphabet} letter; type it again in Latin letters")
    return character


def adds_up_to_100(text: str) -> bool:
    """Tell whether the numbers in `text` look like the percentages of an alloy."""
    return abs(sum(map(float, re.findall(NUMBER, text))) - 100) <= 1


def without_labels(text: str) -> str:
    """Remove phase and structure labels, which say nothing about composition.

    Examples
    --------
    >>> without_labels("L10-FePt"), without_labels("MnSi (B20)"), without_labels("Fe80(B20)")
    ('FePt', 'MnSi', 'Fe80(B20)')
    """
    while label := _PREFIX.match(text) or _SUFFIX.search(text):
        if re.fullmatch(rf"\W*{LABEL_OR_AMOUNT}\W*", label[0]) and adds_up_to_100(text):
            break
        text = text[: label.start()] + text[label.end() :]
    return text
