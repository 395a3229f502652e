kind: scene

entities:
  block:
    Transform: {}
    Model.source: art/block.glb
    Collider: {shape: box, size: [2, 1.8, 2], offset: [0, 0.9, 0]}
