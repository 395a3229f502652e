kind: project
name: Arena
code: [logic]
schedule: schedule.yaml
input: input.yaml
ui: ui.yaml
locales: locales
language: settings.language
persistent: [language]
settings: {language: en, goal: 3}

state: menu
states:
  menu: {}
  playing: {}
  over: {}
