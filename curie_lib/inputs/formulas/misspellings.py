"""Say why a text is not a formula, or why a grammatical formula is probably not what was meant."""

import re
from functools import lru_cache

from curie_lib.inputs.formulas.typography import LABEL_OR_AMOUNT, NUMBER, SYMBOLS, adds_up_to_100

#: Cells that stand for a missing value, in lower case.
MISSING = frozenset(["", "nan", "n/a", "na", "n.a.", "n.a", "<na>", "none", "null", "-", "–", "?"])

_ELEMENT = "(?:" + "|".join(sorted(SYMBOLS, key=lambda symbol: (-len(symbol), symbol))) + ")"
_RARE_EARTH = "(?:Y|La|Ce|Pr|Nd|Sm|Gd|Tb|Dy|Ho|Er|Tm|Yb|Lu|Th)"
_ANION = "(?:[OHNSFI]|Cl|Br|Se|Te)(?![a-z])"
_TEMPERATURE = r"[ (](?:[0-9.]+ ?(?:K|[°º] ?[CK])|[0-9]{3,}(?:\.[0-9]+)? ?C)\)?$"
_WRITE_OUT = "write the amounts out, as in"

# The first pattern that matches names the cause; {0} is what it matched, {1} its first group.
_REFUSALS = [
    (r"^#[A-Z/0]+[!?]?$|^Err:[0-9]+$", "it is a spreadsheet error value; mend the cell"),
    (r"^[-+0-9.,/: ]+([eE][-+]?[0-9]+)?$", "it is a number or a date, with no element"),
    (_TEMPERATURE, "{0!r} is a temperature, not atoms; give the formula alone"),
    (r"[0-9] ?(?:[nμu]m|Å|ML)\b", "it describes layers or several phases; give one at a time"),
    (r"(?i:doped|substituted)", f"the dopant's amount is not given; {_WRITE_OUT} Zn0.95Co0.05O"),
    (
        r"[-+±] ?[0-9.]*([xyzδdεαX]|delta)(?![a-z]|-[A-Z])|(?<=[0-9)·(])([xyzδn])(?![a-z])"
        rf"|(?<![A-Za-z])(?:{_ELEMENT})*?(?!Dy){_ELEMENT} ?([xyzδ])(?![a-z])",
        "the variable {1} has no value; write the amounts out or add it, as in '({1} = 0.2)'",
    ),
    (r"(?<![A-Za-z])Mm|Mm(?![a-z])|^MM", "Mm is mischmetal, not an element; name its elements"),
    (r"\((I{1,3}|IV|VI{1,2})\)", "{0} is an oxidation state, not atoms; remove it"),
    (
        r"[A-Za-z0-9][+-](?:$|\))|[0-9]\+(?=[A-Z][a-z]?[0-9]?[+-])",
        "a charge is no amount; remove it",
    ),
    (r"[/|@+&;]| and | on ", "{0!r} joins layers or several phases; give one at a time"),
    (
        r"\(([A-Z][a-z]?(?: ?[,-] ?[A-Z][a-z]?)+)\)",
        f"the shares of {{1}} are not given; {_WRITE_OUT} (Nd0.8Dy0.2)2Fe14B",
    ),
    (r": ?[A-Z]", f"the dopant's amount is not given; {_WRITE_OUT} Zn0.95Co0.05O"),
    (
        rf"^{_ELEMENT}(?: ?- ?{_ELEMENT})+$",
        f"it names an alloy system without amounts; {_WRITE_OUT} Nd2Fe14B or Ni80Fe20",
    ),
    (
        rf"%|^(?=.*[0-9])[0-9. ]*{_ELEMENT}[0-9. ]*(?:- ?(?:[0-9.]+ ?)?{_ELEMENT}[0-9. ]*)+$"
        rf"|^(?:[0-9.]+ ?{_ELEMENT} ?){{2,}}$",
        "it does not say whether these are atomic or weight percent; add 'at.%' or 'wt.%'",
    ),
    (r"[0-9]*\.[0-9]*\.[0-9]*|(?<![0-9])\.(?![0-9A-Z(])", "{0!r} is a malformed number"),
    (r"[A-Z].*, ?[A-Z]", "a comma separates several formulas or unstated shares; give one formula"),
    (
        r"[A-Za-z0-9)] ?- ?[0-9.]*[A-Z(][A-Za-z]?[0-9A-Z]",
        "a dash joins several phases; give one, or a solid solution as in (BiFeO3)0.7(BaTiO3)0.3",
    ),
    (r"(?:AI|A1)(?![a-z])", "unknown symbol A; {0} was probably typed for Al, with a small L"),
    (
        r"(?<![A-Z])(RE|TM|Ln|Me|[RMAXTZQ])(?=[0-9(]|[A-Z][a-z]|$)|(?<=[a-z0-9])([RMAXTZQ])O[0-9]",
        "{1} is a placeholder, not an element; put the element in its place",
    ),
    (r"[0-9] [0-9]", "two numbers stand side by side ({0!r}); remove the stray one or the space"),
    (r" \([^()]*\)$|[(\[][0-9, -]*[)\]]", "{0!r} is a remark, not atoms; remove it"),
]

# Names of alloy families, which list elements without amounts.
_FAMILIES = [
    rf"{_RARE_EARTH}+(?:Fe|Co)+[BN]|{_RARE_EARTH}+FeCo|{_RARE_EARTH}{{2}}Fe",
    r"SmCo(?:Fe|Cu|Zr)*|AlNiCo|MnAlC|FeSiAl|FeCrAl|FeCrCo|CoCrPt|CoZr(?:Nb|Ta)|GaMnAs|GdSiGe",
    r"(?:CoFe|FeCo|FeNi|(?:Fe|Co)(?:Si|Zr|Ga))B|FeBSi|MnFeP(?:Si|As|Ge)|LaFe(?:Co|Mn)SiH?",
    r"(?=.*(?:Fe|Co|Ni))(?=.*B(?![a-z]))(?!.*O)(?:[A-Z][a-z]?){4,}",  # glasses, and doped NdFeB
    r"(?:La|Pr|Nd)(?:Ca|Sr|Ba)MnO|(?:Mn|Ni)ZnFeO",
]

_DOUBTS = [
    (
        r"^(?:[A-Z][0-9]+|[NY][0-9]{2}[SU]?H|SS ?[0-9]+)$",
        "it looks like a magnet grade or a sample label, not a formula",
    ),
    (
        rf"^(?=[A-Za-z]+$)(?:{'|'.join(_FAMILIES)})$",
        "it is the usual name of a family of alloys, not of equal amounts; give the amounts",
    ),
    (
        # Pairs of capitals that spell a common element, except in carbonates, carbonyls and such.
        rf"{_RARE_EARTH}[0-9.]*(CO)(?![a-z])"
        r"|(CO(?<!HCO)(?<!H[0-9]CO)(?!3|OH|[O2]?\))|ND(?![34])|SC(?!N)|^PB|^HO"
        r"|NI|CU|SI|(?<!C)SN|SB|BI|IN|NB|YB|HF|PD|CD|DY)(?![a-z])",
        "letter case: {1} probably stands for one element; if it is two, put a 1 between them",
    ),
    (r"^(?!U)[A-Z]{3,}$| [A-Z]{2,}$|[BFH]C[CP]|II", "{0!r} looks like an abbreviation, not atoms"),
    (
        r"Po|No|Cn|Nh|Hs|Bh",
        "letter case: {0} is a short-lived element; two elements, in capitals, are probably meant",
    ),
    (r"O\.[0-9]", "the letter O was probably typed for a zero in {0!r}"),
    (
        rf"I\.[0-9]|^{_RARE_EARTH}[0-9]*(?:Mn|Fe|Co|Ni)I[0-9]",
        "the letter I was probably typed for the digit 1",
    ),
    (r"CI(?![a-z])|^[A-Z][a-z]?C1[2-4]$", "{0!r} probably stands for a chloride, with a small L"),
    (
        r"[A-Za-z)]0[0-9]|^[A-Za-z]+0[A-Za-z]*$|[CH]0(?!\.)"
        # One large amount with a zero inside ends a formula that has no oxygen, as in CoFe204.
        r"|^(?!.*O(?![a-z]))(?!.*(?<![0-9.])[0-9]{2,}[^0-9]).*[A-Za-z)][1-9][0-9]?0[1-9][0-9]?$",
        "a zero was probably typed for the letter O",
    ),
    (
        rf"\((?:(?!{_ANION})[A-Z][a-z]?){{2,}}\)"
        r"|\((?!(?:OH|CN|CO|NO|NCS|SCN|HCOO)\))[A-Za-z]+\)(?![0-9.])",
        "the shares of the elements in {0} are not given and were taken to be equal",
    ),
    (
        r"^[A-Za-z]{3,} ?(?:2[5-9]|[3-9][0-9]|[0-9]{3,})(?: ?[KC])?$|[A-Za-z] [0-9]{2,}[A-Z]"
        r"|^[A-Za-z]+[0-9]{3,}[KC]$",
        "the number is probably a percentage, a grade or a temperature, not a count of atoms",
    ),
]

_COMPILED_REFUSALS = [(re.compile(pattern), cause) for pattern, cause in _REFUSALS]
_COMPILED_DOUBTS = [(re.compile(pattern), cause) for pattern, cause in _DOUBTS]

#: An oxidation state, a remark or a temperature, which the grammar alone would take for atoms.
NOT_ATOMS = re.compile(
    rf"\(I(?:I{{0,2}}|V)\)|\(VI+\)|[^ ]{{4}} \([^()]*\)$(?<!OH\))|{_TEMPERATURE}"
)

#: A full stop that could equally join two compounds, as in CuSO4.5H2O.
AMBIGUOUS_DOT = re.compile(
    rf"(?:{_ANION}|[ON][0-9]?\))(?:[1-9][0-9]?)?\.[1-9][0-9]?\(?"
    rf"(?:[HD]2O|NH3|(?!{_ANION})[A-Z][A-Za-z0-9()]*?{_ANION}[0-9)]*(?:$|·|(?<![A-Za-z]0)\.[0-9]*[A-Z(]))"
    r"|\)[0-9]*\.[0-9]+\(?[HD]2O"
)


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds a mark such as "n/a". Na is sodium."""
    return cell.lower() in MISSING and cell != "Na"


def _first_cause(text: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, cause in rules:
        if match := pattern.search(text):
            return cause.format(match[0].strip(), *filter(None, match.groups()))
    return ""


def why_refused(text: str) -> str:
    """Name the most likely reason why plain `text`, which is not grammatical, is no formula."""
    if cause := _first_cause(text, _COMPILED_REFUSALS):
        return cause
    words = re.findall(r"[A-Za-z]+", text)
    if words and not re.search(r"^[A-Z]?[a-z]{5,}(?: |$)|[^A-Za-z0-9.() ]", text):
        recased = re.sub(r"[A-Za-z]+", lambda word: _recase(word[0]) or "?", text)
        if "?" not in recased and recased != text:
            return f"letter case matters (Co is cobalt, CO is C and O); perhaps {recased} is meant"
    if (typo := re.search(rf"{_ELEMENT}l(?=[0-9.])", text)) and typo[0] not in SYMBOLS:
        return f"unknown symbol {typo[0]}; a small L was probably typed for the digit 1"
    if re.search(r"[a-z]{3}|^[A-Z]{3,}$", text):
        return "it is a name or an abbreviation, or holds a word; give the chemical formula alone"
    if unknown := [s for s in re.findall(r"[A-Z][a-z]*|[a-z]+", text) if s not in {*SYMBOLS, "D"}]:
        return f"unknown symbol {unknown[0]}; check the spelling and the letter case"
    if stray := re.search(r"[^A-Za-z0-9.() ]", text):
        return f"{stray[0]!r} has no meaning in a formula; remove it"
    return "a number or a dot is out of place; an amount follows its element, as in Fe2O3"


def _recase(word: str) -> str | None:
    """Split letters of any case into element symbols, two-letter symbols first."""
    spelled = {len(word): ""}
    for start in reversed(range(len(word))):
        for end in (start + 1, start + 2):
            if end in spelled and (symbol := word[start:end].capitalize()) in SYMBOLS:
                spelled[start] = symbol + spelled[end]
    return spelled.get(0)


@lru_cache(maxsize=2**16)  # a table's formulas are read once to check them and once to predict
def why_doubted(text: str) -> str:
    """Say why the literal reading of a grammatical formula is probably not meant, or return ""."""
    if cause := _first_cause(text, _COMPILED_DOUBTS):
        return cause
    zeros = re.sub(r"(?<=[0-9])O(?![a-z0-9])", "0", text)
    if zeros != text and adds_up_to_100(zeros) and not adds_up_to_100(text):
        return f"the letter O was probably typed for a zero, as in {zeros}"
    if " " in text:
        pieces = [set(re.findall(r"[A-Z][a-z]?", piece)) for piece in text.split()]
        compounds = [piece for piece in pieces if len(piece) > 1]
        if compounds and "·" not in text and sum(map(len, pieces)) > len(set().union(*pieces)):
            return "it looks like several formulas, which were added up; give one at a time"
        label = re.search(rf"^{LABEL_OR_AMOUNT} | {LABEL_OR_AMOUNT}$", text)
        if label and compounds and not adds_up_to_100(text):
            return f"{label[0].strip()} was read as atoms; put a structure label in brackets"
    if re.fullmatch(rf"[A-Z][a-z] ?(?=[1-9][0-9]){NUMBER}", text) and not adds_up_to_100(text):
        return "one element with a large amount is probably a grade or an isotope"
    return ""
