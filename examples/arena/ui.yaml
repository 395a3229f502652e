kind: ui
theme.accent: "#ffb040"
styles.heading: {font_size: 46, bold: true, align: center}

templates:
  hud:
    elements:
      screen: {type: group, width: 100%, height: 100%, when: "state != 'menu'"}
      status: {type: panel, parent: screen, anchor: top, margin: 18, layout: row, gap: 16, bold: true}
      name: {type: text, parent: status, text: "{$who.Fighter.title}", color: $color}
      health: {type: bar, parent: status, value: $who.Fighter.health, max: 100, width: 200, accent: $color, transition: 0.15}
      score: {type: text, parent: status, text: "{$who.Fighter.score} / {settings.goal}"}

      foot: {type: group, parent: screen, anchor: bottom, margin: 14, align: center}
      bag: {type: group, parent: foot, layout: row}
      slot:
        type: panel
        parent: bag
        each: items.yaml
        width: 132
        padding: 6
        gap: 0
        align: center
        font_size: 17
        border: $color
        border_width: 4 if index == $who.Bag.chosen else 0
        opacity: 1 if index == 0 or $who.Bag.counts[index] > 0 else 0.4
      icon: {type: image, parent: slot, source: "art/{it}.png", height: 52}
      title: {type: text, parent: slot, align: center, text: "{it.title}"}
      count: {type: text, parent: slot, anchor: top_right, bold: true, font_size: 22, when: index > 0, text: "{$who.Bag.counts[index]}"}
      hint: {type: text, parent: foot, align: center, font_size: 18, text: "Use: {bindings.use}    Next item: {bindings.next}"}

elements:
  divider: {type: group, anchor: center, width: 6, height: 100%, background: "#0c0e16"}
  red_hud: {template: hud, player: 0, with: {who: red, color: "#ff6a50"}}
  blue_hud: {template: hud, player: 1, with: {who: blue, color: "#58b0ff"}}

  menu: {type: menu, when: "state != 'playing'", width: 520, transition: 0.25}
  title: {type: text, parent: menu, style: heading, text: Arena, when: "state == 'menu'"}
  winner: {type: text, parent: menu, style: heading, text: "{Match.winner.Fighter.title} wins!", when: "state == 'over'"}
  rule:
    type: text
    parent: menu
    align: center
    text: "First to {settings.goal} knockout"
    plural: "First to {settings.goal} knockouts"
    count: settings.goal
  fight: {type: button, parent: menu, text: Fight}
  goal: {type: slider, parent: menu, text: Knockouts, bind: settings.goal, min: 1, max: 9, step: 1}
  language: {type: choice, parent: menu, text: Language, bind: settings.language, options: [en, de], labels: [English, Deutsch]}
  quit: {type: button, parent: menu, text: Quit}
