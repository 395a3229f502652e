kind: scene

entities:
  pad:
    Transform: {}
    Model.source: art/pad.glb
  item:
    parent: pad
    Transform: {position: [0, 1, 0], scale: 1.3}
    Appearance: {}
    PointLight: {intensity: 4, range: 4}
    Pickup: {}
