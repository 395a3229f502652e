"""Runs the manual: fences that name a file are written, then `cinder` lines and `python run` fences are run."""

import re
import shlex

import numpy as np
import pytest

from tests import api, reference
from tests.support import ROOT, fences

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def write_examples(page, write):
    return [write(name, text) for _, name, text in fences(page) if name and name != "run"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(name for _, name, _ in fences(page))], ids=lambda p: p.name
)
def test_examples_validate_and_run(page, write, cli, pip_install):
    write_examples(page, write)
    for language, name, text in [*fences(page), ("sh", "", "cinder validate --strict")]:
        if name == "run":
            exec(compile(text, page.name, "exec"), {"__name__": "example"})
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("pip install ./"):
                pip_install(line.split()[-1])
            if line.startswith("cinder "):
                result = cli(*shlex.split(line, comments=True)[1:])
                assert result.status == 0, result.out + result.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_headings_that_exist(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file


def test_nav_and_index_list_every_page_in_one_order():
    nav = re.findall(r": (\w+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE)
    index = re.findall(r"^\| \[.*?\]\((\w+\.md)\)", (ROOT / "docs" / "index.md").read_text(), re.MULTILINE)
    assert sorted(nav) == sorted(page.name for page in PAGES[1:])
    assert nav == ["index.md", *index]


@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_generated_page_is_current(path):
    assert path.read_text().splitlines() == "\n".join(reference.PAGES[path]()).splitlines()


def test_every_exported_name_and_member_has_a_docstring():
    exported = api.exported().items()
    bare = [name for name, value in exported if not api.docstring(name, value)]
    bare += [f"{name}.{each.name}" for name, value in exported for each in api.members(name, value) if not each.doc]
    assert bare == []


def test_python_reference_has_every_exported_name():
    listed = re.findall(r"^(?:### |\| \[`)([\w.]+)", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    assert [name for name in api.exported() if name not in listed] == []


@pytest.fixture
def recipe(write, start):
    write_examples(ROOT / "docs" / "recipes.md", write)

    def recipe(name):
        apps = [start("scene.toml", pipeline=each, width=160, height=90) for each in (name, "cinder:forward")]
        return apps[0], *(app.read_frame("ldr")[..., :3] for app in apps)

    return recipe


def test_vignette_recipe_darkens_by_its_formula(recipe):
    _, picture, plain = recipe("vignette.toml")
    v, u = (np.mgrid[:90, :160] + 0.5) / np.array([90, 160])[:, None, None]
    assert picture == pytest.approx(plain * (1 - 0.8 * np.hypot(u - 0.5, v - 0.5))[..., None], abs=0.01)


def test_histogram_recipe_counts_every_pixel(recipe):
    app, picture, _ = recipe("histogram.toml")
    expected, _ = np.histogram(picture @ (0.2126, 0.7152, 0.0722), 16, (0, 1))
    assert app.read_frame("histogram").astype(int) == pytest.approx(expected, abs=144)  # 1% may be on an edge
    assert app.read_frame("histogram").sum() == 160 * 90


def test_outline_recipe_rings_only_tagged_entities(recipe):
    app, picture, plain = recipe("outline.toml")
    ring, ids = np.abs(picture - plain).max(axis=-1) > 0.1, app.read_frame("entity_id")
    tagged = np.argwhere(ids == app.world.entity("chosen").id)
    gaps = np.linalg.norm(np.argwhere(ring)[:, None] - tagged, axis=-1).min(axis=1)
    assert ring.sum() > 100 and gaps.max() < 4 and np.median(gaps) >= 1


@pytest.mark.parametrize("page", ["blender.md", "shops.md"])
def test_example_with_third_party_files_plays(page, shared, write, cli):
    for name in ("blender_level.glb", "fox.fbx", "fox_clips.fbx"):
        write(name.removeprefix("blender_"), (shared / "models/exchange" / name).read_bytes())
    write("main.toml", fences(ROOT / "docs" / page)[0][2])
    for line in [
        "validate --strict",
        "play main.toml --no-render --frames 9",
        "view fox.fbx --clip fox_clips.fbx#Run --headless --frames 1",
    ]:
        assert (result := cli(*line.split())).status == 0 and "error" not in result.err, result.out + result.err
