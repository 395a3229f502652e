import math

import numpy as np
import pytest

from cinder import Collider, Joint, Material, Mesh, Physics, RigidBody, Transform, WorldTransform
from cinder.assets.server import AssetServer
from tests.plugins.physics.props import CUBE_TRIANGLES, G, at, mesh_file
from tests.support import diagnostics, faults, run

pytestmark = pytest.mark.rapier_only

ARM = """<?xml version="1.0"?>
<robot name="arm">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="world"/>
  <link name="upper">
    <inertial><origin xyz="0.5 0 0"/><mass value="2"/><inertia ixx="0.01" iyy="0.17" izz="0.17"/></inertial>
    <visual><origin xyz="0.5 0 0"/><geometry><box size="1 0.1 0.2"/></geometry><material name="red"/></visual>
    <collision><origin xyz="0.5 0 0"/><geometry><box size="1 0.1 0.2"/></geometry></collision>
  </link>
  <link name="rod">
    <inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01"/></inertial>
    <collision><origin rpy="0 1.5707963 0"/><geometry><cylinder radius="0.02" length="0.6"/></geometry></collision>
  </link>
  <link name="tip"><inertial><mass value="1"/></inertial></link>
  <joint name="shoulder" type="revolute">
    <parent link="world"/><child link="upper"/><origin xyz="0 0 2"/><axis xyz="0 -1 0"/>
    <limit lower="-0.5" upper="1" effort="200" velocity="2"/>
  </joint>
  <joint name="reach" type="prismatic">
    <parent link="upper"/><child link="rod"/><origin xyz="1 0 0"/>
    <limit lower="0" upper="0.4" effort="100" velocity="1"/></joint>
  <joint name="weld" type="fixed"><parent link="rod"/><child link="tip"/><origin xyz="0.3 0.1 0"/></joint>
</robot>
"""
SCENE = 'kind = "scene"\nentities.arm = { prefab = "arm.urdf", Transform.position = [5, 0, 0] }'


@pytest.fixture
def robot(start, write):
    def robot(text=ARM):
        write("arm.urdf", text if isinstance(text, bytes) else text.encode())
        return start(write("scene.toml", SCENE), render=False)

    return robot


def place(app, name):
    return app.world.entity(f"arm/{name}")[WorldTransform].position


@pytest.mark.parametrize("saved", [str.encode, lambda text: ("\n" + text).replace("\n", "\r\n").encode("utf-8-sig")])
def test_links_stand_with_z_up_and_have_their_shapes_colours_and_masses(robot, saved):
    app = run(robot(saved(ARM)), 60)
    assert faults() == [] and faults("arm.urdf") == []
    assert place(app, "tip") == pytest.approx((6.3, 2, -0.1), abs=2e-3)
    heights = app.get(Physics).raycast_many([(5.5, 9, 0), (6.29, 9, 0), (6.31, 9, 0)], (0, -1, 0)).distances
    assert 9 - heights == pytest.approx([2.1, 2.02, -np.inf], abs=3e-3)
    drawn, rod = app.world.entity("arm/upper_visual"), app.world.entity("arm/rod")[RigidBody]
    assert (drawn[Mesh].shape, drawn[Material].base_color.tolist()) == ("cube", [1, 0, 0, 1])
    assert [rod.mass, *rod.center_of_mass, rod.inertia[2]] == pytest.approx([2, 0.15, 0.05, 0, 0.06])


def test_motors_reach_their_targets_within_the_files_limits_and_speeds(robot):
    app = robot()
    shoulder, reach = (app.world.entity(f"arm/{name}")[Joint] for name in ("shoulder", "reach"))
    shoulder.target, reach.target = 30, 9
    assert max(abs(run(app) and shoulder.speed) for _ in range(120)) == pytest.approx(math.degrees(2), rel=0.03)
    assert place(app, "tip") == pytest.approx((5 + 1.7 * math.cos(math.pi / 6), 2 + 1.7 / 2, -0.1), abs=3e-3)
    shoulder.target = -90
    assert run(app, 120) and shoulder.position == pytest.approx(math.degrees(-0.5), abs=0.2)


@pytest.mark.parametrize(("share", "holds"), [(1.05, True), (0.95, False)])
def test_effort_is_the_most_torque(robot, share, holds):
    app = run(robot(ARM.replace('effort="200"', f'effort="{share * G * (2 * 0.5 + 2 * 1.15)}"')), 90)
    assert (abs(app.world.entity("arm/shoulder")[Joint].position) < 1) == holds


def test_joint_that_cannot_be_at_zero_begins_at_its_nearest_limit(robot):
    app = robot(ARM.replace('lower="-0.5"', 'lower="0.6"'))
    for _ in range(2):
        assert place(app, "rod") == pytest.approx((5 + math.cos(0.6), 2 + math.sin(0.6), 0), abs=2e-3)
        assert run(app, 5).world.entity("arm/shoulder")[Joint].position == pytest.approx(math.degrees(0.6), abs=0.1)


def test_links_of_one_robot_pass_through_each_other_but_not_another(start, write):
    ball = '<link name="{}"><inertial><mass value="1"/></inertial>'
    ball += '<collision><geometry><sphere radius="1"/></geometry></collision></link>'
    loose = '<joint name="{0}" type="floating"><parent link="a"/><child link="{0}"/></joint>'
    write("arm.urdf", f"<robot>{''.join(map(ball.format, 'abc'))}{''.join(map(loose.format, 'bc'))}</robot>")
    app = start(render=False, overrides={"subsystems.physics.gravity": [0, 0, 0]})
    first = app.world.spawn(prefab="arm.urdf")
    assert run(app, 20) and [at(link).tolist() for link in first.children] == [[0, 0, 0]] * 3
    app.world.spawn(Transform(position=(1, 0, 0)), prefab="arm.urdf")
    assert run(app, 60) and [at(link)[0] < -0.4 for link in first.children] == [True] * 3


@pytest.mark.parametrize("name", ["cube.obj", "text é.stl", "cube.STL"])
def test_meshes_are_found_in_their_package_and_scaled(start, write, name):
    mesh_file(write, f"kit/meshes/{name}", CUBE_TRIANGLES * 100)
    shape = f'<geometry><mesh filename="package://kit/meshes/{name}" scale="0.01 0.01 0.03"/></geometry>'
    write(
        "kit/urdf/post.urdf",
        f'<robot><link name="world"><visual>{shape}</visual><collision>{shape}</collision></link></robot>',
    )
    app = run(start({"kind": "scene", "entities": {"post": {"prefab": "kit/urdf/post.urdf"}}}, render=False))
    assert app.get(Physics).raycast((0.4, 9, 0.4), (0, -1, 0)).point[1] == pytest.approx(1.5, abs=1e-3)
    assets = app.get(AssetServer)
    (node,) = assets.model(assets.path_of(app.world.entity("post/world_collision")[Collider].source)).nodes
    assert node.primitives[0].factors.base_color == pytest.approx((1, 0, 0, 1) if "obj" in name else (0.8, 0.8, 0.8, 1))


def test_robot_carries_on_from_a_save(robot, start):
    app = robot()
    app.world.entity("arm/shoulder")[Joint].target = 50
    run(app, 10).save("save.toml")
    assert place(run(start("save.toml", render=False), 90), "tip") == pytest.approx(
        place(run(app, 90), "tip"), abs=2e-3
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('lower="-0.5"', 'lower="2"', 17, "`lower` is more than `upper`"),
        ('<child link="rod"/>', '<child link="rdo"/>', 20, "did you mean `rod`"),
        ('<limit lower="-0.5"', '<limits lower="-0.5"', 15, "needs a `<limit>`"),
        ('type="prismatic"', 'type="planar"', 19, "cannot be `planar`"),
        ('xyz="0 0 2"', 'xyz="0 0 2,5"', 16, "must be 3 numbers"),
        ('<mass value="2"/>', '<mass value="-2"/>', 6, "cannot be negative"),
        ('<link name="tip">', '<link name="rod">', 14, "already a link called `rod`"),
        ('<parent link="world"/>', '<parent link="tip"/>', 19, "form a loop"),
        ('<link name="world"/>', '<link name="world"/><link name="spare"/>', 4, "no joint leads to `spare`"),
        ('<link name="world"/>', '<xacro:leg side="left"/>', 4, "run xacro"),
        ("</inertial>\n    <visual>", "\n    <visual>", 9, "not well-formed XML"),
        ('<cylinder radius="0.02" length="0.6"/>', '<mesh filename="rod.stl"/>', 12, "rod.stl"),
        ('axis xyz="0 -1 0"', 'axis xyz="0 0 0"', 15, "gives no direction"),
        ("<robot name", '<!DOCTYPE a [<!ENTITY b "c">]><robot name', 2, "cannot declare XML entities"),
    ],
)
def test_fault_is_located_in_the_robots_file(write, old, new, line, message):
    write("arm.urdf", ARM.replace(old, new))
    write("scene.toml", SCENE)
    (fault,) = diagnostics()
    assert (fault.location.path.name, fault.location.line) == ("arm.urdf", line) and message in str(fault)


def test_equal_limits_lock_a_joint(robot):
    app = run(robot(ARM.replace('lower="-0.5" upper="1" effort="200"', 'effort="0"')), 60)
    assert app.world.entity("arm/shoulder")[Joint].position == pytest.approx(0, abs=0.1)


def mimicking(mimic='joint="shoulder" multiplier="0.2" offset="0.1"'):
    return ARM.replace('velocity="1"/>', f'velocity="1"/><mimic {mimic}/>')


@pytest.mark.parametrize("effort", ["100", "0"])
def test_a_mimic_joint_keeps_in_step_with_its_leader_on_the_way_and_at_the_end(robot, effort):
    app = run(robot(mimicking().replace('effort="100"', f'effort="{effort}"')), 60)
    shoulder, reach = (app.world.entity(f"arm/{name}")[Joint] for name in ("shoulder", "reach"))
    assert faults() == []
    shoulder.target = 50
    for _ in range(6):
        app.step(10)
        assert reach.position == pytest.approx(0.2 * math.radians(shoulder.position) + 0.1, abs=0.01)
    assert shoulder.position == pytest.approx(50, abs=0.1)


def test_a_joint_follows_a_loose_one_repeats_from_a_snapshot_and_sleeps(robot):
    app = robot(mimicking().replace('effort="200"', 'effort="0"'))
    app.step(5)
    before = app.snapshot()
    shoulder, reach = (app.world.entity(f"arm/{name}")[Joint] for name in ("shoulder", "reach"))
    app.step(20)
    first = reach.position
    app.restore(before)
    app.step(20)
    assert reach.position == first
    app.step(400)
    assert math.radians(shoulder.position) == pytest.approx(-0.5, abs=0.01)
    assert reach.position == pytest.approx(0.2 * -0.5 + 0.1, abs=0.005)
    assert app.world.entity("arm/rod")[RigidBody].sleeping


@pytest.mark.parametrize("leader", ["sholder", "reach", "weld"])
def test_a_mimic_of_no_other_moving_joint_is_refused(write, leader):
    write("arm.urdf", mimicking(f'joint="{leader}"').encode())
    write("scene.toml", SCENE)
    assert any(f"`{leader}` is no other joint that moves" in each.message for each in diagnostics())


@pytest.mark.parametrize(
    ("joint", "message"),
    [
        ('type = "hinge", follows = "plain"', "must name another entity that has a Joint"),
        ('type = "hinge", follows = "second"', "must name another entity that has a Joint"),
        ('type = "hinge", follows = "first", motor = "speed"', "takes its `motor` from that one"),
        ('follows = "first"', "means nothing for a fixed joint"),
    ],
)
def test_a_follower_that_cannot_follow_is_refused(write, joint, message):
    body = "Transform = {}, RigidBody = {}, Collider = {}"
    entities = f'plain = {{}}\nfirst = {{ {body}, Joint.type = "hinge" }}\nsecond = {{ {body}, Joint = {{ {joint} }} }}'
    write("scene.toml", f'kind = "scene"\n[entities]\n{entities}')
    (found,) = diagnostics()
    assert message in found.message
