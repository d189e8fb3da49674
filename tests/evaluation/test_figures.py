from dataclasses import replace

import pytest

from rigd.evaluation.outcomes import Outcome, Truth, figures_of
from rigd.evaluation.paper import compare
from rigd.evaluation.results import Evaluation
from rigd.evaluation.tables import paper_tables, verdict
from rigd.evaluation.walks import worst_stretch
from rigd.fix import Fix
from rigd.site.points import read_points
from tests.outputs.samples import OFFICE


def outcome(error_m, status="fine", heading_deg=0.0, time_s=None, frame=None):
    position = {"x": error_m, "y": 0, "heading_deg": heading_deg, "radius95_m": 0.1}
    fix = Fix(time=0, frame=frame, **({} if error_m is None else position | {"status": status}))
    return Outcome("auto", "s", Truth("1", 0, 0, 358.0, time_s), None, "1", fix)


def test_only_a_fine_fix_misleads_by_three_radii_or_five_degrees():
    sound = [
        outcome(0.05),
        outcome(0.29),
        outcome(9, "coarse"),
        outcome(None),
        outcome(0, "fine", 2.9),
    ]
    misleading = [outcome(0.31), outcome(0, "fine", 3.1), outcome(0, "fine", -7.1)]
    figures = figures_of(sound + misleading)
    assert figures.misleading == 3 / 8
    assert figures.fine_inside_radius == pytest.approx(4 / 6, abs=1e-4)


def test_the_verdict_gives_a_tie_to_auto_and_owns_up_to_fixes_that_misled():
    outcomes = [outcome(0.3504), replace(outcome(0.3501, "coarse"), method="csi-match")]
    said = verdict(Evaluation(OFFICE, "test takes", "", outcomes))
    assert said.startswith("auto is best") and said.endswith("But 1 of its fine fixes misled.")


def test_any_heading_is_right_at_a_stop():
    assert not replace(outcome(0, "fine", 90), truth=Truth("1", 0, 0, None)).misleads


def test_the_worst_stretch_is_no_single_stray_fix_and_a_loss_is_worse_still():
    errors = {10: 1.0, **dict.fromkeys(range(50, 56), 0.3), 53: 0.4}
    walk = [outcome(errors.get(n, 0.01), time_s=n / 2, frame=n) for n in range(100)]
    stretch = worst_stretch(walk)
    assert stretch.from_s <= 25 and 27.5 <= stretch.to_s == stretch.from_s + 3
    assert stretch.frame == 53
    walk[90] = outcome(None, time_s=45, frame=90)
    assert (worst_stretch(walk).frame, worst_stretch(walk).without_position) == (90, 1)


def test_the_papers_table_gives_the_spread_over_seeds_and_whether_its_order_holds():
    errors = {"mi-frm": (1, 1, 4), "mds-knn": (3, 3, 3), "lc-dnn": (5, 6, 7), "sc-afn": (8, 8, 8)}

    def evaluation():
        outcomes = [
            replace(outcome(error + off), method=method, seed=seed)
            for method, by_seed in errors.items()
            for seed, error in enumerate(by_seed)
            for off in (-0.5, 0.5)
        ]
        return Evaluation(OFFICE, "test takes", "", outcomes)

    table = paper_tables(evaluation())[1]
    assert table.rows[2] == ["LC-DNN", "6.000 +-1.000", "0.500 +-0.000"]
    assert "It holds here" in table.note and "2 of 3 seeds" in table.note
    assert evaluation().figures("mi-frm").takes == 2
    errors["sc-afn"] = (0.5, 0.5, 0.5)
    images, fusion = compare(evaluation())
    assert (images.order_holds, fusion.order_holds, fusion.order[0]) == (None, False, "sc-afn")


def test_a_test_point_that_was_typed_without_a_heading_has_none(tmp_path):
    (table := tmp_path / "points.csv").write_text(
        "id,x,y,role,heading_deg\n1,0,0,reference,\n2,1,0,test,\n3,2,0,test,0\n"
    )
    assert [Truth.at(point).heading_deg for point in read_points(table).values()] == [0, None, 0]
