kind: table
row: Item

# A bag has a slot for each, in this order. The first never runs out.
rows:
  blaster: {title: Blaster, shots: 1, damage: 10, speed: 26, reload: 0.25, color: "#60d0ff"}
  scatter: {title: Scatter gun, shots: 7, spread: 32, damage: 8, speed: 22, reload: 0.6, color: "#ffc030"}
  rocket: {title: Rocket, shots: 1, damage: 55, speed: 15, size: 0.5, reload: 0.9, color: "#ff5018"}
  repair: {title: Repair kit, heal: 50, reload: 0.6, color: "#40ff80"}
