# The manual as a site: `./run mkdocs serve`. docs/index.md lists the pages in the same order.
site_name: Cinder
site_description: A 3D game engine for Python
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  site_hooks.py
  __pycache__/
hooks: [docs/site_hooks.py]
plugins: [search]
extra_css: [site.css]

theme:
  name: material
  font: false  # web fonts come from another host
  icon:
    logo: material/fire
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: black
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black
      accent: deep orange

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Getting started:
      - Installing: install.md
      - Tutorial: tutorial.md
      - Coming from Ursina, Panda3D or Godot: coming_from.md
      - Example games: examples.md
      - The sample game: sample_game.md
      - Gallery: gallery.md
  - Guides:
      - Build a game:
          - Manifests and projects: manifests.md
          - Scenes, prefabs and saves: scenes.md
          - Components and systems: systems.md
          - States, timers and settings: states.md
          - The App, from Python: python.md
          - Tables: tables.md
          - Many units: units.md
      - Take input and show an interface:
          - Input: input.md
          - Local players: players.md
          - Game UI: ui.md
          - UI from data: ui_data.md
          - Languages: languages.md
      - Make things move:
          - Physics: physics.md
          - Joints, vehicles, ragdolls and robots: machines.md
          - Animation: animation.md
          - Tweens and timelines: motion.md
          - Navigation: navigation.md
      - Bring in art and sound:
          - Assets: assets.md
          - From Blender: blender.md
          - From Mixamo and asset shops: shops.md
          - Meshes and textures from arrays: arrays.md
          - Audio: audio.md
      - Draw:
          - Rendering: rendering.md
          - Cameras: cameras.md
          - Materials: materials.md
          - Light: light.md
          - Shadows and fog: shadows.md
          - Particles: particles.md
          - Sprites and tilemaps: sprites.md
          - Text and fonts: text.md
          - Terrain: terrain.md
          - Decals: decals.md
          - Lines and trails: lines.md
          - Drawing recipes: drawing_recipes.md
          - Pipelines: pipelines.md
          - Pipeline recipes: recipes.md
      - Test, debug and ship:
          - Running and checking: running.md
          - Hot reload: reloading.md
          - The debug overlay: overlay.md
          - The editor: editor.md
          - Playtests: playtests.md
          - Replays: replays.md
          - Profiling: profiling.md
          - Migrations: migrations.md
          - Shipping: shipping.md
      - Train agents and make data:
          - Environments: environments.md
          - Data sets: datasets.md
          - Clusters: clusters.md
          - Video: video.md
      - Extend the engine:
          - Plug-ins: plugins.md
          - Extending the engine: extending.md
  - Reference:
      - Python reference: api.md
      - Components: components.md
      - Commands: commands.md
      - Diagnostics: diagnostics.md
      - Performance: performance.md
      - Limits: limits.md
      - Changelog: source/CHANGELOG.md
      - For those who work on the engine:
          - Architecture: architecture.md
          - Threads: threading.md
          - Contributing: contributing.md
