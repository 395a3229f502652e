"""Migrating files and then resolving them gives the world that migrating a full save gives."""

import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import cinder
from cinder.authoring.validation import out_of_date
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.scene.rewrites import write_all
from tests.scene.random_projects import History, Scenes

REFUSALS = {
    "an absent field has no default": "has no default any more",
    "a scene would be left behind": "awaits migration too",
    "an inherited value is gone": "has already been migrated",
}


def world_of(path, classes, *saves):
    """Every field of the game's classes, by entity and then by class. The resources are under ""."""
    dump = path.with_name("dump.toml")
    with cinder.App(path, render=False) as app:
        for each in (dump, *saves):
            app.save(each)
    data = tomllib.loads(dump.read_text())
    dump.unlink()
    tables = data["entities"] | {"": data["resources"]}
    world = {name: {key: value for key, value in table.items() if key in classes} for name, table in tables.items()}
    return {name: table for name, table in world.items() if table}


def differences(world, expected):
    """Numbers may differ by float32's rounding, which a save has had before its steps."""
    if isinstance(expected, dict) and world.keys() == expected.keys():
        return {key: found for key in expected if (found := differences(world[key], expected[key]))}
    is_same = world == (expected if isinstance(expected, dict | str | bool) else pytest.approx(expected, rel=1e-4))
    return None if is_same else (world, expected)


def migrate(paths):
    write_all(out_of_date(paths)[0])


def refusal(action, folder):
    """Why it was refused, or None."""
    before = {path: path.read_bytes() for path in folder.glob("scene*")}
    try:
        action()
    except ManifestError as error:
        faults = [each for each in error.diagnostics if each.severity == "error"]
        reasons = [next((why for why, words in REFUSALS.items() if words in f.message), None) for f in faults]
        if None in reasons or not all(each.code is Code.MIGRATION and each.location.path in before for each in faults):
            raise
        assert {path: path.read_bytes() for path in before} == before
        return reasons[0]
    return None


def check_law(random, folder, outcomes):
    history, scenes = History(random), Scenes(random, folder)
    level, last = scenes.paths[-1], len(history.versions) - 1
    save = folder / f"scene_saved.{random.choice(['toml', 'yaml', 'cscene'])}"
    history.write(folder, 0)
    old = world_of(level, history.versions[0].classes, save)
    expected = {name: new for name, tables in old.items() if (new := history.migrated(tables))}

    def check(path):
        assert not differences(world_of(path, history.classes), expected), path.name

    for version in range(1, last + 1):  # so that the files come to be of different versions
        history.write(folder, version)
        if some := [path for path in [*scenes.paths, save] if random.random() < 0.25]:
            why = refusal(lambda: migrate(some), folder)
            outcomes[f"some files: {why or 'migrated'}"] += 1
    why = refusal(lambda: (check(save), check(level), migrate([level]), check(level)), folder)
    why = why or refusal(lambda: (migrate([folder]), check(level), check(save)), folder)
    assert why is None or (why == "an absent field has no default" and history.omits_a_default)
    outcomes[f"projects: {why or 'the law held'}"] += 1


def run_law(examples, tmp_path):
    outcomes = Counter()

    @settings(max_examples=examples)
    @given(st.randoms(use_true_random=True))
    def law(random):
        check_law(random, Path(tempfile.mkdtemp(dir=tmp_path)), outcomes)

    law()
    print(*(f"{count:6} {outcome}" for outcome, count in sorted(outcomes.items())), sep="\n")
    assert outcomes["projects: the law held"] >= 0.7 * examples


def test_migrating_files_equals_migrating_a_full_save(tmp_path):
    run_law(20, tmp_path)


@pytest.mark.slow
def test_migrating_files_equals_migrating_a_full_save_in_many_projects(tmp_path):
    run_law(400, tmp_path)
