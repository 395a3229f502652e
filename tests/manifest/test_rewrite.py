import textwrap
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings, strategies as st

from cinder.manifest.diagnostics import Report
from cinder.manifest.rewrite import rewritten
from cinder.manifest.toml_reader import parse_toml
from cinder.manifest.yaml_reader import parse_yaml


def parsed(suffix, text):
    path, text = Path(f"a.{suffix}"), text.replace("\r\n", "\n")
    return (parse_toml(path, text) if suffix == "toml" else parse_yaml(path, text, Report())).data


CASES = {
    "dotted key is renamed wherever it is spelt": (
        "toml",
        "[e]\n'a'.x = 1 # one\n  a . y = 2\n[e.a.z]\n",
        "[e]\nb.x = 1 # one\n  b . y = 2\n[e.b.z]\n",
        {("e", "b"): ("e", "a")},
    ),
    "items of a list keep their comments": (
        "toml",
        "v = [\n  1,  # x\n  0x2,\n]\n",
        "v = [\n  5,  # x\n  0x2,\n]\n",
        {},
    ),
    "comment outlives its key": ("toml", "[a]\n  x = 'a#b'  # why\n  y = 1\n", "[a]\n  # why\n  y = 1\n", {}),
    "inline table loses both ends": ("toml", "a = { x = 1, y = 2, z = 3, w = 4 }\n", "a = { y = 2 }\n", {}),
    "inline table is emptied": ("toml", "a = { x = 1, y = 2 }\n", "a = {}\n", {}),
    "implied table stays in its place": ("toml", "[e.a.X]\nv = 1\n[e.b]\n", "[e.a]\n[e.b]\n", {}),
    "implied table gains a header": ("toml", "[e.a.X]\n", "[e.a]\nY = { v = inf }\n\n[e.a.X]\n", {}),
    "entry among sections is a section": (
        "toml",
        "[e.a]\nx = 1  # one\n\n# about c\n[e.c]\n",
        '[e.a]\nx = 1  # one\n\n[e."a/b"]\nT.p = 1\nU = {}\n\n# about c\n[e.c]\n',
        {},
    ),
    "section goes with its empty line": ("toml", "[e.a]\n\n[e.b]\nx = 1\n\n[e.c]\n", "[e.a]\n\n[e.c]\n", {}),
    "entry among blocks is a block": (
        "yaml",
        "e:\n  a:\n    x: 1\n",
        'e:\n  a:\n    x: 1\n  "null":\n    T: {p: 1}\n',
        {},
    ),
    "last line has no end": ("toml", "[a]\nx = 1", "[a]\nx = 1\ny = 2", {}),
    "block is emptied": ("yaml", "a:  # c\n   x: 1\nb: 2\n", "a: {}  # c\nb: 2\n", {}),
    "block list is replaced": ("yaml", "a:\n- 1\n- 2\nb: 'q'\n", "a: [.nan]\nb: 'q'\n", {}),
    "key goes after a nested block": (
        "yaml",
        "a:\n  x:\n    p: 1 # c\n\nb: 1\n",
        "a:\n  x:\n    p: 1 # c\n  y: 2\n\nb: 1\n",
        {},
    ),
    "alias follows its anchor": (
        "yaml",
        "a: &t {hp: 1}\nb: *t\nc:\n  <<: *t\n",
        "a: &t {now: 10}\nb: *t\nc:\n  <<: *t\n",
        {(key, "now"): (key, "hp") for key in "abc"},
    ),
    "alias that must not follow is written out": ("yaml", "a: &n 1\nb: *n\n", "a: &n 10\nb: 1\n", {}),
    "alias outlives its anchor": ("yaml", "a: &t {x: 1}\nb:\n  <<: *t\n  y: 2\n", "b:\n  x: 1\n  y: 2\n", {}),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES)
def test_only_what_must_change_does(case, ending):
    suffix, old, new, moved = CASES[case]
    bom, change = "\ufeff" * (ending != "\n"), (parsed(suffix, new), moved)
    assert rewritten(Path(f"a.{suffix}"), bom + old.replace("\n", ending), [change]) == bom + new.replace("\n", ending)


TEXTS = {
    "toml": """
        top = 1  # first
        [a]
        x.p = 1  # second
        y = { p = [1, 2], q.r = "s" }
        x.q = '''
        long # text'''
        [b.x]  # third
        p = 2
        [a.z.p]
        [b.y]
    """,
    "yaml": """
        top: 1  # first
        a: &a
            x:
                p: 1  # second
                q: |
                    long
            y: {p: [1, 2], q: {r: s}}
        b:  # third
            <<: *a
            z:
            - 1
            - 2
    """,
}
LEAVES = (
    st.integers(0, 2) | st.booleans() | st.text(max_size=2) | st.lists(st.integers(0, 2), max_size=2) | st.builds(dict)
)


def tables(keys, values):
    return st.dictionaries(st.sampled_from(keys), values)


@settings(phases=[Phase.generate], max_examples=60)
@given(st.sampled_from(["toml", "yaml"]), tables("abc", tables("xyz", LEAVES | tables(["p", "q", "é é"], LEAVES))))
def test_any_data_can_be_reached_and_no_comment_is_lost(suffix, data):
    data = {"top": 1} | data
    text = rewritten(Path(f"a.{suffix}"), textwrap.dedent(TEXTS[suffix]), [(data, {})])
    assert parsed(suffix, text) == data
    assert all(f"# {word}" in text for word in ("first", "second", "third"))
