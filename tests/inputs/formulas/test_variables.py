import pytest

from curie_lib.inputs.formulas import as_written


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Fe3(1-x)Co3xO4 (x = 0.1)", "Fe2.7Co0.3O4"),
        ("Fe_3_(1-x)Co (x=0.1)", "Fe2.7Co"),
        ("Fe_{3}_(1-x)Co (x=0.1)", "Fe2.7Co"),
        ("Fe₃₍₁₋ₓ₎Co₃ₓO₄ (x = 0.1)", "Fe2.7Co0.3O4"),
        ("Fe3[1-x]Co3xO4, x = 0.1", "Fe2.7Co0.3O4"),
        ("Li0.5-x/2ZnxFe2.5-x/2O4 (x = 0.2)", "Li0.4Zn0.2Fe2.4O4"),
        ("Fe(2/3-x)Cox (x = 0.1)", "Fe0.566667Co0.1"),
        ("SrFeO3-xFx (x = 0.2)", "SrFeO2.8F0.2"),
    ],
)
def test_products_and_quotients_are_worked_out(text, plain):
    assert as_written(text) == plain


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Fe(1-x)2Cox (x = 0.1)", r"Multiply out '\(1-x\)2'"),
        ("Fe1-xCox2B (x = 0.1)", "Multiply out"),
        ("CoFexy (x = 1, y = 2)", "Multiply out"),
        ("BiFeO3-xBaTiO3 (x = 0.1)", "join two oxides"),
        ("Fe(0.7)(2)Co(1)", "Cannot read"),
    ],
)
def test_numbers_that_touch_are_never_run_together(text, cause):
    with pytest.raises(ValueError, match=cause):
        as_written(text)
