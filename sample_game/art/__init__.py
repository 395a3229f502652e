"""Makes every model, picture and sound in content/assets, the same each time: `./run python -m sample_game.art`."""
