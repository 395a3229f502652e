def test_players_key_survives_an_edit_that_renames_its_context_and_gives_it_to_another_action(game, write, edit):
    write("input.toml", 'kind = "input"\ncontexts.play = { jump = "key.space", use = "key.e" }')
    app = game(project='input = "input.toml"', bindings="mine.toml")
    app.input.rebind("jump", "key.f")
    edit(app, "input.toml", 'play = { jump = "key.space", use = "key.e"', 'world = { jump = "key.space", use = "key.f"')
    app.input.inject("key.f")
    app.run_frame()
    assert (app.input.pressed("jump"), app.input.pressed("use")) == (True, False)
