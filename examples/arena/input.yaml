kind: input

# Blue has these keys, and Red the rest. A pad goes to each as it is plugged in.
split_keyboard:
  - player: 1
    keys: [key.up, key.left, key.down, key.right, key.enter, key.right_shift]

contexts:
  play:
    move:
      - dpad(key.w, key.a, key.s, key.d)
      - dpad(key.up, key.left, key.down, key.right)
      - pad.left_stick | deadzone(0.2)
    aim: pad.right_stick | deadzone(0.3)
    use: [key.space, key.enter, pad.right_trigger, pad.a]
    next: [key.e, key.right_shift, pad.right_shoulder]
    menu: [key.escape, pad.start]

"on":
  menu: {set.state: menu}
