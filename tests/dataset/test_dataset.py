import io
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cinder.dataset import coco
from cinder.dataset.folder import Folder
from cinder.dataset.plan import load_dataset
from cinder.dataset.sampling import draw_sample
from tests.batch.clusters import Cluster, written
from tests.support import only_fault

FIXTURE = Path(__file__).parent / "fixtures" / "format1"
SCENE = """
kind = "scene"
[entities]
camera = { Transform = { position = [1, 2, 6], look_at = [0, 0, 0] }, Camera.fov = 50 }
boxes = { repeat = 2, Transform = {}, Mesh = {}, Material = { unlit = true, base_color = "red" } }
cart = { Transform.position = [0, 1.5, 0] }
behind = { Transform.position = [0, 0, 20], Mesh = {} }
wall.Transform = { position = [0, 0, -3], scale = [5, 4, 0.1] }
wall.Mesh = {}
wall.Material = { unlit = true, base_color = "blue" }
wheels.repeat = 2
wheels.parent = "cart"
wheels.Transform.position = "vec3(2 * i - 1, 0, 0)"
wheels.Mesh = {}
wheels.Material = { unlit = true, base_color = "lime" }
"""
DATASET = """
kind = "dataset"
scene = "scene.toml"
samples = 3
width = 96
height = 64
pipeline = "cinder:flat"
{more}
[categories]
box = ["boxes", "behind"]
cart = "cart"
[random]
"boxes.Transform.position" = "vec3(3 * i - 1.5 + random(-0.4, 0.4), random(-1, -0.5), 0)"
"boxes.Transform.rotation" = "vec3(0, random(0, 90), 0)"
"""
CORNERS = np.array([[x, y, z, 1] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


@pytest.fixture
def dataset(write):
    def dataset(more="", scene=SCENE, text=DATASET):
        write("scene.toml", scene)
        return write("set.toml", text.replace("{more}", more))

    return dataset


@pytest.fixture
def sample(dataset, tmp_path):
    """Draws one in this process, and opens its files."""

    def sample(*arguments, index=0, **options):
        files = draw_sample(
            load_dataset(dataset(*arguments, **options)), seed=0, index=index, user_folder=tmp_path / "u"
        )
        opened = {name: np.load(io.BytesIO(files[name])) for name in files.keys() & {"depth", "normals"}}
        opened |= {name: np.array(Image.open(io.BytesIO(files[name]))) for name in files.keys() & {"color", "masks"}}
        return SimpleNamespace(**opened, **json.loads(files["labels"]))

    return sample


def check_boxes_fit_their_corners(camera, instances):
    for each in (each for each in instances if each["category_id"] == 1):
        seen = CORNERS @ (np.array(camera["projection"]) @ each["object_to_world"]).T
        pixels = seen[:, :2] / seen[:, 2:] + 0.5
        left, top, width, height = each["bbox"]
        assert [left, top, left + width, top + height] == pytest.approx([*pixels.min(0), *pixels.max(0)], abs=1.5)


def test_pycocotools_reads_labels_that_fit_the_pictures_and_an_interrupted_set_resumes(dataset, cli):
    dataset()
    assert cli("dataset", "set.toml", "--out", "out", "--jobs", 2).out.startswith("3 drawn, 0 there")
    truth = COCO("out/annotations.json")
    assert [each["name"] for each in truth.loadCats([1, 2])] == ["box", "cart"] and truth.getImgIds() == [1, 2, 3]
    for image in truth.imgs.values():
        color, annotations = np.array(Image.open(f"out/{image['file_name']}")), truth.imgToAnns[image["id"]]
        masks = np.array(Image.open(f"out/{image['file_name'].replace('color', 'masks')}"))
        assert sorted(each["entity"] for each in annotations) == ["boxes[0]", "boxes[1]", "cart"]
        for each in annotations:
            assert np.array_equal(truth.annToMask(each), masks == each["mask_value"])
            assert coco_mask.toBbox(each["segmentation"]).tolist() == each["bbox"]
            assert coco_mask.area(each["segmentation"]) == each["area"]
        for category, channel in ((1, 0), (2, 1)):
            union = sum(truth.annToMask(each) for each in annotations if each["category_id"] == category)
            assert np.array_equal(union, color[..., channel] > 128)
        check_boxes_fit_their_corners(image["camera"], annotations)
    assert len({str(each["bbox"]) for each in truth.anns.values() if each["category_id"] == 1}) == 6
    scoring = COCOeval(truth, truth.loadRes([{**each, "score": 1} for each in truth.anns.values()]), "segm")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)

    whole = written("out")
    for name in ("labels/000002.json", "depth/000001.npy", "annotations.json"):
        Path("out", name).unlink()
    assert "2 drawn, 1 there" in cli("dataset", "set.toml", "--out", "out").out and written("out") == whole
    fewer = cli("dataset", "set.toml", "--out", "out", "--samples", 2)
    assert "has 3 samples" in fewer.err and written("out") == whole
    folder = Folder(Path("out"), load_dataset(Path("set.toml").absolute()), seed=0)
    for name in (name for name in whole if "000001" in name):
        for length in (0, 20, len(whole[name]) - 2, None):
            Path("out", name).write_bytes(whole[name][:length])
            assert folder.missing(3) == [1] * (length is not None), name
    assert "with the seed 0" in cli("dataset", "set.toml", "--out", "out", "--seed", 1).err
    dataset(scene=SCENE.replace("red", "pink"))
    assert "other manifests" in cli("dataset", "set.toml", "--out", "out").err and written("out") == whole


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_depth_and_normals_fit_the_cameras_matrices(sample, projection):
    made = sample(scene=SCENE.replace("Camera.fov = 50", f'Camera.projection = "{projection}"'))
    check_boxes_fit_their_corners(made.camera, made.instances)
    rows, columns = np.nonzero(made.color[..., 2] > 128)
    projecting, to_camera = np.array(made.camera["projection"]), np.array(made.camera["world_to_camera"])
    on_wall = projecting @ [[1, 0, 0], [0, 1, 0], [0, 0, -2.95], [0, 0, 1]]
    x, y, w = np.linalg.solve(on_wall, [columns, rows, np.ones(len(rows))])
    depth = to_camera[2] @ [x / w, y / w, np.full(len(w), -2.95), w / w]
    is_front = (abs(x / w) < 2.49) & (abs(y / w) < 1.99)
    assert is_front.sum() > 200 and made.depth[rows, columns][is_front] == pytest.approx(depth[is_front], abs=1e-3)
    assert np.abs(made.normals[rows, columns][is_front] - (0, 0, 1)).max() < 1e-3 and made.depth[-1, 0] == np.inf
    assert (made.camera["intrinsics"] is None) == (projection == "orthographic")


def test_labels_are_exact_under_jitter_and_scale_and_the_picture_settles(sample):
    plain, smooth = sample(), sample("settings.render = { taa = true, scale = 0.75 }")
    assert smooth.instances == plain.instances and np.array_equal(smooth.depth, plain.depth)
    red = sample("settings.render.taa = true").color[..., 0]
    assert ((red > 40) & (red < 215)).sum() > 30 > ((plain.color[..., 0] > 40) & (plain.color[..., 0] < 215)).sum()


def test_translucent_instance_is_labelled_and_a_pane_hides_nothing(sample):
    pane = "[entities.pane]\nTransform = { position = [0, 0, 2], scale = [9, 9, 0.1] }\nMesh = {}\n"
    pane += 'Material.base_color = "#ffffff40"'
    assert sample(scene=SCENE.replace('"red"', '"#ff000060"') + pane).instances == sample().instances


def test_game_spawns_from_each_samples_seed_and_a_named_camera_gets_the_frame(sample, write):
    write("cinder.toml", 'kind = "project"\ncode = "rocks"\nschedule = "schedule.toml"')
    write(
        "schedule.toml",
        'kind = "schedule"\nextends = "cinder:schedule"\nsystems.a = {run = "rocks:drop", stage = "startup"}',
    )
    write(
        "rocks.py",
        """
        from cinder import Component, Mesh, Transform
        class Rock(Component): pass
        def drop(ctx):
            ctx.commands.spawn(Transform(position=(ctx.random.uniform(-1, 1), 0, 2)), Mesh(), Rock())
        """,
    )
    text = DATASET.replace('cart = "cart"', 'rock.query = "with Rock"')
    scene = SCENE + "map = { Transform.position = [0, 0, 7], Camera = { viewport = [0, 0, 0.2, 0.2], active = false } }"
    made = [sample('camera = "map"\noutputs = []', scene, text, index=index) for index in (0, 1)]
    rocks = [[each for each in one.instances if each["category_id"] == 2] for one in made]
    assert len(rocks[0]) == len(rocks[1]) == 1 and rocks[0][0]["bbox"] != rocks[1][0]["bbox"]
    assert made[0].color.shape == (64, 96, 3) and made[0].camera["world_to_camera"][2] == [0, 0, -1, 7]
    assert not hasattr(made[0], "depth")


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", ['"cinder:pathtrace"', '"cinder:forward"\nsettings.render.gi = true'])
def test_traced_light_settles_and_repeats_and_glass_is_labelled(sample, write, pipeline):
    write("glass.toml", 'kind = "material"\ntransmission = 1')
    scene = SCENE.replace('{ unlit = true, base_color = "red" }', '{ source = "glass.toml" }').replace(
        "unlit = true,", ""
    )
    scene += 'sky.Environment.map = "sky"'
    text = DATASET.replace('"cinder:flat"', pipeline)
    first, settled, again = (sample(more, scene, text) for more in ("frames = 1", "", "frames = 32"))
    assert np.array_equal(settled.color, again.color) and not np.array_equal(settled.color, first.color)
    assert settled.instances == sample().instances


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70)))
def test_run_lengths_are_those_of_pycocotools(mask):
    theirs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    assert coco.run_lengths(mask) == {"size": theirs["size"], "counts": theirs["counts"].decode()}


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"behind"]', '"bihind"]', 9, "did you mean `behind`"),
        ('cart = "cart"', 'cart = "boxes[1]"', 10, "in the category `box` already"),
        ('cart = "cart"', 'cart.query = "with Mash"', 10, "Mesh"),
        ("Transform.rotation", "Transform.rotashun", 13, "did you mean `rotation`"),
        ("{more}", 'camera = "wall"', 7, "Camera"),
        ("{more}", "settings.render.tea = true", 7, "render.taa"),
        ("{more}", 'outputs = ["colour"]', 7, "masks"),
        ("samples = 3", "samples = 0", 3, "E104"),
    ],
)
def test_fault_is_located_by_validate_and_by_the_command(dataset, cli, old, new, line, words):
    dataset(text=DATASET.replace(old, new))
    assert (fault := only_fault()).location.line == line and words in str(fault)
    assert str(fault) in cli("dataset", "set.toml", "--out", "out").err and not Path("out").exists()


def test_sample_that_cannot_be_made_is_named(dataset, cli):
    dataset(text=DATASET + '"camera.Camera.fov" = "random(200, 300)"')
    result = cli("dataset", "set.toml", "--out", "out")
    assert result.status == 1 and "sample 0" in result.err and "set.toml:14" in result.err


def test_folder_with_other_files_is_left_alone(dataset, write, cli):
    dataset(), write("out/color/000000.png", "mine")
    assert "neither an empty folder" in cli("dataset", "set.toml", "--out", "out").err
    assert written("out") == {"color/000000.png": b"mine"}


def test_frozen_set_is_still_known_and_gives_the_same_annotations(dataset, cli):
    dataset(), shutil.copytree(FIXTURE, "out")
    assert "its samples were made" in cli("dataset", "set.toml", "--out", "out").err
    labels = [json.loads((FIXTURE / "labels/000000.json").read_text())]
    document = "".join(coco.document(["box", "cart"], lambda: labels))
    assert json.loads(document) == json.loads((FIXTURE / "annotations.json").read_text())


@pytest.mark.slow
def test_killed_run_and_a_killed_worker_give_the_files_of_one_process(dataset, cli, tmp_path_factory):
    dataset("settings.render = { taa = true, auto_exposure = true }", text=DATASET.replace("= 3", "= 12"))
    assert cli("dataset", "set.toml", "--out", "alone").status == 0
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        first = cluster.start_cinder("dataset", "set.toml", "--out", "out", "--jobs", "2")
        cluster.wait_until(Path("out/labels/000001.json").exists)
        first.kill()
        workers = [cluster.add_worker(), cluster.add_worker()]
        second = cluster.start_cinder("dataset", "set.toml", "--out", "out", "--cluster", cluster.address)
        cluster.wait_until(Path("out/labels/000004.json").exists)
        workers[0].kill()
        out, err = second.communicate(timeout=300)
    assert " 0 there" not in out and written("out") == written("alone"), err
