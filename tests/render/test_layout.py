from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from prereqflow.render.layout import lay_out
from tests.graphs import random_dag


@pytest.mark.parametrize(
    ("skills", "density"), [(1, 0), (12, 0), (12, 0.1), (12, 1), (60, 0.1), (200, 0.01), (200, 0.1), (200, 1)]
)
def test_boxes_are_apart_and_in_view_and_edges_run_to_the_right(skills, density):
    names, links = random_dag(0, skills, density, lambda number: f"{number} {'word ' * (number % 20)}")
    layout = lay_out(names, links)
    assert (set(layout.boxes), set(layout.curves)) == (set(names), set(links))
    width = layout.box_width
    for a, b in links:
        assert layout.boxes[a].x + width < layout.boxes[b].x
    for box in layout.boxes.values():
        assert width / 2 < box.x < layout.width - width / 2
        assert box.height / 2 < box.y < layout.height - box.height / 2
    for one, other in combinations(layout.boxes.values(), 2):
        assert abs(one.x - other.x) > width or abs(one.y - other.y) > (one.height + other.height) / 2


def test_long_names_are_shortened_but_stay_distinct():
    filler = "a long run of words " * 5
    names = [f"{filler}one", f"{filler}two", f"{filler}three {filler}", f"{filler}four {filler}"]
    labels = [tuple(box.lines) for box in lay_out(names, []).boxes.values()]
    assert len(set(labels)) == 4
    assert [len(lines) for lines in labels[:2]] == [4, 4]


def test_layouts_made_side_by_side_are_the_same():
    dag = random_dag(1, 40, 0.1)
    with ThreadPoolExecutor(4) as pool:
        assert all(layout == lay_out(*dag) for layout in pool.map(lambda _: lay_out(*dag), range(8)))
