import csv

from elfie.csv_writer import write_csv


def test_write_csv_escapes_formulas_and_keeps_numbers(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"]
    write_csv(tmp_path / "table.csv", ["name", "=Ada"], [[name, -1.5] for name in [*formulas, 'Zoë, "李"']])
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [["name", "'=Ada"], *([f"'{name}", -1.5] for name in formulas), ['Zoë, "李"', -1.5]]
