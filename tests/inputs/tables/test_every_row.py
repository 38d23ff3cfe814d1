"""No unlabelled row is dropped, and every row and cell comes back from `curie predict --out`."""

import csv
import datetime
import io
import statistics
from pathlib import Path

import odfdo
import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font
from workbooks import saved, workbook

from curie_lib import CurieRegressor
from curie_lib.cli import main
from curie_lib.cli import predict as command
from curie_lib.inputs.measurements import read_measurements
from curie_lib.inputs.tables import Ambiguous, numeric_column, read_table, table_bytes, unused_rows
from curie_lib.inputs.tables.summaries import sums_up_column

CASES = Path(__file__).parent / "cases"


def delimited(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode()


NUMBERS = st.one_of(
    st.integers(-5, 12),
    st.integers(870, 880).map(lambda hundredths: hundredths / 100),
    st.integers(0, 140_000).map(lambda hundredths: hundredths / 100),
)


@st.composite
def numeric_rows(draw):
    """Rows of numbers with gaps, among which some are the mean, sum or spread of those above."""
    width = draw(st.integers(2, 5))
    row = st.lists(NUMBERS | st.none(), min_size=width, max_size=width)
    filled = row.filter(lambda cells: any(cell is not None for cell in cells))
    rows = draw(st.lists(filled, min_size=1, max_size=12))
    kinds = [sum, statistics.fmean, statistics.pstdev, statistics.median, min, max]
    for statistic in draw(st.lists(st.sampled_from(kinds), max_size=3)):
        columns = [[x for x in column if x is not None] for column in zip(*rows, strict=True)]
        rows.append([round(statistic(column), 2) if column else None for column in columns])
    return rows


@settings(max_examples=300)
@given(
    numeric_rows(),
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.sampled_from(["header", "title", "none"]),
)
def test_no_unlabelled_numeric_row_is_dropped(rows, form, top):
    names = ["a", "c", "volume", "moment", "Tc"][-len(rows[0]) :]
    above = {"header": [names], "title": [["Batch 7"], [], names], "none": []}[top]
    content = saved(workbook(above + rows)) if form == "xlsx" else delimited(above + rows, form)
    options = {} if form == "xlsx" or top != "none" else {"separator": form}
    try:
        table = read_table(content, **options)
    except Ambiguous as question:
        assert question.option == "sum_row"
        table = read_table(content, sum_row="data", **options)
    assert not unused_rows(table).any()
    read = zip(*(numeric_column(table, name) for name in table), strict=True)
    assert [[x for x in row if x == x] for row in read] == [
        [x for x in row if x is not None] for row in rows
    ]


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    """Score a file with a small model, and give the cells that --out holds, by column."""
    model = CurieRegressor(n_jobs=1).fit(["Fe", "Co", "Ni", "FeCo"], [1043, 1388, 627, 1250])
    folder = tmp_path_factory.mktemp("rows")

    def run(content, suffix):
        (folder / "mine").write_bytes(content)
        out = folder / f"out{suffix}"
        assert main(["predict", "--file", str(folder / "mine"), "--score", "--out", str(out)]) == 0
        if suffix == ".xlsx":
            rows = list(openpyxl.load_workbook(out).active.values)
        else:
            rows = list(csv.reader(io.StringIO(out.read_text("utf-8-sig"))))
        return {name: cells for name, *cells in zip(*rows, strict=True)}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "chosen_model", lambda args: model)
        yield run


SAMPLES = st.fixed_dictionaries(
    {
        "Alloy": st.sampled_from(["Fe3Co", "CoNi", "Fe₃Ni", "permalloy", "Fe304"]),
        "Tc (K)": st.integers(300, 1400) | st.sampled_from([612.25, ">300", "n.m.", None]),
        "Lot": st.sampled_from([None, "007", "1.10", "Müller; 2 h, 5 °C", 'a "b"', "a\nb", 1.875]),
        "mark": st.sampled_from(
            ["", "", "hidden", "struck out", "struck Tc", "comment", "summary"]
        ),
    }
)
FIRST = {"Alloy": "FeNi", "Tc (K)": 790, "Lot": datetime.datetime(2024, 3, 1), "mark": ""}


@settings(max_examples=60)
@given(st.lists(SAMPLES, max_size=8), st.sampled_from([".xlsx", ".csv"]), st.booleans())
def test_every_row_and_cell_survives_out(predict, samples, suffix, is_workbook):
    samples = [dict(sample) for sample in [FIRST, *samples]]
    for sample in samples:
        if sample["mark"] == "comment":
            sample["Alloy"] = f"#{sample['Alloy']}"
        elif sample["mark"] == "summary":
            sample |= {"Alloy": "Mean", "Tc (K)": 700}
        elif not is_workbook:
            sample["mark"] = ""
    names = ["Alloy", "Tc (K)", "Lot"]
    rows = [names, *([sample[name] for name in names] for sample in samples)]
    book = workbook(rows)
    for number, sample in enumerate(samples, start=2):
        book.active.row_dimensions[number].hidden = sample["mark"] == "hidden"
        for column in {"struck out": "ABC", "struck Tc": "B"}.get(sample["mark"], ""):
            book.active[f"{column}{number}"].font = Font(strike=True)

    out = predict(saved(book) if is_workbook else delimited(rows), suffix)

    def text(cell):
        return "" if cell is None else str(cell).removesuffix(" 00:00:00")

    for name in names:
        cells = [sample[name] for sample in samples]
        assert list(map(text, out[name])) == list(map(text, cells))
        if is_workbook and suffix == ".xlsx":
            assert out[name] == cells
    for i, sample in enumerate(samples):
        if sample["mark"]:
            assert not out["error"][i] and out["not_scored"][i]
        is_skipped = sample["mark"] not in ("", "struck Tc")
        assert (out["status"][i] == "skipped") == is_skipped
        assert not is_skipped or sample["mark"] in out["note"][i]


def test_filtered_rows_come_back_unscored(predict):
    out = predict((CASES / "filtered.xlsx").read_bytes(), ".xlsx")
    assert out["Tc (K)"] == [657, 587, 630, 750]
    assert out["not_scored"] == [None, "the row is hidden", "the row is hidden", None]


@pytest.mark.parametrize(("suffix", "cell"), [(".xlsx", 400), (".csv", "400")])
def test_a_struck_value_comes_back_as_it_was(predict, suffix, cell):
    out = predict((CASES / "struck_value.xlsx").read_bytes(), suffix)
    assert out["TC (K)"][2] == cell and out["not_scored"][2] == "'400' is struck out"


def test_struck_digits_come_back_struck():
    content = table_bytes(read_table(CASES / "struck_digits.xlsx"), ".xlsx")
    runs = openpyxl.load_workbook(io.BytesIO(content), rich_text=True).active["A5"].value
    assert [run.text for run in runs if run.font.strike] == ["2"] and str(runs) == "Fe23Al"


def test_struck_digits_in_xls_and_ods():
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    plain, struck = xlwt.easyfont(""), xlwt.easyfont("struck_out on")
    sheet.write_rich_text(0, 0, ["Fe", ("2", struck), ("3Al", plain)])

    cell = 'Fe<text:span text:style-name="child">2</text:span>3Al<text:s/>'
    cell = f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>"
    row = f"<table:table-row>{cell}</table:table-row>"
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(odfdo.Element.from_tag(f"<table:table>{row}</table:table>"))
    style = odfdo.Style("text", name="struck")
    style.set_properties({"style:text-line-through-style": "solid"})
    document.insert_style(style)
    document.insert_style(odfdo.Style("text", name="child", parent_style="struck"), automatic=True)

    assert [read_table(saved(file)).iloc[0, 0] for file in (book, document)] == ["Fe3Al"] * 2


def test_a_formula_over_its_column_is_a_summary():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([["Fe", "Ni", "Tc (K)"], [20, 80, 840], [40, 60, 880], [64]]):
            sheet.write_row(i, 0, row)
        sheet.write_formula("B4", "=100-SUM(A4:A4)", None, 36)
        sheet.write("C4", 500)
        for column, mean in zip("ABC", [41.3, 58.7, 740], strict=True):
            sheet.write_formula(f"{column}5", f"=AVERAGE({column}2:{column}4)", None, mean)
    reasons = read_measurements(read_table(content.getvalue()))["not_usable"]
    assert reasons.tolist() == ["", "", "", "the row is a summary of others"]


@pytest.mark.parametrize(
    ("formula", "is_summary"),
    [
        ("=SUM($B$2:$B$9)/8", True),
        ("=ROUND(_xlfn.STDEV.S(B2:B9),1)", True),
        ("=SUBTOTAL(101,Table1[Tc (K)])", True),
        ("of:=AVERAGE([.B2:.B9])", True),
        ("=AVERAGE(C2:E2)", False),
        ("=AVERAGE(C2:C9)", False),
        ("=AVERAGE(Runs!B2:B9)", False),
        ("of:=AVERAGE([$Runs.B2:.B9])", False),
        ("=MAX(B$1:B8)+1", False),
        ("=SUM(Table1[@[Fe]:[Ni]])", False),
    ],
)
def test_spreadsheet_formulas_in_column_b(formula, is_summary):
    assert sums_up_column(formula, 2) == is_summary
