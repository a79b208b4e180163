"""The figures' files and lettering, and the processes that draw them."""

import base64
import io
import re
import shutil
import subprocess
import sys
import warnings
import zlib
from functools import cache
from subprocess import PIPE
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import psutil
import pytest
from fontTools.pens.recordingPen import RecordingPen
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text
from PIL import Image
from samples import make_frame

from gaelm_ray.experiment.driver import rebuild
from gaelm_ray.report import fonts, pdf_fonts
from gaelm_ray.report.charts import SUFFIXES, Bars
from gaelm_ray.report.drawing import draw, render
from gaelm_ray.report.gallery import Gallery
from gaelm_ray.report.lettering import fitted, fitted_names, width
from gaelm_ray.report.painters import Painters
from gaelm_ray.report.saving import figure_files, styled

SVG = "{http://www.w3.org/2000/svg}"
BARS = [Bars([name], np.ones(1), "title") for name in ("a", "产量", "c")]
UNGUARDED = """
from gaelm_ray.report.painters import SAMPLE, Painters
print("begun", flush=True)
with Painters(1) as painters:
    list(painters.draw([SAMPLE]))
    print("drawn", flush=True)
    input()
"""


def files_of(folder):
    return {path.name: path.read_bytes() for path in (folder / "figures").glob("[!.]*")}


def outline_of(character, font):
    font.getGlyphSet()[font.getBestCmap()[ord(character)]].draw(pen := RecordingPen())
    return pen.value


def test_python_gives_the_figures_that_are_in_the_folder(published):
    kinds = ["spread", "samples", "confusion_elm", "confusion_classic", "roc", "precision-recall", "roc-classes"]
    kinds += ["values", "training", "convergence_classic", "hidden", "importances"]
    figures, files = published.figures(), files_of(published.folder)
    assert list(figures) == [f"{data}_{kind}" for data in ("iris", "wine") for kind in kinds]
    assert set(files) == {name + suffix for name in figures for suffix in SUFFIXES}
    assert figure_files(figures["wine_hidden"]) == {suffix: files["wine_hidden" + suffix] for suffix in SUFFIXES}
    assert figures["iris_hidden"]._repr_svg_().encode() == files["iris_hidden.svg"]


def test_a_png_is_one_column_at_300_dpi(numbers):
    png = Image.open(numbers.folder / "figures" / "crop_parity.png")
    assert png.width == 1050 and png.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_an_svg_holds_text_and_carries_its_chinese_characters():
    svg = render(Bars(["产量 <b>&", "$x$"], np.ones(2), "title"))[".svg"]
    texts = {text.text: text.get("style") for text in ElementTree.fromstring(svg).iter(f"{SVG}text")}
    assert {"产量 <b>&", "$x$", "title"} <= texts.keys()
    assert all(f"font-family: '{fonts.EMBEDDED_FAMILY}', " in style for style in texts.values())
    font = TTFont(io.BytesIO(base64.b64decode(re.search(rb"font/woff;base64,([^)]+)", svg)[1])))
    assert set(font.getBestCmap()) == set(map(ord, "产量"))
    assert outline_of("量", font) == outline_of("量", TTFont(fonts.font_file()))


def test_a_pdf_embeds_truetype_alone_and_draws_chinese_as_outlines():
    latin, chinese = (render(chart)[".pdf"] for chart in BARS[:2])
    for pdf in latin, chinese:
        assert re.findall(rb"/FontName /\w+\+(\w+)", pdf) == [b"DejaVuSans"]
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/CreationDate" not in pdf
    pages = [zlib.decompress(re.search(rb"stream\n(.+?)\nendstream", pdf, re.DOTALL)[1]) for pdf in (latin, chinese)]
    assert pages[0].count(b" c\n") == 0 < pages[1].count(b" c\n")  # curves


@pytest.mark.parametrize("name", ["published", "numbers", "awkward"])
def test_all_text_is_legible_and_inside_its_figure_with_no_missing_glyph(request, name):
    for figure in request.getfixturevalue(name).figures().values():
        with warnings.catch_warnings(action="error"):
            (canvas := FigureCanvasAgg(figure)).draw()
        box = figure.get_tightbbox(canvas.get_renderer())
        assert min(box.min) >= 0 and (box.max <= figure.get_size_inches()).all()
        assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 7


def test_users_text_is_drawn_as_it_is_and_chinese_from_the_packaged_font(awkward):
    [figure] = [figure for name, figure in awkward.figures().items() if name.endswith("importances")]
    labels = figure.axes[0].get_yticklabels()
    names = {column.name for table in awkward.tables.values() for column in table.columns}
    assert {re.sub(r"^\d\. ", "", label.get_text()) for label in labels} == names
    assert not any(label.get_parse_math() for label in labels)
    [chinese] = [label for label in labels if "含糖率" in label.get_text()]
    assert chinese.get_fontfamily() == ["DejaVu Sans", fonts.FAMILY] and findfont(fonts.FAMILY)
    assert all(re.fullmatch(r"[\w-]+\.(svg|png|pdf)", name) for name in files_of(awkward.folder))
    assert fitted("a\x00\n\U000e0fff", 500) == "a [U+E0FFF]"


def test_the_small_font_of_a_pdf_draws_what_the_whole_one_would(tmp_path, monkeypatch):
    small, whole = TTFont(pdf_fonts._small_font()), TTFont(findfont("DejaVu Sans"))
    assert all(outline_of(character, small) == outline_of(character, whole) for character in "Agé²−%")
    before = render(BARS[0])
    monkeypatch.setattr(mpl, "get_cachedir", lambda: tmp_path)
    monkeypatch.setattr(pdf_fonts, "_small_font", cache(pdf_fonts._small_font.__wrapped__))
    assert render(BARS[0]) == before and len(list(tmp_path.iterdir())) == 1


def test_a_figure_of_ones_own_gets_its_chinese_font():
    with styled():
        (figure := Figure(layout="constrained")).add_subplot().barh(["产量"], [1])
    with warnings.catch_warnings(action="error"):  # of a missing glyph
        assert "产量" in figure_files(figure)[".svg"].decode()


def test_an_edited_figure_is_saved_with_the_same_lettering(tmp_path):
    (figure := draw(BARS[0])).axes[0].set_xlabel("准确率")
    with warnings.catch_warnings(action="error"):
        for suffix in SUFFIXES:
            figure.savefig(tmp_path / f"edited{suffix}")
    assert "准确率</text>" in (tmp_path / "edited.svg").read_text(encoding="utf-8")
    assert re.findall(rb"/FontName /\w+\+(\w+)", (tmp_path / "edited.pdf").read_bytes()) == [b"DejaVuSans"]


def test_fitted_text_fits_and_loses_nothing_that_has_room():
    rng = np.random.default_rng(0)
    for _ in range(40):
        text = "".join(rng.choice(list("iiWWm  _（产量）"), rng.integers(1, 70))).strip() or "i"
        room, lines = rng.uniform(50, 200), int(rng.integers(1, 4))
        fit = fitted(text, room, lines)
        assert width(fit) <= room and fit.count("\n") < lines
        assert "…" in fit or "".join(fit.split()) == "".join(text.split())


@pytest.mark.parametrize(
    "lines",
    [
        ("GA-ELM 集成", "（population=20）"),
        ("出口处的二氧化硫", "Concentration"),
        ("build windows non-", "float"),
        ("Water in the", "mixture (kg)"),
    ],
)
def test_a_line_does_not_end_inside_a_word(lines):
    text = (" " if lines[0][-1].isascii() and lines[0][-1] != "-" else "").join(lines)
    assert fitted(text, max(map(width, lines)) + 8, 2) == "\n".join(lines)


def test_long_names_that_differ_only_in_the_middle_stay_distinct():
    names = [f"Temperature of the water at station {n} in degrees Celsius at noon" for n in (1, 2, 13)]
    assert fitted_names(names, 70) == ["…ion 1 in …", "…ion 2 in …", "…ion 13 in …"]


def test_the_users_matplotlib_settings_neither_reach_a_figure_nor_change():
    plain = render(BARS[0])
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "red", "svg.fonttype": "path"}):
        before = dict.copy(mpl.rcParams)
        assert render(BARS[0]) == plain
        assert dict.copy(mpl.rcParams) == before
    assert draw(BARS[0]).canvas.manager is None  # unknown to pyplot


def test_names_that_a_file_system_would_confuse_stay_distinct(job):
    frame = make_frame(targets=4).rename(columns={"y0": "a/b", "y1": "A:B", "y2": "%", "y3": "长" * 200})
    names = [name for name in Gallery(job({"t": frame}, target="5:8", repeats=1)).exhibits if "_parity" in name]
    assert names == ["t_parity_a-b", "t_parity_A-B-2", "t_parity_unnamed", "t_parity_" + "长" * 16]


def test_a_rebuild_repeats_the_files_and_removes_only_its_own_stale_figures(numbers, tmp_path):
    folder = shutil.copytree(numbers.folder, tmp_path / "copy")
    (folder / "figures" / "crop_mine.png").write_bytes(b"mine")
    with type(numbers.store)(folder).transaction() as connection:
        connection.execute("UPDATE runs SET importances = NULL")
    rebuild(folder)
    kept = {name: content for name, content in files_of(numbers.folder).items() if "importances" not in name}
    assert files_of(folder) == kept | {"crop_mine.png": b"mine"}


def painter_processes():
    return [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]


def test_painters_draw_the_same_bytes_and_end(monkeypatch):
    expected = [render(chart) for chart in BARS]
    monkeypatch.setattr("gaelm_ray.report.drawing.render", None)  # so that nothing is drawn in this process
    with Painters(1) as painters:
        assert list(painters.draw(BARS)) == expected
        [process] = painter_processes()
    assert not process.is_running()


def test_a_painter_that_dies_loses_no_figure_and_hides_no_error():
    with Painters(1) as painters:
        with pytest.raises(ValueError, match="shape mismatch"):
            list(painters.draw([Bars(["a", "b"], np.ones(3), "title")]))
        drawn = painters.draw(BARS)
        painter_processes()[0].kill()
        assert list(drawn) == list(painters.draw(BARS)) == [render(chart) for chart in BARS]


def test_painters_rerun_no_script_and_end_with_a_killed_command(tmp_path):
    (script := tmp_path / "unguarded.py").write_text(UNGUARDED)
    with subprocess.Popen([sys.executable, script], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as command:
        assert [command.stdout.readline(), command.stdout.readline()] == ["begun\n", "drawn\n"]
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
        assert children and command.communicate(timeout=60) == ("", "")  # the pipes close with the last of them
