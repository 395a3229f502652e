kind: schedule
extends: cinder:schedule

systems:
  start:
    run: logic:start
  drive:
    run: logic:drive
    stage: fixed_update
    query: mut Transform, mut CharacterController, Fighter
  use_items:
    run: logic:use_items
    stage: fixed_update
    query: Transform, mut Fighter, mut Bag
    when: state == 'playing'
    after: drive
  fly:
    run: logic:fly
    stage: fixed_update
    query: mut Transform, Bullet
    access: mut Fighter, mut CameraShake
    after: use_items
  collect:
    run: logic:collect
    stage: fixed_update
    query: mut Transform, WorldTransform, mut Pickup, mut Appearance
    access: mut Bag
    after: fly
  knock_out:
    run: logic:knock_out
    stage: post_physics
    query: mut Transform, mut Fighter, mut Appearance
    access: mut Match
    when: state == 'playing'
