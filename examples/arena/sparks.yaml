kind: particles

emitters:
  sparks:
    burst: 30
    lifetime: [0.25, 0.6]
    speed: [2, 7]
    spread: 100
    gravity: [0, -9, 0]
    size: [0.07, 0.02]
    stretch: 0.04
    brightness: [8, 2]
  flash:
    burst: 1
    lifetime: 0.2
    speed: 0
    size: [0.8, 1.8]
    brightness: 4
    opacity: [1, 0]
