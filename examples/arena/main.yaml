kind: scene

entities:
  red:
    Transform: {position: [-13, 0, 0], rotation: [0, -90, 0]}
    Model.source: art/red.glb
    CharacterController: {radius: 0.7, height: 1.7}
    Fighter: {player: 0, title: Red, home: [-13, 0, 0], rival: blue, camera: left}
    Bag: {}
    Appearance: {}
  blue:
    Transform: {position: [13, 0, 0], rotation: [0, 90, 0]}
    Model.source: art/blue.glb
    CharacterController: {radius: 0.7, height: 1.7}
    Fighter: {player: 1, title: Blue, home: [13, 0, 0], rival: red, camera: right}
    Bag: {}
    Appearance: {}

  left:
    Camera: {player: 0, viewport: [0, 0, 0.5, 1], fov: 50}
    TopDownCamera: {target: red, distance: 20, pitch: -55, zoom: ""}
    CameraShake: {}
  right:
    Camera: {player: 1, viewport: [0.5, 0, 0.5, 1], fov: 50}
    TopDownCamera: {target: blue, distance: 20, pitch: -55, zoom: ""}
    CameraShake: {}

  sun:
    Transform.rotation: [-55, -40, 0]
    DirectionalLight: {color: "#ffe8d0", intensity: 2.2, shadows: true, shadow_distance: 45}
    Environment: {ambient: "#8490c0", background: "#10131c"}
  deck:
    Transform: {}
    Model.source: art/deck.glb
    Collider: {shape: box, size: [32, 1, 24], offset: [0, -0.5, 0]}
    NavMesh.agent_radius: 0.8       # only for the playtest, whose `go_to` follows it

  long_walls:
    prefab: block.yaml
    repeat: 36
    Transform.position: "vec3(2 * (i // 2) - 17, 0, 26 * (i % 2) - 13)"
  short_walls:
    prefab: block.yaml
    repeat: 24
    Transform.position: "vec3(34 * (i % 2) - 17, 0, 2 * (i // 2) - 11)"
  shields:
    prefab: block.yaml
    repeat: 4
    Transform.position: "vec3(18 * (i % 2) - 9, 0, 2 * (i // 2) - 1)"
  cover:
    prefab: block.yaml
    repeat: 8
    Transform.position: "(2 * (i % 2) - 1) * [[3, 5, -3, -11][i // 2], 0, [5, 5, 7, 7][i // 2]]"

  rockets: {prefab: pickup.yaml}
  rockets/item:
    Model.source: art/rocket.glb
    Pickup: {item: rocket, count: 3}
  scatter_guns: {prefab: pickup.yaml, repeat: 2, Transform.position: "(2 * i - 1) * vec3(7, 0, -6)"}
  scatter_guns/item:
    Model.source: art/scatter.glb
    Pickup: {item: scatter, count: 6}
  repair_kits: {prefab: pickup.yaml, repeat: 2, Transform.position: "(2 * i - 1) * vec3(4, 0, 9)"}
  repair_kits/item:
    Model.source: art/repair.glb
    Pickup: {item: repair, count: 1}
