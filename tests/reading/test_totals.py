import logging

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pellucid import read_table
from pellucid.reading import delimited


def sales(n_rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "area": rng.choice(["north", "south"], n_rows),
            "units": rng.integers(1, 90, n_rows),
            "pay": rng.normal(50, 200, n_rows).round(2),
            "ok": rng.choice(["yes", "no"], n_rows),
        }
    )


def lines(table):
    return table.to_csv(index=False, header=False)


def total(table, label):
    return f"{label},{table.units.sum()},{table.pay.sum():.2f},\n"


def assert_reads_as(path, table):
    for size in (700, 1 << 21):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "BLOCK_CHARACTERS", size)
            assert_frame_equal(read_table(path), table)


@pytest.mark.parametrize("label", ["", "Subtotal", "Total", "North Total", "Total for north:", "Zwischensumme"])
def test_subtotals_and_their_total_are_skipped(tmp_path, label):
    table = sales(900)
    groups = [table[:3], table[3:37], table[37:800], table[800:]]
    body = "".join(lines(group) + total(group, label) for group in groups)
    (path := tmp_path / "t.csv").write_text("area,units,pay,ok\n" + body + total(table, label))
    assert_reads_as(path, table)


@pytest.mark.parametrize("n_rows", [3, 6_000])
@pytest.mark.parametrize("label", ["", "All"])
def test_a_last_row_that_adds_up_is_skipped_with_a_note(tmp_path, caplog, n_rows, label):
    table = sales(n_rows)
    (path := tmp_path / "t.csv").write_text(table.to_csv(index=False) + total(table, label))
    with caplog.at_level(logging.INFO, "pellucid"):
        assert_reads_as(path, table)
    assert caplog.messages == [f"Skipped line {n_rows + 2}: totals or averages of the rows above."] * 2


def test_a_label_in_a_number_column_does_not_make_it_text(tmp_path):
    (path := tmp_path / "t.csv").write_text("year,n\n2001,40\n2002,75\nSubtotal,115\n2003,9\n")
    assert read_table(path).to_dict("list") == {"year": [2001, 2002, 2003], "n": [40, 75, 9]}


@pytest.mark.parametrize(
    "rows",
    [
        "a,1 b,1 c,1 ,3 d,2",
        "a,100 b,200 c,300 ,600",
        "a,101 b,202 c,303 d,606",
        "a,101 b,202 c,303 ,607",
        "a,123 ,123 b,5",
        "a,1000 b,1500 c,1250 ,3750",
        "a,1000 b,1500 Total,1234",
        "good,10 average,7 bad,40 average,19",
        "Total,61 Subtotal,61 Total,48 Partial,50",
    ],
)
def test_data_that_only_resembles_a_total_is_kept(tmp_path, rows):
    (path := tmp_path / "t.csv").write_text("\n".join(["kind,n", *rows.split()]))
    assert len(read_table(path)) == len(rows.split())


def test_nested_subtotals_with_averages_are_skipped(tmp_path):
    def subtotal(part, label):
        return f"{label},{part.units.sum()},{part.pay.mean():.1f},\n"

    table = sales(120)
    body = ""
    for region in table[:60], table[60:]:
        body += "".join(lines(town) + subtotal(town, "Town total") for town in (region[:25], region[25:]))
        body += subtotal(region, "Region total")
    (path := tmp_path / "t.csv").write_text("area,units,pay,ok\n" + body)
    assert_reads_as(path, table)
