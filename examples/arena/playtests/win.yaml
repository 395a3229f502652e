kind: playtest
name: Red wins a match in German
scene: ../main.yaml
steering: {entity: red}

steps:
  - {ticks: 2, expect: "text(fight) == 'Fight'"}
  - {press: key.s, ticks: 2}
  - {press: key.s, ticks: 2}
  - {press: key.d, ticks: 2, expect: "text(fight) == 'Kämpfen'"}
  - {click: fight, ticks: 3, expect: "state == 'playing'"}

  # Both are on one keyboard.
  - hold: [key.w, key.down]
    ticks: 20
    expect: [red.Transform.position.z < -2, blue.Transform.position.z > 2]
  - {player: 1, press: key.enter, ticks: 3, expect: count(Bullet) == 1}

  # Red fills the bag, and picks the rockets.
  - {player: 0, go_to: [rockets], expect: "red.Bag.counts[2] == 3"}
  - {player: 0, go_to: ["scatter_guns[1]"], expect: "red.Bag.counts[1] == 6"}
  - {press: key.e, ticks: 2, expect: red.Bag.chosen == 1}
  - {press: key.e, ticks: 2, expect: [red.Bag.chosen == 2, blue.Bag.chosen == 0]}
  - {player: 0, go_to: [[13, 0, -6]]}
  - {player: 0, go_to: blue, ticks: 20}
  - {hold: key.space, until: red.Fighter.score == 1, expect: "red.Bag.counts[2] < 3"}
  - {hold: key.space, until: "state == 'over'", within: 1200}
  - {ticks: 2, expect: ["text(winner) == 'Rot gewinnt!'", red.Fighter.score == 3, blue.Fighter.score == 0]}
