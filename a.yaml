kind: scene
format: 2
version: 0
snapshot: true
resources:
  CurrentState: {name: '', entered: '', previous: '', ticks: 0}
  RandomState: {ticks: '', frames: ''}
entities:
  door:
    Material:
      base_color: [0.8, 0.8, 0.8, 1.0]
      metallic: 0.0
      roughness: 0.5
      emissive: [0.0, 0.0, 0.0, 1.0]
      emissive_strength: 1.0
      unlit: false
      double_sided: false
      casts_shadows: true
      texture: ''
      camera: ''
      source: ''
    Transform:
      position: [0.8660254, 0.40192378, 0.0]
      rotation: [0.0, 0.25881904, 0.0, 0.9659258]
      scale: [1.0, 1.0, 1.0]
run:
  tick: 20
  time: 0.3333333333333333
  seed: '0'
  state: {name: playing, entered: playing, ticks: 20}
  systems: [cinder_poll_events, cinder_begin_tick, cinder_count_down, cinder_play_timelines, cinder_tween, cinder_animate, cinder_navigate, cinder_step_physics, cinder_game_fixed_update, cinder_spawn_tick_models, cinder_pose_tick_models, cinder_advance_sounds, cinder_advance_particles, cinder_play_flipbooks, cinder_extend_trails, cinder_end_tick, cinder_interpolate, cinder_interpolate_particles, cinder_game_update, cinder_move_cameras, cinder_offset_cameras, cinder_spawn_models, cinder_pose_models, cinder_propagate, cinder_draw_navigation, cinder_sync_audio, cinder_render]
  cinder_tweens:
    format: 1
    version: 0
    tick_rate: 60
    count: 3
    lanes:
    - class: Transform
      field: position
      columns:
        id: [1, 1]
        tween: [1, 2]
        first: [1, 1]
        begin: [-20, 40]
        length: [60, 60]
        runs: [1, 1]
        ease: [in_sine, linear]
        how: [8, 2]
        name: ['', '']
        start:
        - [1.0, 0.0, 0.0]
        - [0.0, 0.0, 0.0]
        end:
        - [0.0, 3.0, 0.0]
        - [0.0, 1.0, 0.0]
        way:
        - [-1.0, 3.0, 0.0]
        - [0.0, 0.0, 0.0]
    - class: Transform
      field: rotation
      columns:
        id: [1]
        tween: [3]
        first: [3]
        begin: [-20]
        length: [60]
        runs: [4611686018427387904]
        ease: [linear]
        how: [10]
        name: ['']
        start:
        - [0.0, 0.0, 0.0, 1.0]
        end:
        - [0.0, 0.7071067811865475, 0.0, 0.7071067811865476]
        way:
        - [0.0, 1.5707963267948966, 0.0, 0.0]
  slots:
    names: 2330285101
    generations: eAFjYIAAAAAIAAE=
    free: ''
    rows: eAFjZIAAAAAQAAI=
    children: ''
    own: eAFjZIAAAAAQAAI=
    owners: ''
    node_counts: ''
    nodes: ''
    archetypes: [Material Transform WorldTransform]
