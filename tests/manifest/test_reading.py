import pytest
from hypothesis import given, strategies as st

from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader, read_document
from cinder.manifest.paths import Folders
from cinder.manifest.writer import write_manifest
from tests.support import faults, only_fault

SCENE = 'kind = "scene"\n\n[entities."héros"]\nMaterial = { metallic = 1, roughnes = 0.5 }\n'


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_diagnostic_has_place_line_caret_and_hint(write, save):
    write("my scène.toml", save(SCENE).encode())
    assert str(only_fault()) == (
        "my scène.toml:4:28: error[E302]: Material has no field `roughnes`\n"
        "    4 | Material = { metallic = 1, roughnes = 0.5 }\n"
        "      |                            ^\n"
        "      = hint: did you mean `roughness`?"
    )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.toml", 'kind = "scene"\nx = [1,\n', "a.toml:2 E002"),
        ("a.toml", 'kind = "scene"\nversion = 0\nversion = 0\n', "a.toml:3 E003"),
        ("a.yaml", "kind: scene\nversion: 0\nversion: 0\n", "a.yaml:3 E003"),
        ("a.yaml", "kind: scene\nentities:\n\ta: {}\n", "a.yaml:3 E002"),
        ("a.yaml", "kind: scene\nentities: !!python/object:os.system {}\n", "a.yaml:2 E002"),
        ("a.toml", 'kind = "sceen"\n', "a.toml:1 E005"),
        ("a.toml", 'kind = "scene"\nformat = 4\n', "a.toml:2 E006"),
        ("a.toml", 'kind = "scene"\nentites = {}\n', "a.toml:2 E101"),
        ("a.toml", 'kind = "scene"\nextends = "a.toml"\n', "a.toml:2 E203"),
        ("a.toml", 'kind = "scene"\nextends = "b.toml"\n', "a.toml:2 E201"),
        ("a.toml", 'kind = "scene"\nx = ' + "[" * 5000 + "]" * 5000, "a.toml:2 E004"),
        ("a.yaml", "kind: scene\nx: " + "[" * 5000 + "]" * 5000, "a.yaml:2 E004"),
        ("a.toml", 'kind = "scene"'.encode("utf-16"), "a.toml:1 E001"),
        ("cinder.toml", 'kind = "project"\n[subsystems.physics]\ngravity = [0, nan, 0]\n', "cinder.toml:3 E104"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_fault_in_a_file_has_its_code_and_line(write, name, text, expected):
    write(name, text)
    assert faults() == [expected]


def test_yaml_aliases_count_at_their_expanded_size(write):
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]\n" for n in range(1, 12))
    write("a.yaml", f"kind: scene\nl0: &l0 [1]\n{levels}")
    assert "64 MB" in only_fault().message


def test_yaml_scalars_follow_version_1_2(write):
    data = read_document(write("a.yaml", "[on, no, 1e-3, 010, 0x10, true, ~, '1']"), Report()).data
    assert data == ["on", "no", 0.001, 10, 16, True, None, "1"]


def test_extends_merges_tables_replaces_lists_and_crosses_formats(write, tmp_path):
    write("base/b.yaml", "kind: input\ncontexts: {play: {jump: [key.a, key.b], fire: key.f}}")
    path = write("a.toml", 'kind = "input"\nextends = "base/b.yaml"\ncontexts.play.jump = ["key.c"]')
    manifest = Loader(Report()).load(path, "input", Folders(tmp_path))
    assert manifest.data["contexts"] == {"play": {"jump": ["key.c"], "fire": "key.f"}}
    assert manifest.locate(("contexts", "play", "fire")).path.name == "b.yaml"


_scalars = st.booleans() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False) | st.text()
_tables = st.recursive(_scalars, lambda x: st.lists(x, max_size=3) | st.dictionaries(st.text(), x, max_size=3))


@pytest.mark.parametrize("suffix", ["toml", "yaml"])
@given(value=_tables)
def test_what_is_written_reads_back_and_can_be_located(tmp_path_factory, suffix, value):
    path = tmp_path_factory.getbasetemp() / f"round_trip.{suffix}"
    write_manifest(path, {"value": value, "last": {"marker": 1}})
    document = read_document(path, Report())
    assert document.data["value"] == value
    where = document.locate(("last", "marker"), at_key=True)
    assert where.text[where.column - 1 :].startswith("marker")
