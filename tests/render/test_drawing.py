import io
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.render.diagrams.dot import to_dot
from ruletree.render.diagrams.images import diagram_figure, draw
from tests.support.paths import CASES, EXAMPLES, FIXTURES
from tests.support.random_models import random_rule_list, random_tree

RULES = FIXTURES / "models" / "v1-rules.json"


def points(svg):
    return tuple(map(int, re.search(rb'width="(\d+)pt" height="(\d+)pt"', svg).groups()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_awkward_case_is_drawn_in_each_format(case, capfd):
    model = ruletree.fit(case / "train.csv")
    capfd.readouterr()
    width, height = points(model.draw("svg"))
    assert Image.open(io.BytesIO(model.draw("png"))).size == pytest.approx((2 * width, 2 * height), abs=3)
    assert model.draw("pdf").startswith(b"%PDF")
    assert not capfd.readouterr().err


def test_the_same_model_gives_the_same_bytes_in_any_process_and_thread(tmp_path):
    model, formats = ruletree.load(RULES), ("svg", "png", "pdf")
    script = (
        f"import ruletree, sys; sys.stdout.buffer.writelines(map(ruletree.load(sys.argv[1]).draw, {formats}))"
    )
    other = subprocess.run([sys.executable, "-c", script, RULES], capture_output=True, check=True)
    with ThreadPoolExecutor(3) as pool:
        assert b"".join(pool.map(model.draw, formats)) == other.stdout
    assert b"CreationDate" not in other.stdout
    assert not other.stderr


def test_chinese_is_drawn_on_a_machine_with_no_fonts_and_no_graphviz(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    bare = {
        **os.environ,
        "PATH": "",
        "FONTCONFIG_FILE": str(tmp_path / "fonts.conf"),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    command = [sys.executable, "-m", "ruletree", "export", RULES, "--to", "pdf"]
    pdf = subprocess.run(command, env=bare, capture_output=True, check=True).stdout
    fonts = set(re.findall(rb"/FontName /[A-Z]{6}\+(\w+)", pdf))
    assert fonts == {b"DejaVuSans", b"DroidSansFallback"} or sys.platform != "linux"


def test_a_very_long_picture_is_scaled_to_what_viewers_accept():
    dot = to_dot(Fitted(random_rule_list(0, rules=250)))
    assert points(draw(dot, "svg"))[1] > 14_400
    assert float(re.search(rb"/MediaBox \[ 0 0 \S+ (\S+)", draw(dot, "pdf"))[1]) <= 14_400
    assert Image.open(io.BytesIO(draw(dot, "png"))).height <= 16_000


def test_a_reports_figure_fits_its_page_and_a_textbook_tree_stays_whole():
    large = Fitted(random_tree(1, depth=7))
    assert max(points(draw(to_dot(large), "svg"))) > 2_000
    svg = diagram_figure("tree", large, "").draw("svg", "zh")
    assert max(points(svg)) < 1_200
    assert "未画出" in svg.decode()
    melons = ruletree.fit(EXAMPLES / "watermelon_2.0a.csv", algorithm="id3", textbook=True)
    assert b"not drawn" not in diagram_figure("tree", Fitted(melons.fitted.predictor), "").draw("svg", "en")


def test_an_unknown_format_is_refused():
    with pytest.raises(RuleTreeError, match="no picture format 'gif'"):
        draw("digraph {}", "gif")
