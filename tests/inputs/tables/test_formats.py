"""Every format gives back the table that was written, and a workbook what it shows."""

import csv
import io

import odfdo
import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from workbooks import saved, xlsx

from curie_lib.inputs.formulas import parse_formula
from curie_lib.inputs.measurements import read_measurements
from curie_lib.inputs.tables import account, numeric_column, read_table, sheet_names, table_bytes


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    return saved(book)


def ods_document(*sheets):
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.extend(sheets)
    return document


def ods(rows):
    sheet = odfdo.Table("Data")
    for i, row in enumerate(rows):
        sheet.set_row_values(i, row)
    return saved(ods_document(sheet))


def delimited(separator, mark, encoding, end):
    def write(rows):
        writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end)
        for row in rows:
            writer.writerow(repr(c).replace(".", mark) if isinstance(c, float) else c for c in row)
        return text.getvalue().encode(encoding)

    return write


WRITERS = {
    "xlsx": xlsx,
    "xls": xls,
    "ods": ods,
    "csv": delimited(",", ".", "utf-8", "\n"),
    "european": delimited(";", ",", "cp1252", "\r\n"),
    "quoted commas": delimited(",", ",", "utf-8-sig", "\r\n"),
    "tsv": delimited("\t", ".", "utf-16", "\r\n"),
}
ELEMENTS = ["Fe", "Co", "Ni", "Al"]
ALLOYS = st.tuples(
    st.lists(st.integers(1, 33), min_size=3, max_size=3).map(lambda x: [100 - sum(x), *x]),
    st.integers(1, 1_400_000).map(lambda millikelvin: millikelvin / 1000) | st.integers(1, 1400),
    st.sampled_from(["", "as cast", "Müller; 2 h, 5 °C", 'a "b"', "007", "-"]),
)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=40)
@given(
    st.lists(ALLOYS, min_size=1, max_size=8),
    st.booleans(),
    st.sampled_from([("Tc (K)", 0), ("Curie temperature / °C", 273.15)]),
    st.sampled_from([[], [["Batch 7"], []]]),
    st.randoms(),
)
def test_random_tables_come_back(form, alloys, as_shares, unit, title, random):
    rows = [[*(ELEMENTS if as_shares else ["Formula"]), unit[0], "Note"]]
    for shares, tc, note in alloys:
        formula = "".join(f"{s}{x}" for s, x in zip(ELEMENTS, shares, strict=True))
        rows.append([*(shares if as_shares else [formula]), tc, note])
    order = random.sample(range(len(rows[0])), len(rows[0]))
    table = read_table(WRITERS[form](title + [[row[j] for j in order] for row in rows]))
    try:
        read = read_measurements(table)
    except ValueError as question:  # only text can leave 1.043 open
        assert "--decimal" in str(question) and table.attrs["suffix"] != ".xlsx"
        return
    again = read_table(table_bytes(table, table.attrs["suffix"]))
    for found in (read, read_measurements(again)):
        assert found["tc"].tolist() == pytest.approx([tc + unit[1] for _, tc, _ in alloys])
        for text, (shares, _, _) in zip(found["input"], alloys, strict=True):
            assert [100 * parse_formula(text)[s] for s in ELEMENTS] == pytest.approx(shares)
    assert table["Note"].tolist() == again["Note"].tolist() == [note for _, _, note in alloys]


def styled_xlsx():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet, style = book.add_worksheet("Data"), book.add_format
        sheet.write_row(0, 0, ["Name", "Ni", "Tc"])
        sheet.write_rich_string(1, 0, "MnBi", style({"font_script": 1}), "12")
        sheet.write_rich_string(2, 0, "SmCo", style({"font_script": 2}), "5")
        sheet.merge_range(1, 1, 2, 1, 0.36, style({"num_format": "0%"}))
        sheet.write(1, 2, 354, style({"num_format": '0 "°C"'}))
        sheet.write_formula(2, 2, "=15/8", None, 1.875)
        sheet.write_row(3, 0, ["Fe", 1, 2])
        sheet.write_row(4, 0, ["Co", 1, 2], style({"font_strikeout": True}))
        sheet.set_row(3, options={"hidden": True})
    return content.getvalue()


def styled_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for j, (name, hidden) in enumerate(zip(["Name", "Ni", "Tc"], ["Fe", 1, 2], strict=True)):
        sheet.write(0, j, name)
        sheet.write(3, j, hidden)
        sheet.write(4, j, hidden, xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(1, 0, ["MnBi", ("12", xlwt.easyfont("escapement superscript"))])
    sheet.write_rich_text(2, 0, ["SmCo", ("5", xlwt.easyfont("escapement subscript"))])
    sheet.write_merge(1, 2, 1, 1, 0.36, xlwt.easyxf(num_format_str="0%"))
    sheet.write(1, 2, 354, xlwt.easyxf(num_format_str='0 "°C"'))
    sheet.write(2, 2, 1.875)
    sheet.row(3).hidden = True
    return saved(book)


def styled_ods():
    def cell(shown, value=None, kind="float", more=""):
        typed = f'office:value-type="{kind}" office:value="{value}"' if value else ""
        return f"<table:table-cell {typed} {more}><text:p>{shown}</text:p></table:table-cell>"

    def row(*cells, more=""):
        rest = '<table:table-cell table:number-columns-repeated="16381"/>'
        return f"<table:table-row {more}>{''.join(cells)}{rest}</table:table-row>"

    span = '<text:span text:style-name="{}">{}</text:span>'
    rows = [
        row(*map(cell, ["Name", "Ni", "Tc"])),
        row(
            cell("MnBi" + span.format("super", 12)),
            cell("36%", 0.36, "percentage", 'table:number-rows-spanned="2"'),
            cell("354 °C", 354),
        ),
        row(
            cell("SmCo" + span.format("sub", 5)), "<table:covered-table-cell/>", cell("1,9", 1.875)
        ),
        row(cell("Fe"), cell(1, 1), cell(2, 2), more='table:visibility="collapse"'),
        row(cell("Co", more='table:style-name="struck"'), cell(1, 1), cell(2, 2)),
        row(more='table:number-rows-repeated="1048571"'),
    ]
    sheet = odfdo.Element.from_tag(f'<table:table table:name="Data">{"".join(rows)}</table:table>')
    document = ods_document(sheet)
    for name in ("super", "sub"):
        style = odfdo.Style("text", name=name)
        style.set_properties({"style:text-position": f"{name} 58%"})
        document.insert_style(style, automatic=True)
    style = odfdo.Style("table-cell", name="struck")
    style.set_properties({"style:text-line-through-style": "solid"}, area="text")
    document.insert_style(style, automatic=True)
    return saved(document)


@pytest.mark.parametrize("write", [styled_xlsx, styled_xls, styled_ods])
def test_a_workbook_is_read_as_it_is_shown(write):
    table = read_table(write())
    assert table.to_numpy().tolist()[:2] == [
        ["MnBi^12", "36%", "354 °C"],
        ["SmCo5", "36%", "1.875"],
    ]
    assert numeric_column(table.loc[[3]], "Tc").tolist() == [1.875]
    assert account(table).endswith("2 rows; left out: row 4 (hidden), row 5 (struck out).")
    assert sheet_names(write()) == ["Data"]
    written = openpyxl.load_workbook(io.BytesIO(table_bytes(table, table.attrs["suffix"]))).active
    assert [cell.value for cell in written[3]] == ["SmCo5", 0.36, 1.875]
    assert [cell.value for cell in written[2]] == ["MnBi12", 0.36, 354]
    assert [cell.value for cell in written[4]] == ["Fe", 1, 2] and written["A5"].font.strike


def test_the_zero_that_a_script_saves_for_a_formula_is_no_value():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Formula", "Tc (K)"])
        sheet.write_row(1, 0, ["Ni", "=354+273"])
    assert "no saved value" in read_measurements(read_table(content.getvalue()))["not_usable"][2]
