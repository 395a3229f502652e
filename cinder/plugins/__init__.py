"""The built-in plug-ins. This is the only list of them."""

from cinder.project.plugin import Builtin, ToolTriggers

BUILTIN = (
    Builtin(
        module="cinder.plugins.cameras",
        classes=[
            *("OrbitCamera", "FollowCamera", "FirstPersonCamera", "TopDownCamera", "FlyCamera"),
            *("CameraBlend", "CameraShake"),
        ],
        subsystems=["cinder_cameras"],
        methods=["cut_to"],
    ),
    # These two come early, since what they set is for the same tick's animation and physics.
    Builtin(
        module="cinder.plugins.timelines",
        requires=["cameras"],
        classes=["Timeline", "TimelineFinished"],
        subsystems=["cinder_timelines"],
        kinds=["timeline"],
        panels=["timelines"],
    ),
    Builtin(module="cinder.plugins.tweens", classes=["TweenFinished"], subsystems=["cinder_tweens"], methods=["tween"]),
    # Animation comes before physics, whose step takes root motion and the colliders on joints.
    Builtin(
        module="cinder.plugins.animation",
        classes=["Animator", "TwoBoneIk", "LookAt"],
        subsystems=["animation"],
        kinds=["animation"],
    ),
    Builtin(
        module="cinder.plugins.physics",
        classes=["RigidBody", "Collider", "Joint", "CharacterController", "Vehicle", "Wheel", "Ragdoll", "Limb"],
        subsystems=["physics"],
        endings=[".urdf"],
        backends={"rapier": "rapier3d", "bullet": "pybullet"},
        probe_remedy="try the other `subsystems.physics.backend`, or install Cinder again",
    ),
    Builtin(
        module="cinder.plugins.navigation",
        requires=["physics"],
        classes=["NavMesh", "NavAgent", "NavLink"],
        subsystems=["navigation"],
    ),
    Builtin(module="cinder.plugins.environments", requires=["physics"], kinds=["environment"]),
    Builtin(
        module="cinder.plugins.audio",
        classes=["AudioSource", "AudioListener"],
        subsystems=["audio"],
        kinds=["mixer"],
        endings=[".wav", ".flac", ".mp3", ".ogg"],
        probe_remedy="restart the sound server, or play with --no-audio",
    ),
    Builtin(
        module="cinder.plugins.particles",
        classes=["ParticleEmitter"],
        subsystems=["particles"],
        kinds=["particles"],
        pass_types=["particles", "particle_sorting"],
        variables={"particles": False, "particle_revision": 0},
    ),
    Builtin(
        module="cinder.plugins.rays",
        supplies=["ray_scene", "ray_textures"],
        hints=["gi", "reflections", "ultra", "pathtrace"],
    ),
    Builtin(module="cinder.plugins.indirect_light", requires=["rays"]),
    Builtin(module="cinder.plugins.pathtrace", requires=["rays"]),
    Builtin(module="cinder.plugins.locales", keys=["locales", "language"]),
    Builtin(module="cinder.plugins.sprites", classes=["Sprite", "Flipbook", "Tilemap"]),
    Builtin(module="cinder.plugins.text", classes=["Text"], keys=["fonts"]),
    Builtin(module="cinder.plugins.terrain", classes=["Terrain"]),
    Builtin(module="cinder.plugins.decals", classes=["Decal"]),
    Builtin(module="cinder.plugins.lines", classes=["Line", "Trail"]),
    Builtin(
        module="cinder.plugins.lens",
        classes=["DepthOfField", "MotionBlur"],
        variables={"depth_of_field": False, "focus_distance": 1.0, "far_blur": 0.0}
        | {"motion_blur": False, "open_frames": 0.0},
    ),
    Builtin(
        module="cinder.plugins.ui",
        subsystems=["ui"],
        kinds=["ui"],
        keys=["ui"],
        pass_types=["overlay"],
        variables={"ui": False},
    ),
    Builtin(
        module="cinder.plugins.overlay",
        subsystems=["debug_ui"],
        probe_remedy="install imgui-bundle again, or play with --no-debug-ui",
        tool=ToolTriggers(argument="debug_ui", controls=["key.f1"], shows_faults=True),
    ),
    Builtin(
        module="cinder.plugins.editor",
        requires=["overlay"],
        subsystems=["scene_editor"],
        panels=["toolbar", "entities", "inspector", "viewport"],
        tool=ToolTriggers(argument="edit", user_files=["recovery/*/about.json"]),
    ),
)
