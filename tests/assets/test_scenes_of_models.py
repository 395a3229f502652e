from cinder import Transform
from tests.gltf_builder import Gltf


def test_chosen_scene_and_its_moved_node_survive_a_save(start, write, tmp_path):
    gltf = Gltf()
    for name in ("day", "night"):
        gltf.add("scenes", name=name, nodes=[gltf.add("nodes", name=f"{name}_sky")])
    gltf.write(tmp_path / "a.gltf")
    app = start(write("s.toml", 'kind = "scene"\nentities.a.Model.source = "a.gltf#night"'), render=False)
    app.world.entity("a/night_sky")[Transform].position = (1, 2, 3)
    app.save("saved.toml")
    assert start("saved.toml", render=False).world.entity("a/night_sky")[Transform].position.tolist() == [1, 2, 3]
