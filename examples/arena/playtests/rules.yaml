kind: playtest
name: Walls stop bullets, and a repair kit heals
scene: ../main.yaml
steering: {entity: blue}

steps:
  - {ticks: 2}
  - {click: fight, ticks: 3}
  - {hold: key.a, ticks: 40}
  - {hold: [key.a, key.space], ticks: 4, expect: [red.Bag.wait > 0, count(Bullet) == 0, red.Fighter.health == 100]}

  - {player: 1, go_to: ["repair_kits[0]", [-15.2, 0, -4]]}
  - {hold: key.w, ticks: 40}
  - {hold: key.space, until: blue.Fighter.health < 80, within: 90}
  - {press: key.right_shift, ticks: 20, expect: blue.Bag.chosen == 3}
  - {press: key.enter, ticks: 3, expect: [blue.Fighter.health == 100, blue.Bag.chosen == 0]}
